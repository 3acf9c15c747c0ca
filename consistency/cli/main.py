"""The `consistency` command: finds the subcommands, and turns errors into messages and exit codes."""

import contextlib
import errno
import gc
import importlib
import os
import sys
import threading
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from consistency import __version__
from consistency.cli import streams
from consistency.cli.streams import INTERNAL, INTERRUPTED, PIPE_CLOSED, USAGE
from consistency.core.errors import InputError, InvalidCertificate, printable, unknown_name, without_password

BUILT_IN = (
    "audit",
    "evaluate",
    "check",
    "minimize",
    "repair",
    "separation",
    "verify",
    "predict",
    "export",
    "bound",
    "learn",
)

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # It is high because imports make many objects and no garbage.
_MISTAKES = {
    "--each-label": "Only `check` takes --each-label. Here, name one label with --positive.",
    "--target": "There is no --target. Name the label column with --label.",
}


class _Commands(click.Group):
    """Loads only the command that is asked for. Other packages join through an entry-point group."""

    def _plugins(self) -> dict[str, Any]:
        from importlib.metadata import entry_points

        return {point.name: point for point in entry_points(group="consistency.commands")}

    def invoke(self, ctx: click.Context) -> Any:
        try:
            code = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            return PIPE_CLOSED  # Click would exit with 1, which is a verdict here.
        return code

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*BUILT_IN, *sorted(self._plugins(), reverse=True)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in BUILT_IN:
            return importlib.import_module(f"consistency.cli.{cmd_name}").command
        if cmd_name not in self._plugins():
            raise unknown_name("command", cmd_name, self.list_commands(ctx))
        return self._plugins()[cmd_name].load()


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="consistency")
def cli() -> None:
    """Does any rule of this kind fit my labelled table exactly?

    Try: consistency check example:tic-tac-toe --class 8-term-dnf
    """


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit code. A command returns its own, or None for 0."""
    if sys.stdout is None:
        return _fail("Error: standard output is closed. Send it to a file, or to /dev/null.", USAGE)
    try:
        with streams.warnings_shown():
            return int(cli.main(list(arguments), prog_name="consistency", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return USAGE
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f" See `{context.command_path} --help`." if context else ""
        unknown = error.option_name if isinstance(error, click.NoSuchOption) else ""
        message = _MISTAKES.get(unknown) or error.format_message()
        stop = "" if message.endswith((".", "?")) else "."
        return _fail(f"Error: {message}{stop}{hint}", USAGE)
    except (InputError, InvalidCertificate) as error:
        return _fail(f"Error: {error}", USAGE)
    except (click.Abort, KeyboardInterrupt):
        return _fail("Interrupted.", INTERRUPTED)
    except MemoryError:
        return _fail("Error: out of memory. Use fewer rows or columns.", USAGE)
    except OSError as error:
        target = error.filename or "the output or a temporary file"
        remedy = " Free some space, and try again." if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        return _fail(f"Error: cannot use {target}: {error.strerror or error}.{remedy}", USAGE)
    except Exception as error:
        if os.environ.get("CONSISTENCY_TRACEBACK"):
            raise
        advice = "Please report it; CONSISTENCY_TRACEBACK=1 shows where."
        return _fail(f"Internal error ({type(error).__name__}: {error}). {advice}", INTERNAL)


def _fail(message: str, code: int) -> int:
    with contextlib.suppress(OSError):  # Standard error may be what failed.
        click.echo(printable(without_password(message.replace("\n", " "))), err=True)
    return code


def main() -> NoReturn:
    # The matrices here are small, and idle BLAS threads spin on the core that the SAT solver needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    streams.prepare()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    code = run(sys.argv[1:])
    for stream in filter(None, (sys.stdout, sys.stderr)):
        streams.discard_if_broken(stream)
    gc.freeze()  # This spares a last collection at exit.
    if any(thread.name == "consistency-search" for thread in threading.enumerate()):
        os._exit(code)  # A normal exit could wait on, or crash under, native code that is still running.
    sys.exit(code)
