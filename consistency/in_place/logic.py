"""Conditions as SQL text, in which NULL means doubt. Each result is safe as an operand."""

from collections.abc import Iterable, Sequence

from consistency.render.languages.code import chained

TRUE, FALSE, DOUBT = "TRUE", "FALSE", "CAST(NULL AS BOOLEAN)"


def constant(value: object) -> str:
    return TRUE if value else FALSE


def all_of(conditions: Iterable[str]) -> str:
    return _joined(" AND ", conditions, neutral=TRUE, decisive=FALSE)


def any_of(conditions: Iterable[str]) -> str:
    return _joined(" OR ", conditions, neutral=FALSE, decisive=TRUE)


def _joined(word: str, conditions: Iterable[str], neutral: str, decisive: str) -> str:
    parts = [part for part in dict.fromkeys(conditions) if part != neutral]
    return decisive if decisive in parts else chained(word, parts) if parts else neutral


def negated(condition: str) -> str:
    return {TRUE: FALSE, FALSE: TRUE, DOUBT: DOUBT}.get(condition, f"(NOT {condition})")


def unless_sure(condition: str) -> str:
    """True where the condition is false or in doubt."""
    return f"(NOT COALESCE({condition}, FALSE))"


def as_integer(condition: str) -> str:
    return f"CAST({condition} AS INTEGER)"


def case(steps: Iterable[tuple[str, object]], default: object = "NULL") -> str:
    """The result of the first step that is true. A step in doubt is passed over."""
    whens = " ".join(f"WHEN {test} THEN {result}" for test, result in steps if test != FALSE)
    return f"(CASE {whens} ELSE {default} END)" if whens else str(default)


def first_of(steps: Sequence[tuple[str, object]], default: object) -> str:
    """The result of the first step that is true, but NULL if an earlier one is in doubt."""
    return case(((unless_sure(negated(test)), case([(test, result)])) for test, result in steps), default)
