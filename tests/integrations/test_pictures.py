"""Plots and reports."""

import re
import shlex
from html.parser import HTMLParser

import numpy as np
import pytest

import consistency
from consistency.answers import Answer
from consistency.cli.main import run
from consistency.render import plot
from consistency.render.plot_views import views
from consistency.render.report import save_report
from consistency.tables import as_sample

X = np.random.default_rng(0).normal(size=(40, 4)).round(2)
BITS = (X > 0).astype(int)
ODD = {"<script>": ["<b>", "$x^$", None, "青", "<b>"], "$a$ $\\frac$": [1.5, 2, 3, None, 9]}
ANSWERS = {
    "line": lambda: consistency.check(X[:, :2], X[:, 0] > X[:, 1] + 0.005, "halfspace"),
    "direction": lambda: consistency.check(X, X.sum(axis=1) > 0.005, "halfspace"),
    "box": lambda: consistency.check(X, (abs(X) < 1).all(axis=1), "box"),
    "one column": lambda: consistency.check(X[:, :1], abs(X[:, 0]) < 1, "conjunction"),
    "parity": lambda: consistency.check(BITS, BITS.sum(axis=1) % 2, "parity"),
    "list": lambda: consistency.check(BITS, BITS.sum(axis=1) > 2, "2-decision-list"),
    "clauses": lambda: consistency.minimize(BITS, BITS.sum(axis=1) > 2, "clause-cnf"),
    "odd text": lambda: consistency.check(ODD, [1, 0, 1, 0, 0], "2-term-dnf"),
    "dates": lambda: consistency.check({"d": ["2024-01-01", "2024-03-01", None]}, [0, 1, 0], "conjunction"),
    "extremes": lambda: consistency.check([[-1.7e308, 5e-324], [1.7e308, 0]], [0, 1], "box"),
    "one row": lambda: consistency.check([[None, 3]], [1], "conjunction"),
}
WITHOUT_A_RULE_THAT_FITS = {
    "witness": lambda: consistency.check("example:rectangle", "halfspace"),
    "survey": lambda: consistency.check([[2], [2]], [0, 1]),
    "repair": lambda: consistency.repair("example:xor", "halfspace"),
    "quasi-complete": lambda: consistency.separation([["a"], ["a"], ["b"]], [0, 1, 1]),
    "overlap": lambda: consistency.separation("example:xor"),
    "unknown": lambda: Answer(concept_class="box", sample=as_sample(ODD, [1, 0, 1, 0, 0])),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("kind", ANSWERS)
def test_rows_are_shaded_exactly_when_they_are_positive(kind):
    answer = ANSWERS[kind]()
    for view in views(answer.sample, answer.hypothesis.rule, np.zeros(0, int)):
        i, j = (np.searchsorted(axis.edges, axis.places) - 1 for axis in (view.y, view.x))
        shaded = view.region[i, j] > 0
        assert shaded[answer.sample.y].all() and (view.projected or not shaded[~answer.sample.y].any())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ANSWERS | WITHOUT_A_RULE_THAT_FITS)
def test_every_answer_has_a_self_contained_page_and_a_fragment(kind, tmp_path):
    answer = (ANSWERS | WITHOUT_A_RULE_THAT_FITS)[kind]()
    save_report(answer, tmp_path / "r.html")
    page, fragment = Page((tmp_path / "r.html").read_text(encoding="utf-8")), Page(answer._repr_html_())
    assert [link[:14] for link in page.links] == ["data:image/svg"] and not fragment.links
    assert not (page.tags | fragment.tags) & {"script", "b"}
    verdict = str(answer).split()[0]
    assert verdict in page.text and verdict in fragment.text
    assert ("<script>" in page.text) == (kind in ("odd text", "unknown"))


def test_dollar_signs_are_not_mathematics():
    svg = plot.picture(ANSWERS["odd text"]().findings(), "svg").decode()
    assert ">$a$ $\\frac$<" in svg and ">&lt;script&gt;<" in svg


def test_a_large_table_is_thinned_but_keeps_its_witness():
    cells = np.random.default_rng(0).normal(size=(100_000, 2))
    answer = consistency.check(cells, np.arange(len(cells)) % 40_000 == 0, "box")
    positive, negative, *_, rings = (
        len(c.get_offsets()) for c in plot.draw(answer.findings()).axes[0].collections
    )
    assert positive == 3 and negative < 2 * plot.MOST_POINTS and rings == len(answer.witness_rows)


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_the_flags_and_the_command_in_the_report(suffix, start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ["--plot", f"p.{suffix}", "--report", "r.html", "--certificate", "my answer.json"]
    assert run(["check", "example:xor", "--class", "2-term-dnf", *flags]) == 0
    text = Page((tmp_path / "r.html").read_text(encoding="utf-8")).text
    assert (tmp_path / f"p.{suffix}").read_bytes().startswith(start) and "each term accepts" in text
    assert run(shlex.split(re.search("consistency (verify .*)", text)[1])) == 0
