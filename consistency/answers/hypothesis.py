"""A rule together with the table's names and labels, ready for new rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from consistency.core.arrays import Array
from consistency.core.certificate import Certificate, stated_columns, stated_labels, texts
from consistency.core.errors import InputError, quoted, warn
from consistency.core.evidence import Json, member
from consistency.core.rule_json import dump_rule, load_rule
from consistency.core.rules import Linear, NamedRule, Rule, outcomes, used_columns
from consistency.core.sample import Cells, Sample
from consistency.keywords import keywords
from consistency.render.rule_text import named_text
from consistency.tables import Flags, conform


@dataclass(frozen=True, repr=False)
class Hypothesis(NamedRule):
    """`str()` is the condition for a positive row, or the rule for every label, as `predict` applies it."""

    @classmethod
    def of(cls, rule: Rule, sample: Sample) -> "Hypothesis":
        return cls(rule, sample.columns, sample.labels, sample.origin.all_columns, sample.origin.options)

    @classmethod
    def from_certificate(cls, certificate: Certificate) -> "Hypothesis":
        """The rule that a certificate holds. Only `verify` says whether it fits the first table."""
        if certificate.evidence.get("rule") is None:
            raise InputError(
                "This certificate holds no rule. "
                "Save one from a consistent `check`, or from `minimize` or `repair`."
            )
        data = certificate.data
        columns, labels = stated_columns(data), stated_labels(data)
        rule = load_rule(certificate.evidence["rule"], columns, labels)
        return cls(rule, columns, labels, texts(data, "all_columns"), member(data, "reading", dict))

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

        `dialect` is "sqlite", "postgres" or "duckdb". In each of them, a wrong column name is an error.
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
        needed = self.needed_columns()
        cells, notices = conform(X, self.columns, all_columns=self.all_columns, needed=needed, **flags)
        return cells, notices + self._new_gaps(cells)

    def _new_gaps(self, cells: Cells) -> list[str]:
        """Where a column had no missing cell, the rule's text does not say that x < 5 accepts one."""
        if isinstance(self.rule, Linear):
            return []
        complete = (j for j in self.needed_columns() if not self.columns[j].has_missing)
        gaps = {j for j in complete if np.isnan(cells.column(j)).any()}
        literals = (x for part in self.rule.parts for x in part) if gaps else ()
        strict = {x.column for x in literals if x.column in gaps and x.negated and x.test in ("<=", ">=")}
        return [
            f"Column {quoted(self.columns[j].name)} has missing cells, and had none when the rule was made. "
            "The rule's tests with < or > hold on them."
            for j in sorted(strict)
        ]

    def needed_columns(self) -> list[int]:
        return used_columns(self.rule)

    def label(self, cells: Cells) -> Array:
        labels = self.labels.predictions
        uniform = len(set(map(type, labels))) == 1 and isinstance(labels[0], str | int | float)
        return np.array(labels, dtype=None if uniform else object)[outcomes(self.rule, cells).astype(np.intp)]
