"""Whatever is done to a certificate, it is rejected cleanly or it still says something true."""

import copy
import json
import os
import random
from dataclasses import replace

import label_oracles
import numpy as np
import oracles
import pytest
from oracles import SPECS, Table, graph_sample, random_table

import consistency
from consistency import Certificate, InvalidCertificate
from consistency.core.certificate import describe
from consistency.tables import as_sample

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TRIALS = int(os.environ.get("CONSISTENCY_TRIALS", "25"))
JUNK = [None, True, -1, 0, 1, 2, 10**30, 0.5, "", "0x0", "-0x1", "1e99999", "sat", [], [0], [[]], {}]


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from places(child)


def mutated(document, rng):
    document = copy.deepcopy(document)
    for _ in range(rng.randint(1, 2)):
        spots = list(places(document))
        holder, key = rng.choice(spots)
        other, other_key = rng.choice(spots)
        value, move = holder[key], rng.random()
        if move < 0.2 and holder is not document:
            del holder[key]
        elif move < 0.5 and isinstance(value, int):
            holder[key] = not value if isinstance(value, bool) else value + rng.choice([-1, 1])
        else:
            holder[key] = copy.deepcopy(other[other_key] if move < 0.75 else rng.choice(JUNK))
    return document


def accepted(certificate, sample):
    try:
        return consistency.verify(certificate, sample)
    except InvalidCertificate:
        return None


def assert_true(claim, table, oracle=oracles):
    if claim is None:
        return
    if claim.question == "check":
        assert (claim.verdict == "consistent") == oracle.fits(table, claim.concept_class), (claim, table)
    else:
        best = oracle.fewest_errors(table, claim.concept_class)
        assert claim.lower <= best <= (best if claim.upper is None else claim.upper), (claim, table)


@pytest.mark.parametrize("spec", SPECS)
def test_evidence_moved_to_other_classes_labels_and_claims(spec):
    rng = random.Random(spec)
    for _ in range(max(1, TRIALS // 8)):
        table = random_table(rng, spec, rows=(4, 7))
        sample = as_sample(table.rows, table.y)
        for question in (consistency.check, consistency.repair):
            honest = question(sample, spec).certificate
            for other in rng.sample(SPECS, 8):
                assert_true(accepted(replace(honest, claim=honest.claim | {"class": other}), sample), table)
            for row in range(len(table.y)):
                changed = Table(table.rows, [label ^ (i == row) for i, label in enumerate(table.y)])
                relabelled = as_sample(changed.rows, changed.y)
                assert accepted(honest, relabelled) is None
                assert_true(accepted(replace(honest, data=describe(relabelled)), relabelled), changed)
            for _ in range(20):
                lie = {"verdict": rng.choice(["consistent", "inconsistent"])}
                if question is consistency.repair:
                    lie = {key: honest.claim[key] + rng.randint(-1, 1) for key in ("lower", "upper")}
                forged = Certificate(honest.claim | lie, honest.data, mutated(honest.evidence, rng))
                assert_true(accepted(forged, sample), table)


@pytest.mark.parametrize("spec", label_oracles.SPECS)
def test_evidence_about_all_labels(spec):
    rng = random.Random(spec)
    for _ in range(max(1, TRIALS // 8)):
        table = label_oracles.random_table(rng, spec, rows=(4, 6))
        sample = as_sample(table.rows, table.y, all_labels=True)
        for question in (consistency.check, consistency.repair):
            honest = question(sample, spec).certificate
            for other in label_oracles.SPECS[2:]:
                moved = replace(honest, claim=honest.claim | {"class": other})
                assert_true(accepted(moved, sample), table, label_oracles)
            assert accepted(replace(honest, claim=honest.claim | {"class": "2-term-dnf"}), sample) is None
            for _ in range(5):
                changed = Table(table.rows, rng.sample(table.y, len(table.y)))
                shuffled = as_sample(changed.rows, changed.y, all_labels=True)
                claim = accepted(replace(honest, data=describe(shuffled)), shuffled)
                assert_true(claim, changed, label_oracles)
            for _ in range(20):
                lie = {
                    "verdict": "consistent" if honest.claim.get("verdict") != "consistent" else "inconsistent"
                }
                if question is consistency.repair:
                    lie = rng.choice(
                        [
                            {"lower": honest.claim["upper"] + 1, "upper": None},
                            {"lower": 0, "upper": honest.claim["upper"] - 1},
                        ]
                    )
                forged = Certificate(honest.claim | lie, honest.data, mutated(honest.evidence, rng))
                assert accepted(forged, sample) is None


def test_a_multinomial_diagnosis_cannot_be_changed():
    sample = as_sample([[0, 1], [0, 1], [1, 1], [1, 1], [2, 1], [0, 1]], list("ababcb"), all_labels=True)
    honest, rng = consistency.separation(sample).certificate, random.Random(0)
    assert (honest.claim["separated_rows"], honest.claim["diverging"]) == ([4], [{}, {"c1": "+"}])
    lies = [{"separation": "complete"}, {"separation": "overlap"}, {"aliased": []}]
    lies += [{"separated_rows": rows} for rows in ([], [0], [2, 4])]
    lies += [{"diverging": signs} for signs in ([{}, {}], [{"c1": "+"}, {}], [{}, {"c1": "either"}], [{}])]
    for trial in range(30 * TRIALS):
        evidence = mutated(honest.evidence, rng) if trial >= len(lies) else honest.evidence
        assert (
            accepted(Certificate(honest.claim | lies[trial % len(lies)], honest.data, evidence), sample)
            is None
        )


def test_a_sat_proof_cannot_be_bent_to_a_colourable_graph():
    cycle = [(i, (i + 1) % 9) for i in range(9)]
    honest = consistency.check(*graph_sample(9, cycle), "2-term-dnf").certificate
    assert honest.evidence["refutation"]["kind"] == "sat"
    path = as_sample(*graph_sample(9, [*cycle[:-1], cycle[0]]))
    rng = random.Random(0)
    for trial in range(20 * TRIALS):
        evidence = mutated(honest.evidence, rng) if trial else honest.evidence
        assert accepted(Certificate(honest.claim, describe(path), evidence), path) is None


def test_a_separation_claim_cannot_be_changed():
    X = [[0, 0, 1, 5], [0, 0, 1, 5], [2, 2, 1, 5], [2, 2, 1, 5], [2, 1, 1, 4], [1, 0, 1, 6], [0, 1, 1, 5]]
    sample = as_sample(X, [0, 1, 0, 1, 1, 1, 0])
    honest, rng = consistency.separation(sample).certificate, random.Random(0)
    lies = [{"separation": "complete"}, {"separated_rows": [4, 5]}, {"aliased": []}, {"diverging": {}}]
    lies += [
        {"diverging": honest.claim["diverging"] | {name: sign}}
        for name in ("c1", "c4")
        for sign in ("+", "-", "either")
    ]
    for trial in range(30 * TRIALS):
        claim = honest.claim | lies[trial % len(lies)]
        evidence = mutated(honest.evidence, rng) if trial >= len(lies) else honest.evidence
        assert claim == honest.claim or accepted(Certificate(claim, honest.data, evidence), sample) is None


def test_other_data_is_rejected():
    X, y = np.array([[0.1, 1], [0.2, 0], [0.3, 1]]), [0, 1, 1]
    certificate = consistency.check(X, y, "halfspace").certificate
    for other_X, other_y in [
        (X + np.array([1e-16, 0]), y),
        (X[::-1], y[::-1]),
        (X[:, :1], y),
        (X, ["a", "b", "b"]),
        (X[:2], y[:2]),
    ]:
        with pytest.raises(InvalidCertificate):
            consistency.verify(certificate, other_X, other_y)


def test_damaged_files_are_rejected_cleanly(tmp_path):
    table = Table(
        *(part.astype(int).tolist() for part in graph_sample(5, [(i, (i + 1) % 5) for i in range(5)]))
    )
    path, rng = tmp_path / "c.json", random.Random(0)
    consistency.check(table.rows, table.y, "2-term-dnf").certificate.save(path)
    text, rejected = path.read_bytes(), 0
    for trial in range(24 * TRIALS):
        at = rng.randrange(len(text))
        spliced = text[:at] + rng.randbytes(rng.randint(0, 2)) + text[at + rng.randint(0, 9) :]
        path.write_bytes(json.dumps(mutated(json.loads(text), rng)).encode() if trial % 2 else spliced)
        try:
            claim = consistency.verify(path, table.rows, table.y)
        except InvalidCertificate:
            rejected += 1
        else:
            assert (claim.concept_class, claim.verdict) == ("2-term-dnf", "inconsistent")
    assert rejected > 12 * TRIALS
