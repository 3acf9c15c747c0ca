"""A line for each finished run on standard error, under a bar if that is a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from consistency.core.errors import printable

from .comparison import answer_text
from .records import Record


@contextmanager
def shown(total: int) -> Iterator[Callable[[int, Record | None], None]]:
    console = Console(stderr=True, highlight=False)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total)

        def advance(done: int, record: Record | None) -> None:
            bar.update(task, completed=done)
            if record:
                time = "" if record.seconds is None else f" ({record.seconds:.3f} s)"
                console.out(printable(f"[{done}/{total}] {record.title}: {answer_text(record)}{time}"))
            elif done:
                console.out(f"{done} of {total} runs are recorded already.")

        yield advance
