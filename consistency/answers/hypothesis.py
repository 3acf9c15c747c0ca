"""A rule together with the table's names and labels, ready for new rows."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np

from consistency.core.arrays import Array
from consistency.core.certificate import Certificate, stated_columns, stated_labels, texts
from consistency.core.errors import InputError
from consistency.core.evidence import member
from consistency.core.rule_json import load_rule
from consistency.core.rule_text import rule_text
from consistency.core.rules import Rule, used_columns
from consistency.core.sample import Cells, Column, Labels, Sample
from consistency.tables import Flags, conform


@dataclass(frozen=True, repr=False)
class Hypothesis:
    """`str()` is the condition for a positive row, exactly as `predict` applies it."""

    rule: Rule
    columns: tuple[Column, ...]
    labels: Labels = field(default_factory=Labels)
    all_columns: tuple[str, ...] = ()
    reading: Mapping[str, Any] = field(default_factory=dict, compare=False)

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
        columns = stated_columns(data)
        rule = load_rule(certificate.evidence["rule"], columns)
        return cls(
            rule, columns, stated_labels(data), texts(data, "all_columns"), member(data, "reading", dict)
        )

    @property
    def text(self) -> str:
        return rule_text(self.rule, self.columns, self.labels.predictions)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Hypothesis: {' '.join(self.text.split())}>"

    def to_sql(self, dialect: str | None = None) -> str:
        """A condition for WHERE that selects the positive rows, and is never NULL.

        `dialect` is "sqlite", "postgres" or "duckdb". In each of them, a wrong column name is an error.
        """
        return self._translated("sql", dialect)

    def to_pandas(self) -> str:
        """A Python expression over `df` that gives a Boolean Series, true on the positive rows."""
        return self._translated("pandas")

    def to_latex(self) -> str:
        """The rule for a math environment. It needs the amsmath package."""
        return self._translated("latex")

    def _translated(self, language: str, dialect: str | None = None) -> str:
        from consistency.render.languages import translate

        code, notices = translate(self, language, dialect)
        for notice in notices:
            warnings.warn(notice, stacklevel=3)
        return code

    def predict(self, X: Any, **flags: Unpack[Flags]) -> Array:
        """The user's own label for each row. Columns are matched by name; an unseen category warns."""
        cells, notices = self.read(X, **flags)
        for notice in notices:
            warnings.warn(notice, stacklevel=2)
        return self.label(cells)

    def read(self, X: Any, **flags: Unpack[Flags]) -> tuple[Cells, list[str]]:
        """New rows over this rule's columns, with the warnings that they draw."""
        flags.setdefault("recorded", self.reading)
        if hasattr(X, "to_frame") and hasattr(X, "iloc") and self.columns[0].name in X.index:
            X = [X.to_dict()]  # one row of a pandas frame
        return conform(X, self.columns, all_columns=self.all_columns, needed=used_columns(self.rule), **flags)

    def label(self, cells: Cells) -> Array:
        negative, positive = self.labels.predictions
        uniform = type(negative) is type(positive) and isinstance(positive, str | int | float)
        choices = np.array([negative, positive], dtype=None if uniform else object)
        return choices[self.rule.accepts(cells).view(np.uint8)]
