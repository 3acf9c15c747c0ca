"""A rule as LaTeX mathematics, for a display environment with amsmath."""

from collections.abc import Sequence
from decimal import Decimal

from consistency.core.errors import printable
from consistency.core.linear import MISSING
from consistency.core.numbers import EXACT, number_text
from consistency.core.rules import Box, Cnf, DecisionList, Dnf, Halfspace, Literal, NamedRule, Parity, Term
from consistency.core.sample import Column

_ESCAPES = str.maketrans(
    {c: rf"\{c}" for c in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_SIGNS = {(">=", False): r"\ge", ("<=", False): r"\le", (">=", True): "<", ("<=", True): ">"}
_SUMMANDS = 4  # on a line


def _text(text: object) -> str:
    return rf"\text{{{printable(str(text)).translate(_ESCAPES)}}}"


def _number(value: Decimal) -> str:
    digits, _, exponent = number_text(value).partition("e")
    return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits


def _value(value: Decimal, column: Column) -> str:
    return _text(column.text(value)) if column.unit else _number(value)


def _literal(literal: Literal, columns: Sequence[Column]) -> str:
    column = columns[literal.column]
    name = _text(column.name)
    if literal.test == "missing":
        return rf"{name} \text{{ is {'not ' * literal.negated}missing}}"
    if literal.test == "in":
        values = ", ".join(_text(column.levels[level]) for level in literal.levels)
        one, several = (r"\ne", r"\notin") if literal.negated else ("=", r"\in")
        return f"{name} {one} {values}" if len(literal.levels) == 1 else rf"{name} {several} \{{{values}\}}"
    test = f"{name} {_SIGNS[literal.test, literal.negated]} {_value(literal.threshold, column)}"
    return rf"({test} \lor {name} \text{{ is missing}})" if literal.negated and column.has_missing else test


def _lines(parts: Sequence[str], operator: str, empty: bool) -> str:
    if len(parts) < 2:
        return parts[0] if parts else _text(str(empty).lower())
    lines = [f"  & {parts[0]}", *(f"  {operator}{{}} & {part}" for part in parts[1:])]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def _halfspace(rule: Halfspace, columns: Sequence[Column]) -> str:
    summands = []
    for (j, level), weight in rule.weights:
        if level is None and not columns[j].levels:
            feature = _text(f"({columns[j].name} or 0)" if columns[j].has_missing else columns[j].name)
        else:
            levels = (1 if level is None else level,)
            feature = f"[{_literal(Literal(j, 'missing' if level == MISSING else 'in', levels), columns)}]"
        factor = "" if abs(weight) == 1 else rf"{_number(Decimal(abs(weight)))} \cdot "
        summands.append(f"{'-' if weight < 0 else '+'} {factor}{feature}")
    lines = [" ".join(summands[i : i + _SUMMANDS]) for i in range(0, len(summands), _SUMMANDS)] or ["0"]
    lines[0] = lines[0].removeprefix("+ ")
    lines[-1] += f" > {_number(EXACT.minus(rule.bias))}"
    return _lines(lines, "", False)


def latex(hypothesis: NamedRule) -> str:
    columns, labels = hypothesis.columns, hypothesis.labels.predictions

    def joined(term: Term, operator: str, empty: bool, wrap: bool = False) -> str:
        text = f" {operator} ".join(_literal(literal, columns) for literal in term)
        return f"({text})" if wrap and len(term) > 1 else text or _text(str(empty).lower())

    match hypothesis.rule:
        case Dnf(terms):
            return _lines([joined(term, r"\land", True, len(terms) > 1) for term in terms], r"\lor", False)
        case Cnf(clauses):
            return _lines([joined(c, r"\lor", False, len(clauses) > 1) for c in clauses], r"\land", True)
        case Box(intervals):
            sides = [
                rf"{_value(low, column)} \le {_text(column.name)} \le {_value(high, column)}"
                for column, (low, high) in zip(columns, intervals or (), strict=False)
            ]
            return _lines(sides, r"\land", False)
        case Parity(literals, negated):
            text = r" \oplus ".join(f"({_literal(literal, columns)})" for literal in literals)
            return (rf"\lnot ({text})" if negated else text) if text else _text(str(negated).lower())
        case DecisionList(steps, default):
            cases = [
                "  "
                + _text(labels[outcome])
                + rf" & \text{{{'else ' * (i > 0)}if }} "
                + joined(term, r"\land", True)
                for i, (term, outcome) in enumerate(steps)
            ]
            cases.append(rf"  {_text(labels[default])} & \text{{otherwise}}")
            return (
                f"{_text(hypothesis.labels.name)} = \\begin{{cases}}\n"
                + " \\\\\n".join(cases)
                + "\n\\end{cases}"
            )
        case Halfspace() as rule:
            return _halfspace(rule, columns)
