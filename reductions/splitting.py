"""Set splitting as consistency for 2-term DNF."""

from collections.abc import Iterable, Set
from typing import TypeVar

from consistency.answers import Hypothesis
from consistency.core.errors import InputError, listing
from reductions.hypergraph import Edge, Reduction, Vertex, Wording, check_size

T = TypeVar("T")


class SetSplitting(Reduction):
    """Set splitting and its sample. `vertices` are the elements, and `edges` the distinct sets."""

    wording = Wording(
        key="split",
        claim="Some 2-term-dnf fits the sample if and only if the elements can be put on two sides so that "
        "every set meets both.",
        decoding="Each element takes the side of the first term that accepts its row:",
        yes="Every set can be split.",
        no="The sets cannot all be split.",
        color="side",
        vertex="element",
        vertices="elements",
        edge="set",
    )

    def encode(self, solution: Iterable[Iterable[Vertex]]) -> Hypothesis:
        """The DNF of two sides that split every set. A side's term is the AND of x_i over the other side.

        Parameters
        ----------
        solution : pair of iterables
            The elements on each side.

        Returns
        -------
        Hypothesis
            A 2-term DNF that fits the sample.

        Raises
        ------
        InputError
            If the two sides are no partition of the elements, or a set lies on one side.

        Examples
        --------
        >>> print(set_splitting([{1, 2}]).encode([{1}, {2}]))
           x_2 = 1
        OR x_1 = 1
        """
        sides = [self._positions(side) for side in solution]
        if len(sides) != 2 or len(sides[0] ^ sides[1]) < len(self.vertices):
            raise InputError("A splitting has two sides. Put each element on exactly one of them.")
        if edge := self._in_one_color([i in sides[0] for i in range(len(self.vertices))]):
            raise InputError(f"The set of {listing(self.named(edge))} lies on one side. Split every set.")
        return self._dnf(sides)

    def decode(self, hypothesis: Hypothesis | str | None) -> tuple[set[Vertex], set[Vertex]]:
        """The two sides of a 2-term DNF that fits: the elements that its first term accepts, and the rest.

        Parameters
        ----------
        hypothesis : Hypothesis
            A 2-term DNF that fits the sample.

        Returns
        -------
        pair of sets
            The elements on each side.

        Raises
        ------
        InputError
            If the hypothesis is no DNF over the sample's columns, or gives no such two sides.

        Examples
        --------
        >>> reduction = set_splitting([{1, 2, 3}, {3, 4}])
        >>> reduction.decode(reduction.encode([{1, 4}, {2, 3}]))
        ({1, 4}, {2, 3})
        """
        colors = self.colors(hypothesis)
        if max(colors) > 1:
            raise InputError("This DNF uses more than two terms. Give the hypothesis found for 2-term-dnf.")
        first = {vertex for vertex, color in zip(self.vertices, colors, strict=True) if color == 0}
        return first, set(self.vertices) - first

    def witness(self, rows: Iterable[int] | None) -> list[set[Vertex]]:
        """The sets behind a "no". On their own they already cannot be split.

        Parameters
        ----------
        rows : iterable of int
            An inconsistent answer's `witness_rows`.

        Returns
        -------
        list of set
            Some of the problem's sets.

        Raises
        ------
        InputError
            If `rows` is None, or holds something that is no row of the sample.

        Examples
        --------
        >>> from consistency import check
        >>> reduction = set_splitting([{1, 2}, {2, 3}, {1, 3}, {3, 4}])
        >>> reduction.witness(check(reduction.sample, "2-term-dnf").witness_rows)
        [{1, 2}, {2, 3}, {1, 3}]
        """
        return [set(self.named(edge)) for edge in self.part(rows)[1]]


def set_splitting(sets: Iterable[Iterable[Vertex]]) -> SetSplitting:
    """Make a sample that a 2-term DNF fits if and only if two sides of the elements each meet every set.

    Parameters
    ----------
    sets : iterable of iterables
        The sets, of names or numbers. One that is listed twice counts once.

    Returns
    -------
    SetSplitting
        Its `sample` is for `check` with its `concept_class`, and `decode` maps the rule back.

    Raises
    ------
    InputError
        If there is no set, one is empty or no collection of names, or the sample would be too large.

    Examples
    --------
    >>> set_splitting([{1, 2, 3}, {3, 4}]).sample
    <Sample: 6 rows, 4 columns, 4 positive>
    """
    position: dict[Vertex, int] = {}
    edges: dict[Edge, None] = {}
    for members in _items(sets):
        edge = set()
        for element in _items(members):
            try:
                edge.add(position.setdefault(element, len(position)))
            except TypeError:
                kind = type(element).__name__
                raise InputError(f"An element is a name or a number, not a {kind}.") from None
            check_size(len(position), len(edges))
        if not edge:
            # Its row would be all 1s, which a negated literal can reject: the reduction would not hold.
            raise InputError("A set is empty, so nothing splits it. Leave it out.")
        edges[tuple(sorted(edge))] = None
    return SetSplitting(tuple(position), tuple(edges), "2-term-dnf")


def _items(collection: Iterable[T]) -> Iterable[T]:
    if isinstance(collection, str | bytes) or not isinstance(collection, Iterable):
        raise InputError("Give a list of sets, such as [{1, 2, 3}, {3, 4}]. `read_sets` reads a file.")
    if isinstance(collection, Set):
        # Hash order changes from run to run, and the sample's digest must not.
        return sorted(collection, key=_order)
    return collection


def _order(item: object) -> tuple[int, str]:
    text = repr(sorted(map(_order, item)) if isinstance(item, Set) else item)
    return len(text), text
