"""Every concept class by name. A new class is one line here."""

import re
from collections.abc import Callable

from consistency.classes.base import ConceptClass, Dual
from consistency.classes.box import Boxes
from consistency.classes.chains import Allowed
from consistency.classes.conjunction import Conjunction
from consistency.classes.decision_list import DecisionLists
from consistency.classes.halfspace import Halfspaces
from consistency.classes.narrow_dnf import NarrowDnf
from consistency.classes.parity import Parities
from consistency.classes.term_dnf import TermDnf
from consistency.core.errors import InputError, listing, quoted, unknown_name

PLAIN: dict[str, ConceptClass] = {
    "conjunction": Conjunction(),
    "disjunction": Dual(Conjunction(), "disjunction"),
    "monotone-conjunction": Conjunction(Allowed.MONOTONE),
    "monotone-disjunction": Dual(Conjunction(Allowed.NEGATED_MONOTONE), "monotone-disjunction"),
    "halfspace": Halfspaces(),
    "homogeneous-halfspace": Halfspaces(affine=False),
    "box": Boxes(),
    "parity": Parities(),
}
FAMILIES: dict[str, Callable[[int], ConceptClass]] = {
    "term-dnf": TermDnf,
    "clause-cnf": lambda k: Dual(TermDnf(k), f"{k}-clause-cnf"),
    "dnf": NarrowDnf,
    "cnf": lambda k: Dual(NarrowDnf(k), f"{k}-cnf"),
    "decision-list": DecisionLists,
}
ALIASES = {"rectangle": "box"}
USUAL = ("conjunction", "disjunction", "halfspace", "2-dnf", "2-cnf", "3-term-dnf", "3-cnf")


def _spelled(spec: object) -> str:
    if not isinstance(spec, str):
        raise InputError(f'A class is named by text, such as "3-term-dnf", not by a {type(spec).__name__}.')
    return re.sub(r"[\s_]+", "-", spec.strip().lower())


def concept_class(spec: str) -> ConceptClass:
    """The class that a spec such as "3-term-dnf" names."""
    name = _spelled(spec)
    name = ALIASES.get(name, name)
    if name in PLAIN:
        return PLAIN[name]
    sized = re.fullmatch(r"([0-9]{1,9})-?(.*)", name)
    if sized and sized[2] in FAMILIES:
        return FAMILIES[sized[2]](int(sized[1]))
    if (bare := name.removeprefix("k-")) in FAMILIES:
        raise InputError(
            f"The class {quoted(spec)} needs its k, as in 3-{bare}. `minimize` finds the smallest."
        )
    k = sized[1] if sized else "3"
    raise unknown_name("class", spec, [*PLAIN, *(f"{k}-{family}" for family in FAMILIES), *ALIASES])


def family(spec: str) -> str:
    """The family that a spec without its k names."""
    name = _spelled(spec).removeprefix("k-")
    if name in FAMILIES:
        return name
    if name in PLAIN:
        raise InputError(f"{quoted(name)} has no k to minimize: use `check`, or one of {listing(FAMILIES)}.")
    if re.sub(r"^[0-9]+-?", "", name) in FAMILIES:
        raise InputError(f"`minimize` finds a k, so it takes a family without one: {listing(FAMILIES)}.")
    raise unknown_name("family", spec, FAMILIES)
