import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from fractions import Fraction
from typing import Any, TypeVar, cast

import click

import consistency
from consistency.cli.options import (
    SectionedCommand,
    all_labels_flag,
    json_flag,
    model_flags,
    model_values,
    table_flags,
    table_values,
)
from consistency.core.errors import TIME_IS_UP, InvalidCertificate, OutOfTime, Undecided, printable
from consistency.core.limits import VERIFY_SECONDS

T = TypeVar("T")
_GRACE_SECONDS = 0.5  # A check has this long to notice the limit by itself.


@click.command("verify", cls=SectionedCommand)
@click.argument("path", metavar="CERTIFICATE")
@click.argument("data")
@click.option("--class", "name", metavar="SPEC", help="Demand that the claim is about this class.")
@click.option("--verdict", metavar="VERDICT", help="Demand this verdict.")
@click.option(
    "--export", metavar="DIR", help="Write each rebuilt CNF and its LRAT proof, for an outside checker."
)
@click.option(
    "--replay/--no-replay",
    default=None,
    help="Read the table as the certificate says, or by your flags alone, as --verdict does by default.",
)
@click.option(
    "--time-limit",
    type=float,
    default=VERIFY_SECONDS,
    metavar="SECONDS",
    show_default=True,
    help="0 for none.",
)
@json_flag
@model_flags
@all_labels_flag
@table_flags
def command(
    path: str, data: str, name: str | None, verdict: str | None, export: str | None, **values: Any
) -> int:
    """Check a certificate against a table, with no solver.

    The certificate records how to read the table; table flags demand a particular reading.
    Exit: 0 valid, 1 invalid or not a certificate, 3 not decided in the time or the memory.
    """
    from consistency.core.budget import Budget, deadline
    from consistency.core.certificate import label_facts
    from consistency.core.weights import as_number
    from consistency.render.rows import choices_text, chosen, summary

    start, budget = time.monotonic(), Budget(deadline(values["time_limit"]))

    def check() -> tuple[consistency.Certificate, consistency.Claim]:
        try:
            certificate = consistency.Certificate.load(path)
        except InvalidCertificate as fault:
            raise InvalidCertificate(f"the first file, {path}, does not open: {fault}") from None
        flags = table_values(values) | model_values(values)
        flags.update(replay=values["replay"], budget=budget)
        return certificate, consistency.verify(
            certificate, data, concept_class=name, verdict=verdict, **flags
        )

    try:
        certificate, claim = _within(budget.remaining + _GRACE_SECONDS, check)
    except InvalidCertificate as fault:
        reason = printable(str(fault))
        stop = "" if "To accept that, add: " in reason or reason.endswith(".") else "."  # Flags get copied.
        text = f"INVALID  {reason[:1].upper()}{reason[1:]}{stop}"
        click.echo(json.dumps({"valid": False, "reason": reason}) if values["as_json"] else text)
        return 1
    except (Undecided, MemoryError) as fault:
        reason = printable(str(fault)) if isinstance(fault, Undecided) else "the machine ran out of memory"
        hint = " Give it longer with --time-limit, or 0 for no limit." if isinstance(fault, OutOfTime) else ""
        text = f"UNKNOWN  The certificate is neither accepted nor refused: {reason}.{hint}"
        click.echo(json.dumps({"valid": None, "reason": reason}) if values["as_json"] else text)
        return 3
    finally:
        budget.stop()
    sample = cast(consistency.Sample, claim.sample)
    if values["as_json"]:
        facts = {"valid": True, "claim": str(claim), "rows": len(sample), "positives": sample.positives}
        facts |= label_facts(sample) if sample.labels.every else {}
        facts |= {"reading": chosen(claim.reading), "seconds": round(time.monotonic() - start, 4)}
        # A certificate holds a fraction as text.
        fractions = (
            key for key in ("lower", "upper", "max_errors") if isinstance(certificate.claim.get(key), str)
        )
        facts |= {key: as_number(Fraction(certificate.claim[key])) for key in fractions}
        click.echo(json.dumps(certificate.claim | facts))
    else:
        choices = ", ".join(choices_text(claim.reading, " "))
        click.echo(f"{summary(sample)}\nRead with: {printable(choices)}\n\nVALID  {claim}")
    if export:
        from consistency.questions.proofs import write_proofs

        click.echo(write_proofs(certificate, sample, export, keep=[path, data]), err=values["as_json"])
    return 0


def _within(seconds: float, work: Callable[[], T]) -> T:
    """Run the work in a thread, so that the limit holds even while native code is busy."""
    from consistency.core.budget import SEARCH_THREAD

    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, name=SEARCH_THREAD, daemon=True)
    thread.start()
    thread.join(min(seconds, threading.TIMEOUT_MAX))
    if not outcome.done():
        raise OutOfTime(TIME_IS_UP)
    return outcome.result()
