"""How far is the label from a simple rule, and which rows stand out?"""

from typing import Any, Unpack

from consistency.answers import Audit
from consistency.core.files import PathLike
from consistency.questions.asking import Keywords, ask, in_place, question_keywords
from consistency.questions.audit_stages import audits
from consistency.questions.holding_out import Reader
from consistency.tables.stored import add_own_flags


@question_keywords
def audit(
    X: Any,
    y: Any = None,
    *,
    group: str | int | None = None,
    time: str | int | None = None,
    flagged: PathLike | bool = False,
    **options: Unpack[Keywords],
) -> Audit:
    """Try rules of growing size, and recommend the smallest that no larger one beats on held-out rows.

    The rules describe either label, unless `positive` or `negative` fixes the sides. With more than two
    labels and neither of those, the rules are ordered lists that name every label.

    Parameters
    ----------
    X, y
        The table and its labels, as for `check`.
    group, time : column or "none", optional
        Rows with the same value in `group` are held out together, and that column is no feature. Rows are
        held out in contiguous spans of `time`. By default both are found where the table shows them.
    flagged : path or bool, default False
        Write the suspect rows to this CSV file. True only keeps all their cells for `save_flagged`.

    Returns
    -------
    Audit
        The `finding`, the recommended `hypothesis` with its `errors` and `suspect_rows`, the trade-off in
        `rules`, and the `leaks`. The certificate is that of a repair.

    Raises
    ------
    InputError
        If the table or an option cannot be used as given.

    Examples
    --------
    >>> ages = list(range(18, 78))
    >>> found = audit({"age": ages}, ["no" if age < 50 or age == 70 else "yes" for age in ages])
    >>> found.finding, str(found.hypothesis), found.suspect_rows
    ('near', 'age ≥ 50', [52])
    """
    add_own_flags(X, options)
    if isinstance(y, str):
        options.setdefault("label", y)
        y = None
    fixed = any(options.get(side) not in (None, [], ()) for side in ("positive", "negative"))
    reader = Reader(group, time, own_cells=bool(flagged))
    blank = Audit(concept_class="term-dnf")
    answer = ask(
        X,
        y,
        blank,
        lambda _, budget: audits(reader.prepared, fixed, budget),
        options,
        reader,
        in_place("audit.audited", reader, fixed),
    )
    if not isinstance(flagged, bool):
        answer.save_flagged(flagged)
    return answer
