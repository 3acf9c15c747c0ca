"""Does the table follow this rule?"""

import time
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any, Unpack

from consistency.answers import Evaluation, Hypothesis
from consistency.answers.evaluation import Unevaluated
from consistency.core.errors import OutOfTime, warn
from consistency.core.files import PathLike
from consistency.core.sample import Sample
from consistency.core.weights import Amount
from consistency.flags import Flags
from consistency.keywords import keywords
from consistency.questions.applying import applied_to, evaluation_of, explanation
from consistency.questions.asking import in_place, scanned, scanner_for
from consistency.questions.own_rule import own_rule
from consistency.questions.settings import TIME_LIMIT, allowance, budget_for
from consistency.tables.for_rules import RuleTable, without_stale
from consistency.tables.options import Options, parse
from consistency.tables.stored import add_own_flags


@keywords(Flags)
def evaluate(
    X: Any,
    y: Any = None,
    rule: Any = None,
    *,
    max_errors: float | Fraction | Decimal | str | None = None,
    explain: bool = False,
    dialect: str | None = None,
    flagged: PathLike | None = None,
    time_limit: float | None = TIME_LIMIT,
    seed: int = 0,
    **flags: Unpack[Flags],
) -> Evaluation:
    """Count a given rule's errors on a table, exactly.

    Parameters
    ----------
    X, y
        The table and its labels, as for `check`.
    rule : str, path, Certificate or Hypothesis
        SQL, a file of SQL or a saved rule. The SQL is a condition that selects the positive rows, or a CASE
        that gives the label. It is parsed and never run; docs/policies.md lists what it may hold.
    max_errors : number or str, optional
        The errors to allow, by weight, for `exit_code`. Text such as "2%" is a share of the total.
    explain : bool, default False
        Look for a short rule that tells the wrong rows from the rest.
    dialect : {"sqlite", "postgres", "duckdb"}, optional
        How to parse the SQL.
    flagged : path, optional
        Write the wrong rows to this CSV file.
    time_limit, seed
        For the search of `explain`, as for `audit`. The limit also holds for a table in place; if it is
        reached there, `errors` is None and `exit_code` is 3.

    Returns
    -------
    Evaluation
        The `errors` and `wrong_rows`, the `precision` and `recall`, each of the `terms`, and the `pattern`.

    Raises
    ------
    InputError
        If the table cannot be read, or the rule cannot be applied to it. The message points at the place.

    Examples
    --------
    >>> table = {"debt": [1, 2, 3], "income": [5, 5, 5]}
    >>> evaluate(table, ["no", "yes", "yes"], rule="debt / income > 0.4").wrong_rows
    [1]
    """
    start, allowed = time.monotonic(), allowance(max_errors or 0)
    own = budget_for(time_limit, seed)
    if rule is None:
        y, rule = None, y
    if isinstance(y, str):
        y, flags["label"] = None, y
    add_own_flags(X, flags)
    given = own_rule(rule, dialect)
    if isinstance(given, Hypothesis) and not isinstance(X, Sample):
        flags.setdefault("recorded", given.reading)
    options = parse(flags)
    limited = replace(options.budget, end=min(own.end, options.budget.end), seed=own.seed)
    answer = _in_place(X, y, given, allowed, explain, options.changed(budget=limited))
    if answer is None:
        said = applied_to(given, RuleTable(X, y, options), with_features=explain)
        warn(said.warnings)
        answer = replace(evaluation_of(said), max_errors=allowed(said.sample.total_weight))
        if explain and answer.errors:
            found = explanation(said.sample, answer.is_wrong, budget_for(time_limit, seed))
            answer = replace(answer, explanation=found)
    if flagged:
        answer.save_flagged(flagged)
    return replace(answer, seconds=time.monotonic() - start)


def _in_place(
    X: Any, y: Any, rule: Any, allowed: Callable[[Amount], Amount], explain: bool, options: Options
) -> Any:
    """The answer for a table that stays in its engine, and otherwise None."""
    blank = Unevaluated(concept_class="rule")
    try:
        scanner = scanner_for(X, y, without_stale(options))
    except OutOfTime as stop:
        return replace(blank, reason=str(stop))
    if scanner is None:
        return None
    return list(scanned(scanner, blank, in_place("evaluate.evaluations", rule, allowed, explain)))[-1]
