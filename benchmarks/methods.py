"""Every method, under the question that it answers."""

from dataclasses import replace
from functools import partial

from . import product
from .baselines import boolean, linear, peers, rules, trees
from .suite import Method

GRACE = 3.0  # A method that stops itself at the limit has this many seconds to hand in its bounds.
_SAT = ("pysat.solvers",)
_SOLVERS = ("highspy", "flint", "pysolvers", "numpy.random", "numpy.ma")
_any_terms = partial(boolean.bits, "term-dnf", sized=False)

CHECK, MINIMIZE, SEPARATION = (
    Method("consistency", run, _SOLVERS, product.loaded, grace=GRACE)
    for run in (product.check, product.minimize, product.separation)
)
SPARSE_CHECK, SPARSE_SEPARATION = (
    replace(method, imports=(*_SOLVERS, "scipy.linalg", "scipy.sparse")) for method in (CHECK, SEPARATION)
)
REPAIR = Method("consistency", product.repair, _SOLVERS, product.with_kernels, grace=GRACE)
AUDIT = Method(
    "consistency", product.audit, (*_SOLVERS, "sklearn.ensemble"), product.with_all_kernels, grace=GRACE
)
PLANTED_AUDIT = replace(AUDIT, run=product.planted_audit)
PROPER = replace(CHECK, name="proper")
IMPROPER = Method(
    "improper", product.improper, ("consistency.learning.elimination",), product.loaded, own_question=True
)
COMMAND = Method("consistency", product.whole_command, grace=GRACE)
GRAPH_SAT = Method("graph-sat", boolean.color_graph, _SAT, referee=True)

_baseline = partial(Method, baseline=True)
SCIPY_LP = _baseline("scipy-lp", linear.scipy_lp, ("scipy.optimize",), linear.points)
SPARSE_LP = _baseline("sparse-lp", linear.sparse_lp, ("scipy.optimize",), linear.signed_rows)
SEPARATING_LP = replace(SPARSE_LP, run=linear.separating_lp)
PULP_LP = _baseline("pulp-lp", linear.pulp_lp, ("pulp",), linear.points)
PLAIN_CNF = _baseline("plain-cnf", boolean.plain_cnf, _SAT, partial(boolean.bits, "term-dnf"))
NUMPY_LOOP = _baseline("numpy-loop", boolean.column_loop, (), partial(boolean.bits, "cnf"))
RISING_CNF = _baseline("plain-cnf", boolean.rising_cnf, _SAT, _any_terms)
_MINDS = ("minds.data", "minds.satr", "minds.twostage")
MINDS = tuple(
    _baseline(f"minds-{mode}", partial(peers.minds, mode), _MINDS, peers.minds_file, family="minds")
    for mode in ("2stage", "satr")
)
ESPRESSO = _baseline("espresso", peers.espresso, ("pyeda.boolalg.minimization",), _any_terms)
BIG_M = _baseline("big-m", linear.big_m, ("scipy.optimize",), linear.points, grace=GRACE)
LOGISTIC = _baseline("logistic", linear.logistic_regression, ("sklearn.linear_model",), linear.points)
CP_SAT = _baseline("cp-sat", rules.cp_sat, ("ortools.sat.python.cp_model",), rules.literals, grace=GRACE)
RC2 = _baseline("rc2", rules.rc2, ("pysat.examples.rc2",), rules.wcnf)
TREE = Method("tree", trees.tree, ("sklearn.model_selection", "sklearn.tree"), own_question=True)
BOOSTED = Method("boosted", trees.boosted, ("sklearn.ensemble", "sklearn.model_selection"), own_question=True)
PLANTED_BOOSTED = replace(BOOSTED, run=trees.boosted_suspects)
FIRTHMODELS = _baseline("firthmodels", peers.firthmodels, ("firthmodels",), linear.points)
PANDAS_READ = _baseline("pandas-read", peers.pandas_read, ("pandas",))
PANDAS_SCRIPT = _baseline("pandas-script", peers.pandas_script, ("pandas",))

QUESTIONS = {
    "check": (CHECK, IMPROPER, SCIPY_LP, SPARSE_LP, PULP_LP, PLAIN_CNF, NUMPY_LOOP, GRAPH_SAT),
    "minimize": (MINIMIZE, RISING_CNF, *MINDS, ESPRESSO),
    "repair": (REPAIR, BIG_M, LOGISTIC, CP_SAT, RC2),
    "separation": (SEPARATION, FIRTHMODELS, SEPARATING_LP),
}
