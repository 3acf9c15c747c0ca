import json
import time
from fractions import Fraction
from typing import Any, cast

import click

import consistency
from consistency.cli.options import (
    all_labels_flag,
    json_flag,
    model_flags,
    model_values,
    table_flags,
    table_values,
)
from consistency.core.errors import InvalidCertificate, printable


@click.command("verify")
@click.argument("path", metavar="CERTIFICATE")
@click.argument("data")
@click.option("--class", "name", metavar="SPEC", help="Demand that the claim is about this class.")
@click.option("--verdict", metavar="VERDICT", help="Demand this verdict.")
@click.option(
    "--export", metavar="DIR", help="Write each rebuilt CNF and its LRAT proof, for an outside checker."
)
@click.option(
    "--replay/--no-replay",
    default=True,
    help="Read the table as the certificate says, or by your flags alone.",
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
    Exit: 0 valid, 1 invalid or not a certificate.
    """
    from consistency.core.certificate import label_facts
    from consistency.core.weights import as_number
    from consistency.render.rows import choices_text, chosen, summary

    start = time.monotonic()
    try:
        try:
            certificate = consistency.Certificate.load(path)
        except InvalidCertificate as fault:
            raise InvalidCertificate(f"the first file, {path}, does not open: {fault}") from None
        flags = table_values(values) | model_values(values) | {"replay": values["replay"]}
        claim = consistency.verify(certificate, data, concept_class=name, verdict=verdict, **flags)
    except InvalidCertificate as fault:
        reason = printable(str(fault))
        text = f"INVALID  {reason[:1].upper()}{reason[1:].rstrip('.')}."
        click.echo(json.dumps({"valid": False, "reason": reason}) if values["as_json"] else text)
        return 1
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
