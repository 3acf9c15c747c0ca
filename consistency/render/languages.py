"""A rule in another language. docs/integrations.md says what each expects of the table."""

from consistency.answers import Hypothesis
from consistency.core.errors import unknown_name
from consistency.render.languages_latex import latex
from consistency.render.languages_pandas import Pandas
from consistency.render.languages_sql import Sql


def translate(hypothesis: Hypothesis, language: str) -> str:
    """The condition for a positive row: an expression over `df`, a SQL condition, or LaTeX mathematics."""
    match language:
        case "pandas":
            return Pandas(hypothesis).condition()
        case "sql":
            return Sql(hypothesis).condition()
        case "latex":
            return latex(hypothesis)
    raise unknown_name("language", language, ("pandas", "sql", "latex"))
