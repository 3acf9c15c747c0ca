import random
from contextlib import closing
from itertools import product

import numpy as np
import pytest
from oracles import finish

from consistency import InvalidCertificate
from consistency.core.budget import Budget
from consistency.core.evidence import Proof
from consistency.solvers.sat import Sat
from consistency.verifier.lrat import check_proof


def stream(lists):
    return np.array([item for items in lists for item in (*items, 0)], np.int32)


def accepted(clauses, lemmas, hints):
    try:
        check_proof(stream(clauses), Proof(stream(lemmas), stream(hints)), Budget())
    except InvalidCertificate:
        return False
    return True


def random_clauses(rng, variables, count, width):
    return [
        [v * rng.choice((1, -1)) for v in rng.sample(range(1, variables + 1), width)] for _ in range(count)
    ]


SQUARE = [[1, 2], [1, -2], [-1, 2], [-1, -2]]


def test_a_small_proof():
    assert accepted(SQUARE, [[1], []], [[1, 2], [5, 3, 4]])


@pytest.mark.parametrize(
    ("clauses", "lemmas", "hints"),
    [
        (SQUARE, [[1]], [[1, 2]]),  # no empty clause
        (SQUARE, [[]], [[1, 2, 3, 4]]),  # not units
        (SQUARE, [[]], [[5]]),  # cites itself
        (SQUARE, [[], []], [[6], [5]]),  # a circle
        (SQUARE, [[]], [[]]),
        (SQUARE, [[1], []], [[1, -2], [5, 3, 4]]),
        (SQUARE, [[9], []], [[1, 2], [5, 3, 4]]),
        ([[1, -1], [-1]], [[]], [[1, 2]]),  # a tautology is no unit
        ([[-1], [2]], [[1, -1], []], [[1], [3, 1]]),
        ([[1], [1]], [[]], [[1, 2]]),  # a true literal is no conflict
        ([], [[]], [[]]),
    ],
)
def test_false_proofs(clauses, lemmas, hints):
    assert not accepted(clauses, lemmas, hints)


def test_no_random_proof_refutes_a_satisfiable_formula():
    rng, valid = random.Random(0), 0
    for _ in range(4000):
        clauses = [rng.choices([1, -1, 2, -2], k=rng.randint(1, 2)) for _ in range(rng.randint(1, 4))]
        lemmas = [rng.choices([1, -1, 2, -2], k=rng.randint(0, 2)) for _ in range(rng.randint(0, 1))] + [[]]
        hints = [rng.choices(range(1, len(clauses) + i + 2), k=rng.randint(1, 3)) for i in range(len(lemmas))]
        if accepted(clauses, lemmas, hints):
            valid += 1
            assert not any(all(set(c) & set(model) for c in clauses) for model in product((1, -1), (2, -2)))
    assert valid > 20


@pytest.mark.parametrize("variables", [30, 170])
def test_incremental_proofs_hold_and_damage_is_noticed(variables):
    rng, clauses = random.Random(variables), []
    with closing(Sat(Budget())) as sat:
        while not clauses or finish(sat.solve()) is not None:
            clauses += (more := random_clauses(rng, variables, 25, 3))
            sat.add(stream(more))
        proof = finish(sat.proof())
    check_proof(stream(clauses), proof, Budget())
    # With one literal made true in every clause, the formula is satisfiable and no proof may pass.
    satisfiable = [[abs(clause[0]), *clause[1:]] for clause in clauses]
    with pytest.raises(InvalidCertificate):
        check_proof(stream(satisfiable), proof, Budget())
