"""Every class in the registry, against brute force."""

import os
import random
from dataclasses import replace

import pytest
from oracles import FAMILIES, SPECS, Table, fewest_errors, fits, random_table, read_aloud

import consistency
from consistency.core.rules import Cnf, DecisionList, Dnf, Parity

TRIALS = int(os.environ.get("CONSISTENCY_TRIALS", "15"))
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def tables(spec, salt):
    for trial in range(TRIALS):
        yield random_table(random.Random(f"{spec} {salt} {trial}"), spec)


def shorter_rules(rule):
    def without(items):
        return [(*items[:i], *items[i + 1 :]) for i in range(len(items))]

    def thinned(terms):
        return [(*terms[:i], less, *terms[i + 1 :]) for i, term in enumerate(terms) for less in without(term)]

    match rule:
        case Dnf(parts) | Cnf(parts):
            return [type(rule)(less) for less in thinned(parts) + (without(parts) if len(parts) > 1 else [])]
        case Parity(literals):
            return [replace(rule, literals=less) for less in without(literals)]
        case DecisionList(steps):
            labels = [label for _, label in steps]
            fewer = [tuple(zip(terms, labels, strict=True)) for terms in thinned([term for term, _ in steps])]
            return [replace(rule, steps=less) for less in fewer + without(steps)]
    return []


@pytest.mark.parametrize("spec", SPECS)
def test_check_agrees_with_brute_force(spec, tmp_path):
    for table in tables(spec, "check"):
        answer = consistency.check(table.rows, table.y, spec)
        assert answer.verdict == ("consistent" if fits(table, spec) else "inconsistent"), (
            table,
            answer.reason,
        )
        answer.certificate.save(tmp_path / "c.json")
        assert consistency.verify(tmp_path / "c.json", table.rows, table.y).verdict == answer.verdict
        assert answer.verdict.upper() in str(answer)
        if answer.hypothesis:
            assert [int(label) for label in answer.hypothesis.predict(table.rows)] == table.y
            assert [read_aloud(str(answer.hypothesis), row) for row in table.rows] == table.y, (
                answer.hypothesis
            )
            # A rule over k columns accepts only the combinations that it has seen, so it keeps every test.
            for rule in () if spec.endswith("columns") else shorter_rules(answer.hypothesis.rule):
                assert rule.accepts(answer.sample).tolist() != table.y, answer.hypothesis
        else:
            witness = answer.witness_rows
            assert not fits(table, spec, witness)
            assert all(fits(table, spec, set(witness) - {row}) for row in witness), (table, witness)


@pytest.mark.parametrize("spec", SPECS)
def test_order_and_duplicates_never_change_a_verdict(spec):
    rng = random.Random(spec)
    for _ in range(TRIALS // 3):
        table = random_table(rng, spec, rows=(5, 14), columns=(2, 4))
        order = rng.sample(range(len(table.y)), len(table.y)) + rng.choices(range(len(table.y)), k=4)
        columns = rng.sample(range(len(table.rows[0])), len(table.rows[0]))
        other = Table([[table.rows[i][j] for j in columns] for i in order], [table.y[i] for i in order])
        verdicts = {
            consistency.check(t.rows, t.y, spec, seed=rng.randrange(9)).verdict for t in (table, other)
        }
        assert verdicts in ({"consistent"}, {"inconsistent"})


@pytest.mark.parametrize("spec", SPECS)
def test_repair_agrees_with_brute_force(spec, tmp_path):
    for table in tables(spec, "repair"):
        answer = consistency.repair(table.rows, table.y, spec, time_limit=20)
        best = fewest_errors(table, spec)
        assert (answer.lower, answer.upper, len(answer.drop_rows)) == (best, best, best), (
            table,
            answer.reason,
        )
        for i, row in enumerate(table.rows):
            assert i in answer.drop_rows or read_aloud(str(answer.hypothesis), row) == table.y[i]
        assert "OPTIMAL" in str(answer)
        for rule in () if spec.endswith(("columns", "parity")) else shorter_rules(answer.hypothesis.rule):
            assert (rule.accepts(answer.sample) != table.y).sum() > best, (table, answer.hypothesis)
        answer.certificate.save(tmp_path / "c.json")
        certificate = consistency.Certificate.load(tmp_path / "c.json")
        assert consistency.verify(certificate, table.rows, table.y).lower == best
        with pytest.raises(consistency.InvalidCertificate):
            raised = certificate.claim | {"lower": best + 1, "upper": None}
            consistency.verify(replace(certificate, claim=raised), table.rows, table.y)


@pytest.mark.parametrize("family", FAMILIES)
def test_minimize_agrees_with_brute_force(family):
    for table in [*tables(family, "one"), *tables(family, "two")]:
        answer = consistency.minimize(table.rows, table.y, family)
        best = next((k for k in range(9) if fits(table, f"{k}-{family}")), None)
        assert (answer.lower, answer.upper, answer.optimal) == (best, best, best is not None), table
        assert answer.verdict == ("inconsistent" if best is None else "consistent")
        assert consistency.verify(answer.certificate, table.rows, table.y).upper == best
        if best is not None:
            assert [read_aloud(str(answer.hypothesis), row) for row in table.rows] == table.y
            with pytest.raises(consistency.InvalidCertificate):
                raised = answer.certificate.claim | {"lower": best + 1, "upper": best + 1}
                consistency.verify(replace(answer.certificate, claim=raised), table.rows, table.y)
