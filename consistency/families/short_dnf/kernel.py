"""Branch and bound on the thresholds and the sets of a form, which fixes the scale of each test.

For each test, a node holds the positives that it may still accept, and the negatives that it must. The errors
that follow from those are the node's bound. A test's next step either loses more positives or takes more
negatives, and the cheaper of the two is added to the bound for every test at once. The values of the main set
are not branched on: each takes whichever terms suit it best.
"""

import numpy as np

from consistency.core.arrays import Array
from consistency.core.compiled import helper, kernel, popcount
from consistency.core.lanes import load, no_rows, store, weigh
from consistency.core.scales import COSTS, FIRST_STEP, IS_SET, NO_SET, PRESENT, SIZE
from consistency.core.steps import step_line
from consistency.core.words import LANES

_LOW, _HIGH, _STEP, _LOST, _TAKEN = range(5)  # what a node knows of each test
_TEST, _OLD_LOW, _OLD_HIGH, _NEXT, _END = range(5)  # a frame of the stack
_STRICTER, _LOOSER, _DONE = range(3)  # a frame's children
_FORM, _DEPTH, _NODES, _LEAF_FORM = range(4)  # where the search stands; the depth is −1 between forms
_MOST_LOST, _MOST_TAKEN, _MOST_ERRORS, _MOST_NODES = range(4)
# In the choice of a test to branch on: the weights of its undecided rows, of a set's, and of a lone child.
_RANGE_WEIGHT, _SET_WEIGHT, _FORCED_WEIGHT = 0.2, 0.6, 10.0
_PADDING = 16


@helper
def _lose(k: int, ends: Array, tests: Array, masks: Array, steps: Array, words: Array, middle: int) -> int:
    """Return the positives that no term can accept. Note for each test those that its step would add."""
    lost = 0
    for w in range(0, middle, LANES):
        once, twice, costs = no_rows(), no_rows(), load(words, COSTS, w)
        for t in range(len(ends) - 1):
            term = load(masks, ends[t], w)
            for s in range(ends[t] + 1, ends[t + 1]):
                term &= load(masks, s, w)
            store(masks, k + t, w, term)
            twice |= once & term
            once |= term
        lost += weigh(load(words, PRESENT, w) & ~once, costs)
        for t in range(len(ends) - 1):
            only = load(masks, k + t, w) & ~twice
            for s in range(ends[t], ends[t + 1]):
                if tests[s, _LOW] < tests[s, _HIGH]:
                    tests[s, _LOST] += weigh(only & ~load(steps, s, w), costs)
                    only &= load(steps, s, w)
    return lost


@helper
def _take(k: int, ends: Array, tests: Array, masks: Array, steps: Array, words: Array, middle: int) -> int:
    """Return the negatives that some term must accept. Note for each test those that its step would add."""
    taken = 0
    for w in range(middle, words.shape[1], LANES):
        once, costs = no_rows(), load(words, COSTS, w)
        for t in range(len(ends) - 1):
            term, all_but_one = load(masks, ends[t], w), ~no_rows()
            for s in range(ends[t] + 1, ends[t + 1]):
                all_but_one = all_but_one & load(masks, s, w) | term
                term &= load(masks, s, w)
            store(masks, k + t, w, all_but_one)
            once |= term
        taken += weigh(once, costs)
        for t in range(len(ends) - 1):
            for s in range(ends[t], ends[t + 1]):
                if tests[s, _LOW] < tests[s, _HIGH]:
                    new = load(masks, k + t, w) & ~once & ~load(masks, s, w) & load(steps, s, w)
                    tests[s, _TAKEN] += weigh(new, costs)
                    once |= new
    return taken


@helper
def _errors_by_level(
    ends: Array, bits: Array, masks: Array, words: Array, starts: Array, wrong: Array, limit: int
) -> int:
    """The least errors if each level of the main set chooses its terms, or at least `limit`.

    `bits[t]` stands for term t in a choice, and is 0 if that term has no test on the main set.
    """
    choices = 1
    for t in range(len(bits)):
        choices += bits[t]
    for w in range(0, words.shape[1], LANES):
        for choice in range(choices):
            accepted = no_rows()
            for t in range(len(bits)):
                if not bits[t] & ~choice:
                    term = load(masks, ends[t], w)
                    for s in range(ends[t] + 1, ends[t + 1]):
                        term &= load(masks, s, w)
                    accepted |= term
            store(wrong, choice, w, accepted if w >= starts[1, 0] else load(words, PRESENT, w) & ~accepted)
    total = 0
    for level in range(starts.shape[1] - 1):
        least = limit
        for choice in range(choices):
            errors = 0
            for label in range(2):
                for w in range(np.uint64(starts[label, level]), np.uint64(starts[label, level + 1])):
                    errors += popcount(wrong[choice, w]) * np.int64(words[COSTS, w])
            least = min(least, errors)
        total += least
        if total >= limit:
            break
    return total


@helper
def _descend(
    form: Array,
    scales: Array,
    depth: int,
    frames: Array,
    saved: Array,
    tests: Array,
    masks: Array,
    middle: int,
) -> int:
    """Go to the next child of the deepest frame that has one. Return the new depth, which is 0 at the end."""
    while depth > 0:
        top = depth - 1
        s, child = frames[top, _TEST], frames[top, _NEXT]
        low, high = frames[top, _OLD_LOW], frames[top, _OLD_HIGH]
        is_done = child >= frames[top, _END]
        frames[top, _NEXT] += 1
        for w in range(0, masks.shape[1], LANES):
            rows = load(saved, 2 * top, w)
            if not is_done and (w < middle) == (child == _STRICTER):
                step = load(saved, 2 * top + 1, w)
                rows = rows & step if w < middle else rows | step
            store(masks, s, w, rows)
        tests[s, _LOW], tests[s, _HIGH] = low, high
        if is_done:
            depth -= 1
            continue
        if scales[form[s], IS_SET]:
            tests[s, _LOW] = low + 1
        elif child == _STRICTER:
            tests[s, _LOW] = (low + high + 1) // 2
        else:
            tests[s, _HIGH] = (low + high + 1) // 2 - 1
        break
    return depth


@kernel(
    "b1(i4[:,::1], i8[::1], i8[::1], i8, i8[:,::1], f8[::1], i4[:,::1], u8[:,::1], i8[:,::1], i8, u8[:,::1], "
    "i8[::1], b1[::1], i8[::1], i8[:,::1], u8[:,::1], u8[:,::1], i8[:,::1], u8[:,::1], u8[:,::1])"
)
def advance(
    forms: Array,
    ends: Array,
    limits: Array,
    nodes: int,
    scales: Array,
    shares: Array,
    levels: Array,
    words: Array,
    starts: Array,
    main: int,
    cache: Array,
    cached: Array,
    survives: Array,
    place: Array,
    known: Array,
    masks: Array,
    steps: Array,
    frames: Array,
    saved: Array,
    leaf: Array,
) -> bool:
    """Search on for so many nodes. Return True at a rule within the limits, whose tests are then in `leaf`.

    Term t has the tests from `ends[t]`. The `limits` must not be reached by the lost positives, the taken
    negatives and their sum. If the fourth is not 0, the forms are only sifted: one `survives` at its first
    rule, or after that many nodes. The arguments from `survives` on are the search's state.
    """
    k, size, middle = forms.shape[1], words.shape[1], starts[1, 0]
    bits = np.zeros(len(ends) - 1, np.int64)
    wrong = np.empty((0 if main == NO_SET else 1 << len(bits), size), np.uint64)
    # Small arrays of two threads may share a cache line, so what changes at each node is kept elsewhere.
    tests, form = np.empty((k + _PADDING, 5), np.int64), np.empty(k + _PADDING, np.int32)
    tests[:k] = known
    has_leaf, at, depth, spent = False, place[_FORM], place[_DEPTH], place[_NODES]
    while at < len(forms) and nodes > 0 and not has_leaf:
        for s in range(k):
            form[s] = forms[at, s]
        if depth < 0:  # A new form starts with every range whole.
            depth = spent = 0
            for s in range(k):
                scale, is_set = form[s], scales[form[s], IS_SET]
                tests[s, _LOW], tests[s, _STEP] = 0, -1
                tests[s, _HIGH] = 0 if scale == main else scales[scale, SIZE] - 1 + is_set
                for w in range(0, size if is_set else 0, LANES):
                    store(masks, s, w, load(words, PRESENT, w) if w < middle or scale == main else no_rows())
                for half in range(0 if is_set else 2):
                    line = step_line(scale, half * scales[scale, SIZE], scales, levels, middle, cache, cached)
                    for w in range(half * middle, size if half else middle, LANES):
                        store(masks, s, w, load(cache, line, w))
        for s in range(k):
            low, high = tests[s, _LOW], tests[s, _HIGH]
            step = low if scales[form[s], IS_SET] else (low + high + 1) // 2
            tests[s, _LOST] = tests[s, _TAKEN] = 0
            if low < high and step != tests[s, _STEP]:
                line, tests[s, _STEP] = step_line(form[s], step, scales, levels, middle, cache, cached), step
                for w in range(0, size, LANES):
                    store(steps, s, w, load(cache, line, w))

        lost = taken = 0
        if main == NO_SET:
            lost = _lose(k, ends, tests, masks, steps, words, middle)
            taken = _take(k, ends, tests, masks, steps, words, middle)
            bound = lost + taken
            for s in range(k):
                bound += min(tests[s, _LOST], tests[s, _TAKEN])
        else:
            bit = 1
            for t in range(len(bits)):
                bits[t] = bit * (form[ends[t + 1] - 1] == main)  # A term's last scale is its largest set.
                bit += bits[t]
            bound = _errors_by_level(ends, bits, masks, words, starts, wrong, limits[_MOST_ERRORS])
        nodes -= 1
        spent += 1

        if bound < limits[_MOST_ERRORS] and lost < limits[_MOST_LOST] and taken < limits[_MOST_TAKEN]:
            best, best_score = -1, -1.0
            for s in range(k):
                if tests[s, _LOW] < tests[s, _HIGH]:
                    a, b, first = tests[s, _LOST], tests[s, _TAKEN], scales[form[s], FIRST_STEP]
                    undecided = shares[first + tests[s, _LOW]] - shares[first + tests[s, _HIGH]]
                    undecided *= _RANGE_WEIGHT * (_SET_WEIGHT if scales[form[s], IS_SET] else 1)
                    undecided *= min(limits[_MOST_ERRORS], limits[_MOST_LOST])
                    slack = limits[_MOST_ERRORS] - bound + min(a, b)
                    no_stricter = a >= slack or lost + a >= limits[_MOST_LOST]
                    no_looser = b >= slack or taken + b >= limits[_MOST_TAKEN]
                    score = (a + undecided) * (b + undecided)
                    score *= _FORCED_WEIGHT if no_stricter or no_looser else 1
                    if score > best_score:
                        best, best_score = s, score
                        frames[depth, _NEXT], frames[depth, _END] = _STRICTER + no_stricter, _DONE - no_looser
            if limits[_MOST_NODES] and (best < 0 or spent >= limits[_MOST_NODES]):
                survives[at], depth = True, 0
            elif best < 0:
                has_leaf, place[_LEAF_FORM] = True, at
                for s in range(k):
                    for w in range(0, size, LANES):
                        store(leaf, s, w, load(masks, s, w))
            else:
                frames[depth, _TEST] = best
                frames[depth, _OLD_LOW], frames[depth, _OLD_HIGH] = tests[best, _LOW], tests[best, _HIGH]
                for w in range(0, size, LANES):
                    store(saved, 2 * depth, w, load(masks, best, w))
                    store(saved, 2 * depth + 1, w, load(steps, best, w))
                depth += 1
        depth = _descend(form, scales, depth, frames, saved, tests, masks, middle)
        if depth == 0:
            at, depth = at + 1, -1
    place[_FORM], place[_DEPTH], place[_NODES] = at, depth, spent
    known[:] = tests[:k]
    return has_leaf
