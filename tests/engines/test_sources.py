"""The ways to name a table in an engine, what is never done there, and what happens when it fails."""

import contextlib
import json
import os
import pickle
import sqlite3
import sys
import threading
import time

import duckdb
import numpy as np
import pandas as pd
import pytest

import consistency
from consistency import InputError
from consistency.cli.main import run
from consistency.core import limits
from consistency.core.errors import Undecided, without_password

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def log(rows=3000):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": np.sort(rng.integers(18, 90, rows)), "debt": rng.random(rows).round(3)})
    table["plan"] = rng.choice(["basic", "=plus"], rows)
    return table.assign(label=np.where((table.age > 85) & (table.debt <= 0.4), "yes", "no"))


def saved(form, table, folder):
    """The path and the flags for the table in this form."""
    if form == "sqlite":
        table.to_sql("log", sqlite3.connect(folder / "a.db"), index=False)
        return folder / "a.db", {"table": "LOG"}
    if form == "duckdb":
        with duckdb.connect(folder / "a.db") as database:
            database.execute("CREATE SCHEMA s")
            database.from_df(table).create("s.log")
        return folder / "a.db", {"query": "SELECT * FROM s.log -- all of it"}
    for i, rows in enumerate(np.array_split(np.arange(len(table)), 3)):
        (part := folder / "[logs]" / f"month={i}").mkdir(parents=True)
        own = table.iloc[rows][list(table)[:: -1 if i else 1]]
        own.to_parquet(part / "0.parquet") if form == "parquet" else own.to_csv(
            part / "0.csv", index=False, sep=";"
        )
    (folder / "[logs]" / "_SUCCESS").touch()
    return folder / "[logs]", {"ignore": "month"}


@pytest.mark.parametrize("form", ["parquet", "csv", "sqlite", "duckdb"])
def test_a_small_table_is_answered_as_a_file_is_and_a_large_one_in_place(
    form, tmp_path, monkeypatch, tiny_samples
):
    source, flags = saved(form, table := log(), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    loaded = consistency.check(source, "conjunction", **flags)
    assert loaded.engine is None and loaded.sample.digest == consistency.as_sample(table).digest
    assert consistency.verify(loaded.certificate, source, query=flags.get("query")).verdict == "consistent"
    monkeypatch.setattr(limits, "LOADED_CELLS", 1000)
    monkeypatch.setattr(limits, "LOADED_TEXT_BYTES", 1000)
    found = consistency.check(source, "conjunction", **flags)
    assert (found.verdict, found.rows, found.engine) == (
        "consistent",
        3000,
        form if form == "sqlite" else "duckdb",
    )
    assert found.rows_fetched < 1000 and "checked the rule on all 3,000 rows" in str(found)
    assert (found.hypothesis.predict(table) == table.label).all()
    assert consistency.evaluate(source, rule="age > 85 AND debt <= 0.4", **flags).errors == 0
    assert consistency.repair(source, "conjunction", **flags).upper == 0
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(Undecided, match="only records what an engine counted"):
        consistency.verify(found.certificate, table)


def test_a_glob_a_relation_and_a_file_past_the_limit(tmp_path, monkeypatch):
    saved("parquet", table := log(), tmp_path)
    assert consistency.check(f"{tmp_path}/*/month=[01]/*.parquet", "halfspace").rows == 2000
    assert (
        consistency.check(duckdb.connect().from_df(table), "conjunction", in_place=True).verdict
        == "consistent"
    )
    table.to_parquet(path := tmp_path / "all.parquet")
    monkeypatch.setattr(limits, "CELLS", 11_000)
    monkeypatch.setattr(limits, "LOADED_CELLS", 1000)
    monkeypatch.setattr("consistency.in_place.scanner.MOST_SAMPLE_ROWS", 2000)
    assert consistency.check(path, "conjunction").engine == "duckdb"
    with pytest.raises(InputError, match="Only `check`, `minimize`, `evaluate` and `audit` work in place"):
        consistency.repair(path, "conjunction")


def test_the_commands_save_a_witness_and_stream_the_wrong_rows(tmp_path, capsys, tiny_samples):
    table = log()
    table.loc[1234, "label"] = "yes"
    source = str(saved("sqlite", table, tmp_path)[0])
    witness, certificate, rows, page = (
        str(tmp_path / name) for name in ("w.csv", "c.json", "r.csv", "a.html")
    )
    for more in (["--in-place"], []):
        saving = ["--witness", witness, "--certificate", certificate, "--report", page, "--json"]
        assert run(["check", source, "--class", "conjunction", *more, *saving]) == 1
        answer = json.loads(capsys.readouterr().out)
        assert (answer["rows"], answer["witness_rows"] is None) == (3000, bool(more))
        assert len(pd.read_csv(witness)) < 10
        assert [run(["verify", certificate, data]) for data in (witness, source)] == [0, 3]
        assert "rows that --witness saves" in capsys.readouterr().out
    rule = "age > 85 AND debt <= 0.4"
    assert run(["evaluate", source, "--rule", rule, "--in-place", "--flagged", rows, "--report", page]) == 1
    assert pd.read_csv(rows)[["age", "rule_label"]].values.tolist() == [[table.age[1234], "no"]]
    assert run(["check", source, "--in-place", "--class", "conjunction,halfspace"]) == 1
    assert "repair" not in capsys.readouterr().out
    assert run(["check", source, "--in-place", "--each-label", "--class", "conjunction"]) == 1
    assert run(["separation", source, "--in-place"]) == 2 and "work in place" in capsys.readouterr().err


def test_an_audit_finds_a_term_that_its_sample_lacks(monkeypatch):
    monkeypatch.setattr("consistency.in_place.scanner.MOST_SAMPLE_ROWS", 2000)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((400_000, 4)), columns=list("abcd")).assign(kind="usual")
    table.loc[rng.choice(len(table), 12), "kind"] = "rare"
    planted = (
        (table.a > 0.71234) & (table.b < 0.5) | (table.c > 0.99) & (table.d < 0.005) | (table.kind == "rare")
    )
    flips = rng.random(len(table)) < 0.001
    found = consistency.audit(duckdb.connect().from_df(table.assign(label=planted ^ flips)), in_place=True)
    assert found.finding == "near" and found.recommended.tests == 5
    assert found.errors == (found.hypothesis.predict(table) != planted ^ flips).sum() <= flips.sum()
    assert pickle.loads(pickle.dumps(found.stream_flagged)) is None


def test_an_audit_finds_a_rare_exception_unless_the_side_is_fixed(monkeypatch):
    monkeypatch.setattr("consistency.in_place.scanner.MOST_SAMPLE_ROWS", 1000)
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 100, (200_000, 3)), columns=list("abc"))
    label = (table.a >= 70) & ~((table.b >= 98) & (table.c <= 1))
    relation = duckdb.connect().from_df(table.assign(label=label))
    found = consistency.audit(relation, in_place=True)
    assert (found.errors, found.recommended.tests) == (0, 3)
    assert (found.hypothesis.predict(table) == label).all()
    assert consistency.audit(relation, in_place=True, positive=True).hypothesis.labels.positive == (True,)


def test_a_sample_without_a_complete_row_says_nothing_of_the_table(tiny_samples):
    rows = duckdb.connect().sql("SELECT NULL::INT AS a, range % 2 AS label FROM range(5000)")
    with pytest.raises(consistency.InputError, match=r"of a sample.*--query"):
        consistency.check(rows, "conjunction", missing="drop", in_place=True)


def test_where_practice_differs_is_explained_in_place(tiny_samples, monkeypatch):
    monkeypatch.setattr("consistency.in_place.scanner.MOST_SAMPLE_ROWS", 600)
    relation = duckdb.connect().from_df(log())
    found = consistency.evaluate(relation, rule="age > 80 AND debt <= 0.4", in_place=True, explain=True)
    assert "age" in str(found.pattern) and "an estimated" in str(found)


def test_a_query_cannot_write(store):
    if store.name == "spark":
        store.connection.range(3).createOrReplaceTempView("kept")
    else:
        store({"a": ("INTEGER", [1, 2, 3])}, table="kept")
    for query in (
        "DROP TABLE kept",
        "SELECT 1) AS t; COMMIT; DROP TABLE kept; SELECT * FROM (SELECT 1",
        "WITH gone AS (DELETE FROM kept RETURNING a) SELECT * FROM gone",
    ):
        with pytest.raises(InputError):
            consistency.check(store.connection, "conjunction", query=query, in_place=True)
    assert consistency.check(store.connection, "box", query="SELECT *, 1 AS label FROM kept").rows == 3
    with pytest.raises(InputError, match="kep"):
        consistency.read_sql(store.connection, table="kep")


def test_a_certificate_cannot_run_a_query(tmp_path):
    source, flags = saved("duckdb", log(100), tmp_path)
    certificate = consistency.check(source, "halfspace", **flags).certificate
    assert "SELECT" not in str(certificate.data)
    certificate.data["reading"]["query"] = "SELECT 1"
    with pytest.raises(consistency.InvalidCertificate, match="cannot hold --query"):
        consistency.verify(certificate, source)


ENDLESS = {
    "duckdb": "SELECT range AS a, range % 2 AS label FROM range(1000000000000)",
    "spark": "SELECT id AS a, id % 2 AS label FROM range(1000000000000)",
    "sqlite": "WITH RECURSIVE n(a) AS (SELECT 1 UNION ALL SELECT a + 1 FROM n) SELECT a, a % 2 label FROM n",
    "postgresql": "SELECT a, a % 2 AS label FROM (SELECT generate_series(1, 1000000000000) AS a) AS n",
}


def test_the_time_limit_cancels_the_query(store):
    asked = {
        "query": ENDLESS[store.name],
        "in_place": True,
        "time_limit": 5 if store.name == "spark" else 0.4,
    }
    found = consistency.check(store.connection, "conjunction", **asked)
    assert (found.verdict, found.engine, found.rows) == ("unknown", store.name, None) and "time limit" in str(
        found
    )
    assert consistency.evaluate(store.connection, rule="a > 5", **asked).exit_code == 3
    assert consistency.check(store({"a": ("INTEGER", [1, 2]), "label": ("INTEGER", [0, 1])}), "box").rows == 2


def test_a_lost_connection_is_a_clear_error(postgres_socket):
    import psycopg

    def end_it():
        with psycopg.connect(host=postgres_socket, user="tests", dbname="postgres", autocommit=True) as other:
            running = (
                "FROM pg_stat_activity WHERE application_name = 'consistency' AND query LIKE '%GROUP BY%'"
            )
            while not other.execute(f"SELECT pg_terminate_backend(pid) {running}").fetchall():
                time.sleep(0.02)

    threading.Thread(target=end_it, daemon=True).start()
    with pytest.raises(InputError, match="connection to PostgreSQL was lost"):
        url = f"postgresql://tests@/postgres?host={postgres_socket}"
        consistency.check(url, "conjunction", query=ENDLESS["postgresql"], in_place=True)


def test_a_password_is_in_no_output(postgres_socket, tmp_path, capsys):
    query = ["--query", "SELECT a, a % 2 AS label FROM generate_series(1, 99) AS a", "--class", "conjunction"]
    saving = ["--report", str(tmp_path / "a.html"), "--certificate", str(tmp_path / "a.json")]
    for url, code in {
        f"postgresql://tests:hunter2@/postgres?host={postgres_socket}": 1,
        f"postgresql://tests@/postgres?host={postgres_socket}&password=hunter2": 1,
        f"postgresql://nobody:hunter2@/postgres?host={postgres_socket}": 2,
        f"postgresql://tests:hunter2%zz@/postgres?host={postgres_socket}": 2,
        f"postgresql://tests:a@hunter2@/postgres?host={postgres_socket}": 2,
        f"host={postgres_socket} password=hunter2": 2,
        "mysql://tests:hunter2@/log": 2,
    }.items():
        for more in ([], ["--in-place"]):
            assert run(["check", url, *query, *saving, *more]) == code
            assert "hunter2" not in str(
                [capsys.readouterr(), *(path.read_text() for path in tmp_path.iterdir())]
            )


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("postgresql://u:p:w#?x@h:5432/d", "postgresql://u:***@h:5432/d"),
        ("postgresql://h:5432/d?user=a@b&password=x", "postgresql://h:5432/d?user=a@b&password=***"),
        ("sc://h:15002/;token=abc;user_id=u", "sc://h:15002/;token=***;user_id=u"),
        ("postgresql:///d?password=a;b'c&pass%77ord=d", "postgresql:///d?password=***&pass%77ord=***"),
        ("logs/year=2024", "logs/year=2024"),
    ],
)
def test_an_address_is_shown_without_its_password(address, shown):
    assert without_password(address) == shown


def test_mistakes_get_their_cause(tmp_path, monkeypatch):
    source, _ = saved("parquet", table := log(30), tmp_path)
    with pytest.raises(InputError, match="--table is for a database"):
        consistency.check(source, "box", table="log")
    with pytest.raises(InputError, match="This table is in memory"):
        consistency.check(table, "box", in_place=True)
    table.to_csv(source / "more.csv")
    with pytest.raises(InputError, match="Choose one kind"):
        consistency.check(source, "box")
    (source / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta table"):
        consistency.check(source, "box")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "consistency.engines.postgres", raising=False)
    with pytest.raises(InputError, match=r"pip install \".\[postgres\]\""):
        consistency.check("postgresql:///log", "box")


@pytest.mark.skipif(not os.environ.get("CONSISTENCY_SPARK"), reason="no Spark Connect server is named")
def test_spark_by_its_url(capsys):
    query = "SELECT id % 1000 AS amount, id % 1000 >= 700 AS label FROM range(3000000)"
    assert run(["check", os.environ["CONSISTENCY_SPARK"], "--query", query, "--class", "conjunction"]) == 0
    assert "Spark checked the rule on all 3,000,000 rows" in capsys.readouterr().out


@pytest.mark.parametrize("form", ["csv", "sqlite"])
def test_one_numeral_with_leading_zeros_makes_a_column_one_of_codes(form, tmp_path, tiny_samples):
    table = pd.DataFrame({"x": [*map(str, list(range(50)) * 20), "007"]})
    source, flags = saved(form, table.assign(label=table.x.isin(["3", "20", "40"])), tmp_path)
    assert consistency.minimize(source, "term-dnf", in_place=True, **flags).upper == 1


@pytest.mark.parametrize("other", ["x;label\n1;0\n2;0\n", "X,label\n1,0\n2,0\n"])
def test_files_that_duckdb_would_join_wrongly_do_not_stay_in_place(other, tmp_path):
    (tmp_path / "a.csv").write_text("x,label\n1,1\n2,0\n")
    (tmp_path / "b.csv").write_text(other)
    assert consistency.check(tmp_path, "conjunction").rows == 4
    with pytest.raises(InputError, match="Make them alike"):
        consistency.check(tmp_path, "conjunction", in_place=True)


def test_a_folder_for_no_value_gives_missing_cells(tmp_path):
    for key, label in (("a", 0), ("__HIVE_DEFAULT_PARTITION__", 1)):
        (tmp_path / f"k={key}").mkdir()
        (tmp_path / f"k={key}" / "0.csv").write_text(f"x,label\n5,{label}\n")
    assert [
        consistency.evaluate(tmp_path, rule="k IS NULL", in_place=own).errors for own in (False, True)
    ] == [0, 0]


def test_a_callers_transaction_is_left_as_it_was(store):
    if store.name == "spark":
        pytest.skip("Spark has no transactions")
    stored = store({"a": ("INTEGER", [1]), "label": ("INTEGER", [0])}, table="kept")
    store.connection.commit()
    store.connection.execute("BEGIN")
    store.connection.execute("INSERT INTO kept VALUES (2, 1)")
    with contextlib.suppress(InputError):
        consistency.check(store.connection, "box", query=ENDLESS[store.name], in_place=True, time_limit=0.1)
    store.connection.execute("INSERT INTO kept VALUES (3, 1)")
    store.connection.execute("COMMIT")
    assert consistency.check(stored, "box").rows == 3


def test_the_finding_follows_the_counts_on_all_rows(monkeypatch):
    """The sample has every positive row and few others, so its own rule is far too wide."""
    monkeypatch.setattr("consistency.in_place.scanner.MOST_SAMPLE_ROWS", 2000)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(18, 80, 200_000), "debt": rng.integers(60_000, size=200_000)})
    table["label"] = (table.age == 77) & (table.debt > 59_400)
    found = consistency.audit(duckdb.connect().from_df(table), in_place=True)
    assert (found.finding, found.recommended.precision, found.recommended.recall) == ("exact", 1, 1)
