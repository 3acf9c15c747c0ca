"""Answers as the objects that `--json` prints."""

from consistency.answers import Answer, Hypothesis, Minimum, Repair, Result, Separation, Survey
from consistency.core.certificate import plain
from consistency.core.evidence import Json
from consistency.core.rule_json import dump_rule


def hypothesis_json(hypothesis: Hypothesis | None) -> Json | None:
    if hypothesis is None:
        return None
    names = [column.name for column in hypothesis.columns]
    return {"text": hypothesis.text, "rule": dump_rule(hypothesis.rule), "columns": names}


def answer_json(answer: Result) -> Json:
    found: Json = {"class": answer.concept_class, "rows": answer.rows, "positives": answer.positives}
    found |= {"seconds": round(answer.seconds, 4), "reason": answer.reason}
    if answer.sample is not None:
        labels = answer.sample.labels
        found |= {"label": labels.name, "positive": [plain(label) for label in labels.positive]}
    if isinstance(answer, Answer | Survey):
        found["verdict"] = str(answer.verdict)
    if isinstance(answer, Answer | Repair | Survey):
        found["hypothesis"] = hypothesis_json(answer.hypothesis)
    if isinstance(answer, Answer):
        found["witness_rows"] = answer.witness_rows
    if isinstance(answer, Minimum | Repair):
        found |= {"lower": answer.lower, "upper": answer.upper, "optimal": answer.optimal}
    if isinstance(answer, Repair):
        found["drop_rows"] = answer.drop_rows
    if isinstance(answer, Survey):
        found["results"] = [answer_json(result) for result in answer.results]
    if isinstance(answer, Separation):
        found |= {
            key: getattr(answer, key) for key in ("separation", "separated_rows", "diverging", "aliased")
        }
    return found
