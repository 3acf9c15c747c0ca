"""The records as tables and sentences, for the terminal and the report alike."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median

from consistency.core.errors import counted, printable
from consistency.render.rows import aligned, paragraphs_text

from .comparison import SLOW, answer_text, baselines, disagreements, ratios, subject
from .records import Record
from .suite import Group, Suite

Table = list[list[str]]  # The first row is the header.


@dataclass(frozen=True)
class Section:
    title: str
    tables: list[Table]
    notes: list[str]


@dataclass(frozen=True)
class Summary:
    sections: list[Section]
    findings: list[str]
    failures: list[str]
    disagreements: list[str]


def summarise(suite: Suite, records: Sequence[Record]) -> Summary:
    sections: list[Section] = []
    clashes: list[str] = []
    for group in suite.groups:
        if own := [record for record in records if record.group == group.name]:
            title = f"{group.name} ({group.time_limit:g} s a run, {counted(len(group.seeds), 'seed')})"
            tables = [table for table in (_times(group, own), _means(group, own)) if len(table) > 1]
            sections.append(Section(title, tables, list(_notes(group, own))))
            clashes += disagreements(group, own)
    failures = [
        f"{r.method} skipped: {r.detail}" if r.status == "skipped" else f"{r.title}: {r.status}: {r.detail}"
        for r in records
        if r.status in ("skipped", "crashed", "error")
    ]
    findings = list(suite.findings(records)) if suite.findings else []
    return Summary(sections, findings, list(dict.fromkeys(failures)), clashes)


def _times(group: Group, records: Sequence[Record]) -> Table:
    against = {
        method.name: {ratio.instance: ratio.value for ratio in ratios(group, records, [method.name])}
        for method in group.methods
        if method.baseline
    }
    table = [["instance", "method", "answer", "seconds", "peak MB", "ratio", "known"]]
    for instance in group.instances:
        name, known = instance.name, answer_text(instance.expected) if instance.expected else ""
        for method in group.methods:
            if not (runs := [r for r in records if (r.instance, r.method) == (instance.name, method.name)]):
                continue
            tally = Counter(map(answer_text, runs))
            answers = ", ".join(f"{a} ×{tally[a]}" if len(tally) > 1 else a for a in sorted(tally))
            times = [r.seconds for r in runs if r.seconds is not None]
            peak = max((r.peak_bytes or 0 for r in runs if r.ran), default=0)
            measured = [f"{median(times):.3f}" if times else "", f"{peak / 1e6:.0f}" if peak else ""]
            ratio = times_text(against.get(method.name, {}).get(instance.name))
            table.append([name, method.name, answers, *measured, ratio, known])
            name = known = ""
    used = [j for j in range(len(table[0])) if any(row[j] for row in table[1:])]
    return [[row[j] for j in used] for row in table]


def times_text(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"


def _means(group: Group, records: Sequence[Record]) -> Table:
    table = [["baseline's time ÷ ours", f"geometric mean, over {SLOW:g} s", "geometric mean, all", "least"]]
    for label, names in baselines(group).items():
        if found := ratios(group, records, names):
            means = [
                f"{times_text(geometric_mean(ratio.value for ratio in part))} on {len(part)}"
                if part
                else "none"
                for part in ([ratio for ratio in found if ratio.theirs > SLOW], found)
            ]
            table.append([label, *means, times_text(min(ratio.value for ratio in found))])
    return table


def _notes(group: Group, records: Sequence[Record]) -> Iterator[str]:
    tallies = [
        f"{method.name} {sum(r.settled for r in runs)} of {len(runs)}"
        for method in group.methods
        if (runs := [r for r in records if r.method == method.name and r.ran])
    ]
    if tallies:
        yield f"Settled: {', '.join(tallies)}."
    if not (ours := subject(group)):
        return
    own = {(r.instance, r.seed): r for r in records if r.method == ours.name and r.ran}
    for label, names in baselines(group).items():
        found = ratios(group, records, names)
        if slow := [r.instance for r in found if r.settled and r.ours > 2 * r.theirs + 1]:
            yield f"{ours.name} takes over twice the time of {label} plus 1 s on {', '.join(slow)}."
        rivals = [r for r in records if [r.method] == names and r.upper is not None]
        if pairs := [(own[key].upper, r) for r in rivals if (key := (r.instance, r.seed)) in own]:
            worse = [r.instance for upper, r in pairs if upper is None or upper > (r.upper or 0)]
            where = f": {', '.join(dict.fromkeys(worse))}" if worse else ""
            yield f"{label} has a better upper bound in {len(worse)} of {counted(len(pairs), 'run')}{where}."
    known = {instance.name: instance.expected for instance in group.instances}
    for record in own.values():
        listed = known[record.instance]
        if listed and listed.lower is not None and listed.upper is not None:
            gap = float("inf") if record.upper is None else record.upper - (record.lower or 0)
            if change := gap - (listed.upper - listed.lower):
                comparison = f"{answer_text(record)} is {'wider' if change > 0 else 'narrower'}"
                yield f"{record.instance}: {comparison} than the known {answer_text(listed)}."


def summary_text(summary: Summary) -> str:
    blocks = []
    for section in summary.sections:
        blocks += [[section.title], *(aligned(table, left=True) for table in section.tables)]
        blocks.append([f"  {note}" for note in section.notes])
    blocks += [summary.findings, summary.failures]
    blocks.append([f"DISAGREEMENT  {line}" for line in summary.disagreements] or ["No answers disagree."])
    return paragraphs_text(list(map(printable, block)) for block in blocks)
