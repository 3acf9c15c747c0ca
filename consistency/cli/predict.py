from typing import Any

import click

from consistency.cli.options import check_outputs, table_flags, table_values
from consistency.cli.streams import for_programs


@click.command("predict")
@click.argument("path", metavar="CERTIFICATE")
@click.argument("data")
@click.option("-o", "--output", metavar="FILE", help="Write the CSV here, in place of standard output.")
@table_flags
def command(path: str, data: str, output: str | None, **values: Any) -> int:
    """Label new rows with a certificate's rule.

    Prints CSV with one column, `prediction`, and one row for each row of DATA. Columns are matched by name.
    """
    from consistency.answers import Hypothesis
    from consistency.core.certificate import Certificate
    from consistency.core.errors import InputError, InvalidCertificate, printable
    from consistency.tables import write_csv

    output = None if output == "-" else output
    check_outputs([output], [path, data])
    try:
        hypothesis = Hypothesis.from_certificate(Certificate.load(path))
    except InvalidCertificate as fault:
        raise InputError(f"Cannot predict from {path}: {fault}. Save one with --certificate.") from None
    cells, notices = hypothesis.read(data, **table_values(values))
    for notice in notices:
        click.echo(f"Warning: {printable(notice)}", err=True)
    labels = hypothesis.label(cells).tolist()
    rows = ([str(label).lower() if isinstance(label, bool) else label] for label in labels)
    write_csv(output or for_programs(), ["prediction"], rows)
    return 0
