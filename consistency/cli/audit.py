from functools import partial
from typing import Any

import click

import consistency
from consistency.cli.options import (
    SectionedCommand,
    all_labels_flag,
    flagged_flag,
    fold_flags,
    language_flags,
    solving_flags,
    table_flags,
)
from consistency.core.errors import counted
from consistency.flags import flag_words


@click.command("audit", cls=SectionedCommand)
@click.argument("data")
@fold_flags
@flagged_flag
@all_labels_flag
@solving_flags
@language_flags
@table_flags
def command(data: str, group: str | None, time: str | None, **values: Any) -> int:
    """Find how far the label is from a simple rule, and which rows stand out.

    It tries rules of growing size for either label, or for all of more than two, and recommends the smallest
    that no larger one beats on held-out rows. The finding is exact, near, partial or none. It also looks for
    leaks, and ranks the rows whose labels may be wrong. Exit: 0, or 3 if
    time ran out before any.
    """
    from consistency.cli.solving import answer_table, follow_up, longer_hint

    folds = {name: column for name, column in (("group", group), ("time", time)) if column is not None}

    def hints(answer: "consistency.Audit") -> list[str]:
        if values["flagged"] or not answer.suspect_count:
            return longer_hint(answer)
        flags = (word for flag in folds.items() for word in flag_words(*flag))
        review = follow_up("audit", data, values, "--flagged", "rows.csv", *flags)
        return [f"To review the {counted(answer.suspect_count, 'wrong row')}: {review}"]

    question = partial(consistency.audit, group=group, time=time, flagged=bool(values["flagged"]))
    return answer_table(question, data, values, hints)
