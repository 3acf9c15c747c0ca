import importlib
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from consistency_benchmarks import records
from consistency_benchmarks.runner import RECORDS, complete
from consistency_benchmarks.suite import Method

from consistency import InputError

HERE = Path(__file__).parent


@pytest.fixture
def toy(monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    return importlib.import_module("toy_suite")


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def all_ended(folder):
    psutil = pytest.importorskip("psutil")

    def ended(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return eventually(lambda: all(ended(int(pid)) for pid in (folder / "pids").read_text().split()))


def test_every_ending_is_a_record(toy, tmp_path):
    runs = toy.runs(toy.crash, toy.fail, toy.decline, toy.answer, seeds=[7])
    found = {record.method: record for record in complete(runs, tmp_path, jobs=2)}
    assert {name: record.status for name, record in found.items()} == {
        "crash": "crashed",
        "fail": "error",
        "decline": "inapplicable",
        "answer": "ok",
    }
    assert "signal 9" in found["crash"].detail and "last words" in found["crash"].detail
    assert found["fail"].detail == "ValueError: no good"
    assert found["answer"].numbers == {"seed": 7, "later": [1, 1]}
    assert found["answer"].peak_bytes > 10**7
    assert records.load(tmp_path / RECORDS) == list(found.values())


def test_the_limit_ends_the_whole_group_and_does_not_count_preparation(toy, tmp_path):
    runs = toy.runs(toy.hang, toy.answer, limit=0.7, pause=0.8, folder=str(tmp_path))
    assert {r.method: r.status for r in complete(runs, tmp_path, jobs=2)} == {
        "hang": "timeout",
        "answer": "ok",
    }
    assert all_ended(tmp_path)


def test_a_killed_suite_leaves_no_process_and_resumes(toy, tmp_path):
    script = f"import toy_suite; toy_suite.four_runs({str(tmp_path)!r})"
    with subprocess.Popen(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": str(HERE)}
    ) as suite:
        try:
            assert eventually((tmp_path / "pids").exists)
            with pytest.raises(InputError, match="A suite is running"):
                toy.four_runs(str(tmp_path))
        finally:
            suite.kill()
    assert all_ended(tmp_path)
    path = tmp_path / RECORDS
    before = records.load(path)
    assert [record.seed for record in before] == [0, 1]
    path.write_bytes(path.read_bytes() + path.read_bytes()[:90])  # as if the kill had torn a third line

    after = toy.four_runs(str(tmp_path))
    assert after == records.load(path) and after[:2] == before
    assert [(record.seed, record.status) for record in after] == [(seed, "ok") for seed in range(4)]
    assert toy.four_runs(str(tmp_path)) == after
    assert (tmp_path / "calls").read_text().split() == ["0", "1", "2", "2", "3"]


def test_a_skipped_run_is_retried_and_again_replaces(toy, tmp_path, monkeypatch):
    runs = toy.runs(Method("peer", toy.answer, imports=("a_peer_to_install",)))
    assert [record.status for record in complete(runs, tmp_path)] == ["skipped"]
    (tmp_path / "a_peer_to_install.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert [record.status for record in complete(runs, tmp_path)] == ["ok"]
    complete(toy.runs(Method("peer", toy.fail)), tmp_path, again=True)
    assert [record.status for record in records.load(tmp_path / RECORDS)] == ["error"]


def test_a_dask_cluster_gets_the_same_runs(toy, tmp_path):
    distributed = pytest.importorskip("distributed")
    runs = toy.runs(toy.answer, toy.crash)
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **settings) as cluster:
        found = complete(runs, tmp_path, scheduler=cluster.scheduler_address)
    assert {record.key: record.status for record in found} == {runs[0].key: "ok", runs[1].key: "crashed"}


def test_version_1_records_still_load_and_match_their_runs(toy):
    saved = records.load(HERE / "records-v1.jsonl")
    assert [record.status for record in saved] == ["ok", "crashed", "error", "inapplicable"]
    assert (saved[0].verdict, saved[0].numbers["seed"]) == ("consistent", 0)
    assert [r.key for r in saved] == [
        run.key for run in toy.runs(toy.answer, toy.crash, toy.fail, toy.decline)
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "not in version 1"),
        ('"seed": 0', '"seed": "0"', "wrong kind"),
        ('"key"', "key", "not a benchmark record"),
    ],
)
def test_a_damaged_line_is_refused_and_left_alone(tmp_path, old, new, message):
    text = (HERE / "records-v1.jsonl").read_text().replace(old, new, 1)
    (tmp_path / RECORDS).write_text(text)
    with pytest.raises(InputError, match=f"line 1 .*{message}"):
        complete([], tmp_path)
    assert (tmp_path / RECORDS).read_text() == text
