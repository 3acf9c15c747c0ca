"""What each concept class means, and how to check that none of its members fits."""

from functools import partial

from consistency.core.chains import Allowed
from consistency.core.names import Registry
from consistency.verifier.classes.base import ConceptClass, dual
from consistency.verifier.classes.box import Boxes
from consistency.verifier.classes.columns import Juntas
from consistency.verifier.classes.conjunction import Conjunctions
from consistency.verifier.classes.decision_list import DecisionLists
from consistency.verifier.classes.halfspace import Halfspaces
from consistency.verifier.classes.narrow_dnf import NarrowDnfs
from consistency.verifier.classes.parity import Parities
from consistency.verifier.classes.short_dnf import ShortDnfs
from consistency.verifier.classes.small_dnf import SmallDnfs
from consistency.verifier.classes.step_list import StepLists
from consistency.verifier.classes.term_dnf import TermDnfs

__all__ = ["CLASSES", "ConceptClass"]

CLASSES = Registry[ConceptClass](
    {
        "conjunction": Conjunctions,
        "disjunction": dual(Conjunctions),
        "monotone-conjunction": partial(Conjunctions, allowed=Allowed.MONOTONE),
        "monotone-disjunction": dual(partial(Conjunctions, allowed=Allowed.NEGATED_MONOTONE)),
        "halfspace": Halfspaces,
        "homogeneous-halfspace": partial(Halfspaces, affine=False),
        "box": Boxes,
        "parity": Parities,
        "k-term-dnf": TermDnfs,
        "k-clause-cnf": dual(TermDnfs),
        "k-term-w-dnf": SmallDnfs,
        "k-clause-w-cnf": dual(SmallDnfs),
        "k-test-dnf": ShortDnfs,
        "k-test-cnf": dual(ShortDnfs),
        "k-dnf": NarrowDnfs,
        "k-cnf": dual(NarrowDnfs),
        "k-decision-list": DecisionLists,
        "k-columns": Juntas,
        "k-step-list": StepLists,
    }
)
