"""Does any rule of this kind fit my labelled table exactly? Every answer comes with a checked certificate."""

import lazy_loader

from consistency.core import RELEASE
from consistency.core import forking as _forking  # noqa: F401 (It has to see every fork from now on.)

__version__ = RELEASE

# The names are in __init__.pyi. Each loads on first use, so `--help` loads no NumPy and `verify` no search.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("sklearn")  # `import *` must not hide the package of that name.
