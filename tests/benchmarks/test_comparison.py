import pytest
from consistency_benchmarks.comparison import baselines, clash, disagreements, ratios
from consistency_benchmarks.records import Record
from consistency_benchmarks.suite import Group, Instance, Method, Outcome, Suite
from consistency_benchmarks.summary import summarise, summary_text

METHODS = [
    Method("ours", print),
    Method("a", print, baseline=True, family="tool"),
    Method("b", print, baseline=True, family="tool"),
    Method("other", print, own_question=True),
]
GROUP = Group(
    "g", [Instance(n, print, expected=Outcome("consistent")) for n in "xyz"], METHODS, time_limit=32
)


def record(instance, method, seconds=1.0, status="ok", **more):
    place = {"key": "", "suite": "s", "group": "g", "seed": 0, "time_limit": 32}
    return Record(instance=instance, method=method, seconds=seconds, status=status, **place, **more)


def test_the_mean_takes_slow_instances_and_counts_a_timeout_as_the_limit():
    records = [
        *(record("x", "ours", 1), record("x", "a", 2), record("x", "b", 4)),
        *(record("y", "ours", 1), record("y", "a", 33, "timeout"), record("y", "b", 8)),
        *(record("z", "ours", 0.5), record("z", "a", 0.5), record("z", "b", 0.25)),
    ]
    means = summarise(Suite("s", "", [GROUP]), records).sections[0].tables[1]
    assert means[1:] == [
        ["a", "8× on 2", "4× on 3", "1×"],
        ["b", "5.66× on 2", "2.52× on 3", "0.5×"],
        ["best tool", "4× on 2", "2× on 3", "0.5×"],
    ]


def test_giving_up_never_helps_the_subject():
    records = [
        *(record("x", "ours", 1, verdict="unknown"), record("x", "a", 8)),
        *(record("y", "ours", 1), record("y", "a", 2, verdict="unknown")),
        *(record("z", "ours", 1), record("z", "a", None, "crashed")),
    ]
    assert [(r.instance, r.value) for r in ratios(GROUP, records, ["a"])] == [("x", 0.25), ("y", 2)]
    assert ratios(GROUP, records, baselines(GROUP)["best tool"]) == []  # one mode has not run


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (Outcome("consistent"), Outcome("inconsistent"), True),
        (Outcome("consistent"), Outcome("unknown"), False),
        (Outcome("complete"), Outcome("complete or quasi-complete"), False),
        (Outcome("overlap"), Outcome("complete or quasi-complete"), True),
        (Outcome(None, 3, 5), Outcome(None, 5, 9), False),
        (Outcome(None, 3, 5), Outcome(upper=2), True),
    ],
)
def test_clashes(first, second, expected):
    assert clash(first, second) == clash(second, first) == expected


def test_disagreements_name_both_sides_and_leave_out_other_questions():
    verdicts = {"ours": "consistent", "a": "inconsistent", "other": "inconsistent"}
    assert list(disagreements(GROUP, [record("x", m, verdict=v) for m, v in verdicts.items()])) == [
        "g/x, seed 0: ours says consistent, but a says inconsistent",
        "g/x, seed 0: a says inconsistent, but the known answer is consistent",
    ]


def test_worse_bounds_and_times_are_named():
    group = Group("g", [Instance("x", print, expected=Outcome(None, 4, 5))], METHODS, time_limit=32)
    records = [record("x", "ours", lower=3, upper=6), record("x", "a", lower=5, upper=5)]
    text = summary_text(summarise(Suite("s", "", [group]), records))
    assert "a has a better upper bound in 1 of 1 run: x" in text
    assert "3 to 6 is wider than the known 4 to 5" in text
    assert "over twice the time of a plus 1 s on x" in text
