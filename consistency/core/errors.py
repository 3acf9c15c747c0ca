"""The ways in which a call ends without an answer."""

import difflib
import re
import warnings
from collections.abc import Iterable

# A password stands before the host of a URL, or after a key. A careless one may hold any character.
_PASSWORD = re.compile(
    r"(?i)(?:://[^:/@\s]*:)(?!\d+[/?;](?:[^@]*[?&;]\w+=|\w+=)[^@]*@)(.+)(?=@)"
    r"|(?:\b(?:ssl)?password|\bpwd|[?&]\w*%[\w%]*)\s*=\s*((?:'(?:[^'\\]|\\.)*'|[^&\s])+)"
    r"|\btoken=([^;\s]+)"
)


class InputError(ValueError):
    """The table, an option or a name cannot be used as given."""


class BadCell(InputError):
    """A cell cannot be read. The caller knows where it is, and says so before `fault`."""

    def __init__(self, text: str, fault: str) -> None:
        super().__init__(text, fault)
        self.text, self.fault = text, fault


class NoRows(InputError):
    """The flags leave out every row."""


class Unreadable(InputError):
    """A file cannot be opened or read, whatever it holds."""


class BadContent(InputError):
    """A file opens, but is damaged or too large."""


class InvalidCertificate(ValueError):
    """The certificate does not prove its claim about this data."""


class TableWarning(UserWarning):
    """A doubt about a table that does not stop the work."""


def warn(notices: Iterable[str], stacklevel: int = 2) -> None:
    for notice in notices:
        warnings.warn(notice, TableWarning, stacklevel=stacklevel + 1)


class Undecided(Exception):
    """A search or a check stopped early, so nothing follows either way. The message is the reason."""


TIME_IS_UP = "the time limit was reached"


class OutOfTime(Undecided):
    """The budget is spent."""


class SolverFailure(Undecided):
    """A solver crashed, or the problem is too large for it."""


class MachineFault(SolverFailure):
    """Something failed that has nothing to do with the question, so it is no judgement on a proof."""


def require(condition: object, fault: str) -> None:
    """The verifier's `assert`, which `python -O` cannot remove."""
    if not condition:
        raise InvalidCertificate(fault)


def quoted(text: object, most: int = 60) -> str:
    """Users' text for a message: short, and with control characters spelled out."""
    return f'"{shortened(text, most + 1)}"'


def flag_value(name: str) -> str:
    """A column's name as it would follow a flag."""
    return name if name.isidentifier() else quoted(name)


def shortened(text: object, most: int) -> str:
    text = str(text)
    return printable(text if len(text) <= most else text[: most - 1] + "…")


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def passwords_in(text: str) -> list[str]:
    return [found[found.lastindex or 0] for found in _PASSWORD.finditer(text)]


def without_password(text: str) -> str:
    """A database's address, or a message that quotes one, fit to be shown and saved."""
    return _PASSWORD.sub(lambda found: found[0].removesuffix(found[found.lastindex or 0]) + "***", text)


def plural(noun: str, number: int) -> str:
    return noun if number == 1 else f"{noun}es" if noun.endswith("s") else f"{noun}s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {plural(noun, number)}"


def listing(names: Iterable[object], most: int = 12) -> str:
    shown = list(names)
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(quoted(name) for name in shown[:most]) + more


def unknown_name(what: str, name: object, known: Iterable[str]) -> InputError:
    names = list(known)
    folded = {candidate.casefold(): candidate for candidate in names[:50_000]}
    typed = str(name).casefold()[:200]
    near = difflib.get_close_matches(typed, folded, cutoff=0.5)
    near.sort(key=lambda candidate: sorted(candidate) != sorted(typed))  # Swapped letters are the likeliest.
    hint = f" Did you mean {quoted(folded[near[0]])}?" if near else ""
    return InputError(f"There is no {what} {quoted(name)}.{hint} Choose from {listing(names, 16)}.")
