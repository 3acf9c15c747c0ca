"""The values that questions take beside the table flags, checked. This imports no search."""

import numbers
from collections.abc import Callable
from fractions import Fraction

from consistency.core.budget import Budget, deadline
from consistency.core.errors import InputError, quoted
from consistency.core.spelling import plain_value
from consistency.core.weights import Amount, whole_if_possible

TIME_LIMIT = 60.0


def budget_for(
    time_limit: float | None = TIME_LIMIT,
    seed: int = 0,
    sat_solver: str | None = None,
    lp_solver: str | None = None,
) -> Budget:
    """A budget that starts now. A limit of 0 or None is no limit."""
    end = deadline(time_limit)
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    if sat_solver:
        from consistency.solvers import sat

        sat_solver = sat.solver_name(sat_solver)
    if lp_solver:
        from consistency.solvers import pulp_lp

        lp_solver = pulp_lp.solver_name(lp_solver)
    return Budget(end, seed=int(seed), sat_solver=sat_solver, lp_solver=lp_solver)


def allowance(max_errors: object) -> Callable[[Amount], Amount]:
    """The weight of errors that `max_errors` allows, given a table's total weight."""
    text = str(max_errors).strip()
    number = max_errors if isinstance(max_errors, Fraction) else plain_value(text.removesuffix("%").strip())
    if number is None or number < 0 or (text.endswith("%") and number > 100):
        raise InputError(
            f"--max-errors takes a number from 0 up, or a share such as 2%, not {quoted(max_errors)}."
        )
    if text.endswith("%"):
        return lambda total: whole_if_possible(Fraction(number) / 100 * total)
    return lambda _: whole_if_possible(Fraction(number))
