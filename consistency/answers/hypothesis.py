"""A rule together with the table's names and labels, ready for new rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from consistency.core.arrays import Array
from consistency.core.certificate import SCAN, Certificate, stated_columns, stated_labels, texts
from consistency.core.comparisons import as_comparisons
from consistency.core.derived import is_exact_on, with_short_thresholds
from consistency.core.disclosure import disclosed_columns, named_levels
from consistency.core.errors import InputError, warn
from consistency.core.evidence import Json, member
from consistency.core.rule_json import dump_rule, load_rule
from consistency.core.rules import NamedRule, Rule, outcomes, used_columns
from consistency.core.sample import Cells, Sample
from consistency.flags import Flags
from consistency.keywords import keywords
from consistency.render.rule_text import named_text
from consistency.tables import conform


@dataclass(frozen=True, repr=False)
class Hypothesis(NamedRule):
    """`str()` is the condition for a positive row, or the rule for every label, as `predict` applies it."""

    @classmethod
    def of(cls, rule: Rule, sample: Sample) -> "Hypothesis":
        rule = as_comparisons(with_short_thresholds(rule, sample), sample.columns)
        return cls(rule, sample.columns, sample.labels, sample.origin.all_columns, sample.origin.options)

    @classmethod
    def from_certificate(cls, certificate: Certificate) -> "Hypothesis":
        """The rule that a certificate holds. Only `verify` says whether it fits the first table."""
        if "rule" not in certificate.evidence and SCAN in certificate.evidence:
            scan = member(certificate.evidence, SCAN, dict)
            certificate = Certificate(*(member(scan, key, dict) for key in ("claim", "data", "evidence")))
        if certificate.evidence.get("rule") is None:
            raise InputError(
                "This certificate holds no rule. "
                "Save one from a consistent `check`, or from a `minimize` or `repair` that found one."
            )
        data = certificate.data
        columns, labels = stated_columns(data), stated_labels(data)
        rule = load_rule(certificate.evidence["rule"], columns, labels)
        return cls(rule, columns, labels, texts(data, "all_columns"), member(data, "reading", dict))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The text is made anew, since an earlier release did not print every missing branch."""
        vars(self).update({name: value for name, value in state.items() if name not in ("text", "_json")})

    def __getstate__(self) -> dict[str, Any]:
        """A pickle is handed on, so it holds no more of the table's values than a certificate does."""
        return vars(self) | {
            "columns": disclosed_columns(self.columns, named_levels(self.rule, self.columns))
        }

    @cached_property
    def text(self) -> str:
        return named_text(self)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Hypothesis: {' '.join(self.text.split())}>"

    def as_json(self) -> Json:
        return dict(self._json)

    @cached_property
    def _json(self) -> Json:
        return {"text": self.text, "rule": dump_rule(self.rule), "columns": [c.name for c in self.columns]}

    def to_sql(self, dialect: str | None = None) -> str:
        """A condition for WHERE that selects the positive rows, and is never NULL.

        With all labels it is one CASE that gives the label.

        `dialect` is "sqlite" (the default), "postgres" or "duckdb". In each, a wrong column name is an error.
        """
        return self.translated("sql", dialect)

    def to_pandas(self) -> str:
        """A Python expression over `df` that gives a Boolean Series, true on the positive rows.

        With all labels the Series holds the label.
        """
        return self.translated("pandas")

    def to_latex(self) -> str:
        """The rule for a math environment. It needs the amsmath package."""
        return self.translated("latex")

    def translated(self, language: str, dialect: str | None = None) -> str:
        from consistency.render.languages import translate

        code, notices = translate(self, language, dialect)
        warn(notices, stacklevel=3)
        return code

    @keywords(Flags)
    def predict(self, X: Any, **flags: Unpack[Flags]) -> Array:
        """Label new rows.

        Parameters
        ----------
        X : array, list of rows, frame, sparse matrix or path
            The new rows. Columns are matched by name, and an unseen category draws a warning.

        Returns
        -------
        numpy.ndarray
            The table's own label for each row, or True and False where a side has no single label.

        Raises
        ------
        InputError
            If the rows lack a column that the rule needs, or hold a word where it needs a number.

        Examples
        --------
        >>> from consistency import check
        >>> check({"age": [20, 60]}, ["no", "yes"], "conjunction").hypothesis.predict({"age": [70]}).tolist()
        ['yes']
        """
        cells, notices = self.read(X, **flags)
        warn(notices)
        return self.label(cells)

    def read(self, X: Any, **flags: Unpack[Flags]) -> tuple[Cells, list[str]]:
        """New rows over this rule's columns, with the warnings that they draw."""
        flags.setdefault("recorded", self.reading)
        if hasattr(X, "to_frame") and hasattr(X, "iloc") and self.columns[0].name in X.index:
            X = [X.to_dict()]  # one row of a pandas frame
        needed = set(used_columns(self.rule))
        return conform(X, self.columns, all_columns=self.all_columns, needed=needed, **flags)

    def label(self, cells: Cells) -> Array:
        labels = self.labels.predictions
        uniform = len(set(map(type, labels))) == 1 and isinstance(labels[0], str | int | float)
        return np.array(labels, dtype=None if uniform else object)[self.outcomes(cells).astype(np.intp)]

    def outcomes(self, cells: Cells) -> Array:
        """For each new row, the place of its label in `labels.predictions`."""
        if not is_exact_on(self.rule, cells.columns):
            raise InputError("A derived column has no finite decimal on some row, and this rule needs one.")
        return outcomes(self.rule, cells)
