"""The steps of the verifier's branch and bound on the tests of a form.

A node stands for the rules whose tests lie within its ranges. For each test it has a bitset: the positives
that some test in the range accepts, and the negatives that all of them do. Two children split one range
between them, so every rule of the form stays in some node until a bound rules it out.
"""

import numpy as np

from consistency.core.arrays import Array
from consistency.core.compiled import helper, kernel, popcount
from consistency.core.lanes import load, no_rows, store, weigh
from consistency.core.scales import COSTS, FIRST_STEP, IS_SET, NO_SET, PRESENT, SIZE
from consistency.core.steps import step_line
from consistency.core.words import LANES

_SET_WEIGHT = 0.6


@helper
def _certain_errors(
    stack: Array, node: int, ends: Array, steps: Array, words: Array, middle: int, errors: Array
) -> None:
    """Add to row k the positives that every rule of the node loses, and the negatives that it takes.

    Row s gets the further positives that are lost if test s is strict at its step, and the further negatives
    that are taken if it is not. Lemma: no row counts twice, so every rule errs by the smaller of the two for
    each test.
    """
    k = ends[-1]
    for w in range(0, words.shape[1], LANES):
        once, twice, costs = no_rows(), no_rows(), load(words, COSTS, w)
        for t in range(len(ends) - 1):
            term, all_but_one = load(words, PRESENT, w), load(words, PRESENT, w)
            for s in range(ends[t], ends[t + 1]):
                all_but_one = all_but_one & load(stack, node + s, w) | term
                term &= load(stack, node + s, w)
            store(steps, k + t, w, term if w < middle else all_but_one)
            twice |= once & term
            once |= term
        if w < middle:
            errors[k, 0] += weigh(load(words, PRESENT, w) & ~once, costs)
            for t in range(len(ends) - 1):
                only = load(steps, k + t, w) & ~twice
                for s in range(ends[t], ends[t + 1]):
                    errors[s, 0] += weigh(only & ~load(steps, s, w), costs)
                    only &= load(steps, s, w)
        else:
            errors[k, 1] += weigh(once, costs)
            for t in range(len(ends) - 1):
                for s in range(ends[t], ends[t + 1]):
                    new = load(steps, k + t, w) & ~load(stack, node + s, w) & load(steps, s, w) & ~once
                    errors[s, 1] += weigh(new, costs)
                    once |= new


@helper
def _errors_by_level(
    stack: Array, node: int, ends: Array, on_main: int, words: Array, starts: Array, wrong: Array
) -> int:
    """The certain errors with any set of the main scale in each term that has a bit in `on_main`.

    Lemma: the levels share no row, so each can choose for itself which of those terms leave it out.
    """
    choices = 0
    for left_out in range(on_main + 1):
        if not left_out & ~on_main:
            for w in range(0, words.shape[1], LANES):
                accepted = no_rows()
                for t in range(len(ends) - 1):
                    term = no_rows() if left_out >> t & 1 else load(words, PRESENT, w)
                    for s in range(ends[t], ends[t + 1]):
                        term &= load(stack, node + s, w)
                    accepted |= term
                store(
                    wrong, choices, w, load(words, PRESENT, w) & ~accepted if w < starts[1, 0] else accepted
                )
            choices += 1
    total = 0
    for level in range(starts.shape[1] - 1):
        least = np.iinfo(np.int64).max
        for choice in range(choices):
            errors = 0
            for label in range(2):
                for w in range(np.uint64(starts[label, level]), np.uint64(starts[label, level + 1])):
                    errors += popcount(wrong[choice, w]) * np.int64(words[COSTS, w])
            least = min(least, errors)
        total += least
    return total


@kernel(
    "b1(i4[:,::1], i8[::1], i8[::1], b1[::1], i8, i8, i8[:,::1], f8[::1], i4[:,::1], u8[:,::1], i8[:,::1], "
    "i8, u8[:,::1], i8[::1], i8[::1], u8[:,::1], i8[:,::1])"
)
def advance(
    forms: Array,
    ends: Array,
    caps: Array,
    kept: Array,
    stride: int,
    nodes: int,
    scales: Array,
    shares: Array,
    levels: Array,
    words: Array,
    starts: Array,
    main: int,
    cache: Array,
    cached: Array,
    place: Array,
    stack: Array,
    ranges: Array,
) -> bool:
    """Take some nodes of every `stride`-th form.

    Return True if a rule below the caps now lies just above the stack.

    The caps are on the lost positives, the taken negatives, and their sum. If the fourth is not 0, then a
    form is `kept` in place of that, and also once it has taken so many nodes.
    """
    k, size, middle = forms.shape[1], words.shape[1], starts[1, 0]
    steps, errors = np.empty((2 * k, size), np.uint64), np.empty((k + 1, 2), np.int64)
    wrong = np.empty((0 if main == NO_SET else 1 << len(ends) - 1, size), np.uint64)
    for _ in range(nodes):
        if place[1] == 0:  # The next form starts with every range whole.
            place[0], place[1], place[2] = place[0] + stride, 1, 0
            if place[0] >= len(forms):
                return False
            for s in range(k):
                scale = forms[place[0], s]
                ranges[s, 0] = 0
                ranges[s, 1] = 0 if scale == main else scales[scale, SIZE] - 1 + scales[scale, IS_SET]
                if scales[scale, IS_SET]:
                    for w in range(0, size, LANES):
                        store(
                            stack, s, w, load(words, PRESENT, w) if w < middle or scale == main else no_rows()
                        )
                for half in range(0 if scales[scale, IS_SET] else 2):
                    line = step_line(scale, half * scales[scale, SIZE], scales, levels, middle, cache, cached)
                    for w in range(half * middle, size if half else middle, LANES):
                        store(stack, s, w, load(cache, line, w))
        place[1], place[2] = place[1] - 1, place[2] + 1
        form, node = forms[place[0]], place[1] * k

        for s in range(k + 1):
            errors[s, 0] = errors[s, 1] = 0
        if main == NO_SET:
            for s in range(k):
                low, high, line = ranges[node + s, 0], ranges[node + s, 1], 0
                if low < high:
                    step = low if scales[form[s], IS_SET] else (low + high + 1) // 2
                    line = step_line(form[s], step, scales, levels, middle, cache, cached)
                # A settled test's step is its own bitset, which changes nothing.
                for w in range(0, size, LANES):
                    store(steps, s, w, load(cache, line, w) if low < high else load(stack, node + s, w))
            _certain_errors(stack, node, ends, steps, words, middle, errors)
            bound = errors[k, 0] + errors[k, 1]
            for s in range(k):
                bound += min(errors[s, 0], errors[s, 1])
        else:
            on_main = 0
            for t in range(len(ends) - 1):
                for s in range(ends[t], ends[t + 1]):
                    on_main |= (form[s] == main) << t
            bound = _errors_by_level(stack, node, ends, on_main, words, starts, wrong)
        if errors[k, 0] >= caps[0] or errors[k, 1] >= caps[1] or bound >= caps[2]:
            continue

        # Any split is sound. This one has many undecided rows, and raises the bound well on both sides.
        split, best = -1, -1.0
        for s in range(k):
            low, high, first = ranges[node + s, 0], ranges[node + s, 1], scales[form[s], FIRST_STEP]
            undecided = (shares[first + low] - shares[first + high]) * min(caps[0], caps[2]) / 5
            undecided *= _SET_WEIGHT if scales[form[s], IS_SET] else 1
            score = (errors[s, 0] + undecided) * (errors[s, 1] + undecided)
            if low < high and score > best:
                split, best = s, score
        if caps[3] and (split < 0 or place[2] >= caps[3]):
            kept[place[0]], place[1] = True, 0
            continue
        if split < 0:
            return True

        low, high, is_set = ranges[node + split, 0], ranges[node + split, 1], scales[form[split], IS_SET]
        step = low if is_set else (low + high + 1) // 2
        line = step_line(form[split], step, scales, levels, middle, cache, cached)
        # The bound of a child has its own side of this step in place of the smaller one.
        rest = bound - min(errors[split, 0], errors[split, 1])
        has_strict, has_loose = rest + errors[split, 0] < caps[2], rest + errors[split, 1] < caps[2]
        strict, loose = node, node + k * has_strict
        for s in range(k if has_strict and has_loose else 0):
            ranges[loose + s, 0], ranges[loose + s, 1] = ranges[node + s, 0], ranges[node + s, 1]
            for w in range(0, size, LANES):
                store(stack, loose + s, w, load(stack, node + s, w))
        if has_strict:
            ranges[strict + split, 0] = step + is_set
            for w in range(0, middle, LANES):
                store(stack, strict + split, w, load(stack, strict + split, w) & load(cache, line, w))
        if has_loose:
            ranges[loose + split, 0], ranges[loose + split, 1] = (
                (step + 1, high) if is_set else (low, step - 1)
            )
            for w in range(middle, size, LANES):
                store(stack, loose + split, w, load(stack, loose + split, w) | load(cache, line, w))
        place[1] += has_strict + has_loose
    return False
