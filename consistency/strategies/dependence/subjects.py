"""Finding the subject, such as a customer or a patient, to which several rows of a table belong."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from consistency.core.arrays import Floats, Indices
from consistency.core.budget import Budget
from consistency.core.sample import Column, Kind
from consistency.strategies.dependence.agreement import (
    Pairs,
    chance_agreement,
    coded,
    combined,
    kappa,
    pairs_within,
    split_up,
    without_crowds,
)
from consistency.strategies.dependence.copies import distinct_by_chance
from consistency.tables.guess.doubts import ID_NAME

_SUBJECT = (
    "cust|customer|client|user|patient|account|person|member|subject|participant|respondent|household|student"
    "|employee|applicant|borrower|driver|player|device|session|email|[cpu]id"
)
SUBJECT_NAME = re.compile(
    rf"(?:{_SUBJECT})|(?:.*[ _.-])?(?:{_SUBJECT})[ _.-]?(?:id|no|nr|num|number|name|key|code|ref)",
    re.IGNORECASE,
)
_CODE = re.compile(r"\D*\d\w*|[\da-f-]{8,}", re.IGNORECASE)  # such as C0012, or a hash
# The fewest subjects, where a name says that they are such, where it says id, and where nothing does.
_LEAST_NAMED, _LEAST_CODED, _LEAST_UNNAMED = 12, 30, 50
_MANY = 100  # An id with this many values is a subject's, with no other sign.
_LEAST_REPEATED = 0.1  # the share of the rows that must repeat an earlier value, unless the name suffices
_CONSTANT, _NEARLY_ALWAYS, _CLUSTERED, _RELATED = 0.6, 0.8, 0.3, 0.12  # values of kappa
_STARTS, _MOST_ATTRIBUTES = 5, 6
_TELLING = 0.1  # Two rows agree by chance on a telling attribute at most this often.
_CORRELATED = 0.7
_FAR_FEWER, _FEWER = 0.2, 0.7  # distinct rows, as shares of what chance gives


class Values(NamedTuple):
    """One column with its cells, and those as codes."""

    column: Column
    cells: Floats
    codes: Indices

    @classmethod
    def of(cls, column: Column, cells: Floats) -> "Values":
        return cls(column, cells, coded(cells))

    @property
    def distinct(self) -> int:
        return int(self.codes.max()) + 1


class Subjects(NamedTuple):
    """Each row's subject. `columns` is its id alone, or else the attributes in which its rows agree."""

    columns: tuple[str, ...]
    groups: Indices


def by_id(values: Values) -> Subjects:
    """The subjects that a column names. A row without a value is on its own."""
    return Subjects((values.column.name,), split_up(values.codes, np.isnan(values.cells)))


def find(features: Sequence[Values], others: Sequence[Values], y: Indices, budget: Budget) -> Subjects | None:
    """The subjects within which the label agrees most, by an id if there is one."""

    def clustering(subjects: Subjects) -> tuple[float, int]:
        return round(kappa(y, pairs_within(subjects.groups)), 1), int(subjects.groups.max())

    ids = []
    for values in (*features, *others):
        budget.check(0)
        if subjects := _if_id(values, features, y, is_feature=not any(values is other for other in others)):
            ids.append(subjects)
    return max(ids or _by_attributes(features, y, budget), key=clustering, default=None)


def _if_id(values: Values, features: Sequence[Values], y: Indices, *, is_feature: bool) -> Subjects | None:
    column, count = values.column, values.distinct
    is_text = column.kind is Kind.CATEGORICAL
    is_named, says_id = SUBJECT_NAME.fullmatch(column.name), ID_NAME.fullmatch(column.name)
    if count < _LEAST_NAMED or column.unit:
        return None
    # A numeric feature that says nothing of itself may be a measurement, which must stay a feature.
    if not is_text and (np.nansum(values.cells % 1) or (is_feature and not is_named and not says_id)):
        return None
    has_codes = is_text and all(map(_CODE.fullmatch, column.levels[:_MANY]))
    subjects = by_id(values)
    groups = without_crowds(subjects.groups)
    repeated = 1 - (groups.max() + 1) / len(y)
    # A few words under such a name may be kinds, as of a device.
    if is_named and repeated > 0 and (has_codes or not is_text or count >= _LEAST_CODED):
        return subjects._replace(groups=groups)
    if repeated < _LEAST_REPEATED or count < _LEAST_CODED:
        return None
    pairs = pairs_within(groups)
    constant = sum(kappa(other.codes, pairs) >= _CONSTANT for other in features if other is not values)
    has_one_label = kappa(y, pairs) >= _NEARLY_ALWAYS
    if says_id or has_codes:
        is_id = constant or has_one_label or (says_id and count >= _MANY)
    else:
        is_id = count >= _LEAST_UNNAMED and (constant > 1 or (has_one_label and (constant or count >= _MANY)))
    return subjects._replace(groups=groups) if is_id else None


def _by_attributes(features: Sequence[Values], y: Indices, budget: Budget) -> Iterator[Subjects]:
    """Subjects without an id: sets of columns on which rows repeat far beyond chance, label and all."""
    usable = [values for values in features if values.distinct > 1 and not values.column.unit]
    telling = [values for values in usable if chance_agreement(values.codes) <= _TELLING]
    repeating = [values for values in telling if values.distinct <= (1 - _LEAST_REPEATED) * len(y)]
    for start in sorted(repeating, key=lambda own: -kappa(y, pairs_within(own.codes)))[:_STARTS]:
        budget.check(0)
        shared, is_pinned = _attributes(start, usable)
        if len(shared) < 2:
            continue
        groups = combined([values.codes for values in shared])
        count, pairs = groups.max() + 1, pairs_within(without_crowds(groups))
        are_copies = all(kappa(values.codes, pairs) == 1 for values in features if values.distinct > 1)
        if count < _LEAST_UNNAMED or are_copies or kappa(y, pairs) < _CLUSTERED:
            continue
        by_chance = distinct_by_chance([values.codes for values in shared], groups)
        if count <= (_FEWER if is_pinned else _FAR_FEWER) * by_chance:
            yield Subjects(tuple(values.column.name for values in shared), without_crowds(groups))


def _attributes(start: Values, usable: Sequence[Values]) -> tuple[list[Values], bool]:
    """Add, one at a time, the column on which the rows that agree so far agree most.

    Also returns whether some telling column was all but fixed by those before it.
    """
    shared, groups, is_pinned = [start], start.codes, False
    left = [values for values in usable if values is not start]
    while left and len(shared) < _MOST_ATTRIBUTES:
        pairs = pairs_within(without_crowds(groups))
        agreement = [kappa(values.codes, pairs) for values in left]
        if max(agreement) < (_CONSTANT if is_pinned else _RELATED):
            break
        new = left.pop(int(np.argmax(agreement)))
        if not any(_go_together(new, old, pairs) for old in shared):
            is_pinned |= max(agreement) >= _CONSTANT and chance_agreement(new.codes) <= _TELLING
            shared.append(new)
            groups = combined([groups, new.codes])
    return shared, is_pinned


def _go_together(these: Values, those: Values, pairs: Pairs) -> bool:
    """Whether two numeric columns rise together, as minutes and their charge do, which needs no subject."""
    if not these.column.kind is those.column.kind is Kind.NUMERIC:
        return False
    with np.errstate(all="ignore"):
        return bool(abs(np.corrcoef(these.codes[pairs[0]], those.codes[pairs[0]])[0, 1]) > _CORRELATED)
