"""All that is untrusted about each family of concept classes, in a folder each, behind `Family`."""

from functools import partial

from consistency.core.chains import Allowed
from consistency.core.names import Registry
from consistency.families.box import BoxFamily
from consistency.families.columns import ColumnsFamily
from consistency.families.conjunction import ConjunctionFamily
from consistency.families.decision_list import DecisionListFamily
from consistency.families.halfspace import HalfspaceFamily
from consistency.families.narrow_dnf import NarrowDnfFamily
from consistency.families.parity import ParityFamily
from consistency.families.protocol import Family
from consistency.families.short_dnf import ShortDnfFamily
from consistency.families.small_dnf import SmallDnfFamily
from consistency.families.step_list import StepListFamily
from consistency.families.term_dnf import TermDnfFamily

__all__ = ["FAMILIES", "USUAL", "USUAL_FOR_ALL_LABELS", "Family"]

FAMILIES = Registry[Family](
    {
        "conjunction": ConjunctionFamily,
        "disjunction": partial(ConjunctionFamily, dual=True),
        "monotone-conjunction": partial(ConjunctionFamily, allowed=Allowed.MONOTONE),
        "monotone-disjunction": partial(ConjunctionFamily, allowed=Allowed.NEGATED_MONOTONE, dual=True),
        "halfspace": partial(HalfspaceFamily, intercept=True),
        "homogeneous-halfspace": partial(HalfspaceFamily, intercept=False),
        "box": BoxFamily,
        "parity": ParityFamily,
        "k-term-dnf": TermDnfFamily,
        "k-clause-cnf": partial(TermDnfFamily, dual=True),
        "k-term-w-dnf": SmallDnfFamily,
        "k-clause-w-cnf": partial(SmallDnfFamily, dual=True),
        "k-test-dnf": ShortDnfFamily,
        "k-test-cnf": partial(ShortDnfFamily, dual=True),
        "k-dnf": NarrowDnfFamily,
        "k-cnf": partial(NarrowDnfFamily, dual=True),
        "k-decision-list": DecisionListFamily,
        "k-columns": ColumnsFamily,
        "k-step-list": StepListFamily,
    }
)
USUAL = ("conjunction", "disjunction", "halfspace", "2-dnf", "2-cnf", "3-term-dnf", "3-cnf")
USUAL_FOR_ALL_LABELS = ("halfspace", "2-columns", "1-decision-list", "2-decision-list", "4-step-list")
