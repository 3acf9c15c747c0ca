"""Answers for a terminal: the verdict first, then the reason in the user's own names."""

import re
import sys
from collections.abc import Sequence

from consistency.answers import Answer, Hypothesis, Minimum, Repair, Result, Separation, Survey, Verdict
from consistency.core.errors import counted, printable
from consistency.core.rule_text import word
from consistency.core.rules import Cnf, DecisionList, Dnf, Halfspace, used_columns
from consistency.core.sample import Sample
from consistency.render import separation
from consistency.render.reasons import why
from consistency.render.rows import aligned, line_width, named, positions, rows_text, wrapped


def headline(answer: Result) -> tuple[str, str]:
    """A word in capitals, and a sentence."""
    name = answer.concept_class
    stopped = f"{answer.reason or 'the search stopped'}"
    if isinstance(answer, Minimum) and answer.verdict is Verdict.INCONSISTENT:
        return "INCONSISTENT", f"No k-{name} fits, whatever k is. Verified exactly."
    if isinstance(answer, Minimum | Repair):
        what = (
            f"The smallest k-{name} has k"
            if isinstance(answer, Minimum)
            else f"The fewest rows to drop for a {name}"
        )
        what = what.replace(f"a {name}", f"an {name}") if name.startswith(("8", "11-", "18-")) else what
        if answer.optimal:
            return (
                "OPTIMAL",
                f"{what}{' =' if isinstance(answer, Minimum) else ':'} {answer.upper:,}. Verified exactly.",
            )
        span = (
            f"at least {answer.lower:,}"
            if answer.upper is None
            else f"from {answer.lower:,} to {answer.upper:,}"
        )
        return "GAP", f"{what}{':' * isinstance(answer, Repair)} {span}. That much is verified; {stopped}."
    if isinstance(answer, Separation) and answer.separation != "unknown":
        return answer.separation.upper(), f"{separation.headline(answer)} Verified exactly."
    if isinstance(answer, Survey) and answer.verdict is not Verdict.UNKNOWN:
        fitting = sum(result.verdict is Verdict.CONSISTENT for result in answer.results)
        verb = "fit" if fitting > 1 else "fits"
        return (
            answer.verdict.upper(),
            f"{fitting or 'None'} of the {len(answer.results)} classes {verb}. Verified exactly.",
        )
    if isinstance(answer, Answer) and answer.verdict is not Verdict.UNKNOWN:
        fits = f"This {name} fits every row" if answer.verdict is Verdict.CONSISTENT else f"No {name} fits"
        return answer.verdict.upper(), f"{fits}. Verified exactly."
    if isinstance(answer, Survey):
        return "UNKNOWN", "No class is known to fit, and not all are ruled out."
    return "UNKNOWN", f"Nothing is proved: {stopped}."


def rule_heading(hypothesis: Hypothesis) -> str:
    labels = hypothesis.labels
    if (
        isinstance(hypothesis.rule, DecisionList)
        and hypothesis.rule.steps
        and labels.predictions != (False, True)
    ):
        return f"{word(labels.name)} is"
    values = " or ".join(map(word, labels.positive)) or "positive"
    return f"{word(labels.name)} is {values} exactly when"


def _folded(line: str) -> list[str]:
    """On a terminal, break a long line before an operator. Elsewhere a term stays on one line, for tools."""
    lines = [" "]
    for piece in (
        re.findall(r'(?:"(?:[^"\\]|\\.)*"|[^"])+?(?= (?:[-+]|AND|OR|XOR) |$)', line)
        if sys.stdout.isatty()
        else [line]
    ):
        if lines[-1].strip() and len(lines[-1] + piece) > line_width():
            lines.append("     ")
        lines[-1] += piece if len(lines) > 1 or len(lines[-1]) > 1 else f" {piece}"
    return lines


def rule_lines(hypothesis: Hypothesis) -> list[str]:
    lines = [
        rule_heading(hypothesis),
        *(part for line in hypothesis.text.split("\n") for part in _folded(line)),
    ]
    rule = hypothesis.rule
    if isinstance(rule, Halfspace):
        if any(feature.level is not None for feature, _ in rule.weights):
            lines.append("  where [a test] is 1 if it holds and 0 if not")
        columns = [hypothesis.columns[feature.column] for feature, _ in rule.weights if feature.level is None]
        notes = {
            "`x or 0` is 0 where x is missing": any(column.has_missing for column in columns),
            "yes counts as 1 and no as 0": any(
                column.levels and column.levels[1] != "1" for column in columns
            ),
            "a date or time counts in seconds, from 1970 or midnight": len(rule.weights) > 1
            and any(c.unit for c in columns),
        }
        lines += [f"  ({note})" for note, applies in notes.items() if applies]
    return lines


def rule_size(hypothesis: Hypothesis) -> str:
    match hypothesis.rule:
        case Dnf(parts) | Cnf(parts) as rule:
            tests = counted(sum(map(len, parts)), "test")
            return (
                tests
                if len(parts) < 2
                else f"{counted(len(parts), 'term' if isinstance(rule, Dnf) else 'clause')}, {tests}"
            )
        case DecisionList(steps):
            return counted(len(steps), "step")
        case rule:
            return counted(len(used_columns(rule)), "column")


def outcome(answer: Answer) -> str:
    """A few words for a table of answers."""
    if answer.hypothesis:
        text = answer.hypothesis.text
        return text if len(text) <= 45 and "\n" not in text else rule_size(answer.hypothesis)
    if answer.witness_rows and answer.sample is not None:
        return f"refuted by {named(answer.sample, positions(answer.sample, answer.witness_rows), 4)}"
    return answer.reason or ""


def witness_lines(answer: Answer, sample: Sample) -> list[str]:
    if not answer.certificate or not answer.witness_rows:
        return []
    sentence = why(sample, answer.concept_class, answer.certificate.evidence["refutation"])
    return [
        *wrapped(sentence),
        *rows_text(sample, positions(sample, answer.witness_rows)),
    ]


def _details(answer: Result, sample: Sample) -> list[list[str]]:
    if isinstance(answer, Separation):
        return separation.details(answer, sample) if answer.certificate else []
    if isinstance(answer, Survey):
        table = [[result.concept_class, str(result.verdict), outcome(result)] for result in answer.results]
        paragraphs = [aligned([["class", "verdict", ""], *table], left=True)]
        if fitting := [result for result in answer.results if result.hypothesis]:
            heading, *rule = rule_lines(answer.hypothesis) if answer.hypothesis else [""]
            paragraphs.append([f"By {fitting[0].concept_class}, {heading}", *rule])
        elif answer.results[-1].certificate and len(answer.results[-1].witness_rows or ()) == 2:
            paragraphs.append(witness_lines(answer.results[-1], sample))
        return paragraphs
    if isinstance(answer, Repair) and answer.hypothesis and answer.drop_rows:
        rows = rows_text(sample, positions(sample, answer.drop_rows), used_columns(answer.hypothesis.rule))
        heading, *rule = rule_lines(answer.hypothesis)
        dropped = named(sample, positions(sample, answer.drop_rows), 60)
        return [[*wrapped(f"Drop {dropped}:"), *rows], [f"On the rest, {heading}", *rule]]
    if isinstance(answer, Answer | Repair) and answer.hypothesis:
        return [rule_lines(answer.hypothesis)]
    return [witness_lines(answer, sample)] if isinstance(answer, Answer) else []


def answer_text(answer: Result) -> str:
    paragraphs = [
        ["  ".join(headline(answer))],
        *([] if answer.sample is None else _details(answer, answer.sample)),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def each_label_text(answers: Sequence[tuple[object, Answer]]) -> str:
    table = [["label", "rows", "class", "verdict", ""]]
    for label, answer in answers:
        table.append(
            [
                printable(str(label)),
                f"{answer.positives:,}",
                answer.concept_class,
                str(answer.verdict),
                outcome(answer),
            ]
        )
    return "\n".join(aligned(table, left=True))
