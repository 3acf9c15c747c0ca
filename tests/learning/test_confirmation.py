import pytest

from consistency import Verdict, learning
from consistency.learning.training import LEARNERS, Trained


@pytest.mark.parametrize("lie", [Verdict.INCONSISTENT, Verdict.CONSISTENT])
def test_a_wrong_learner_costs_only_an_unknown(lie, monkeypatch):
    monkeypatch.setitem(LEARNERS, "elimination", lambda task: iter([Trained(lie)]))
    found = learning.learn("example:rectangle", "conjunction", learner="elimination")
    assert found.verdict == "unknown"
    assert "verifier rejected" in found.reason
