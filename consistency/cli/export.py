from typing import Any

import click

from consistency.cli.options import check_outputs, table_flags, table_values


@click.command("export")
@click.argument("data")
@click.option("--class", "name", required=True, metavar="SPEC", help="The class, such as 3-term-dnf.")
@click.option("-o", "--output", required=True, metavar="FILE", help="Ends in .cnf, .wcnf, .lp or .mps.")
@table_flags
def command(data: str, name: str, output: str, **values: Any) -> int:
    """Write the problem for another solver.

    \b
    .cnf       satisfiable exactly when a member fits; any class but halfspaces
    .wcnf      its least cost is the fewest rows to drop
    .lp, .mps  feasible exactly when a halfspace fits
    """
    from consistency.classes import registry
    from consistency.cli.solving import warn
    from consistency.exports.problems import format_for, write_problem
    from consistency.render.rows import summary
    from consistency.tables import read_table

    spec = registry.concept_class(name)
    format_for(spec, output)
    check_outputs([output], [data])
    sample = read_table(data, **table_values(values))
    warn(sample.origin.warnings)
    sentence, notices = write_problem(sample, spec, output)
    warn(notices)
    click.echo(f"{summary(sample)}\n\n{sentence}")
    return 0
