"""A tree of clusters of members, with a weight on every edge."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._inputs.parameters import in_order
from .._summaries.base import Floats


@dataclass(frozen=True, repr=False)
class Hierarchy:
    """Level 0 is the members, level 1 their clusters, and level `depth` the single root.

    Print it to see the tree.
    """

    parents: tuple[NDArray[np.int64], ...]
    """For each level below the root, each node's parent."""
    shares: tuple[Floats, ...]
    """For each level below the root, each node's weight within its parent."""
    members: tuple[str, ...]

    @property
    def depth(self) -> int:
        """The level of the root."""
        return len(self.parents)

    def weights(self, level: int | None = None) -> Floats:
        """The members' weights in each node of a level, (nodes, L); by default in the root."""
        level = self.depth if level is None else self._checked(level, 0)
        nodes, weights = np.arange(len(self.members)), np.ones(len(self.members))
        for parents, shares in zip(self.parents[:level], self.shares, strict=False):
            nodes, weights = parents[nodes], weights * shares[nodes]
        return np.where(nodes == np.arange(nodes.max() + 1)[:, None], weights, 0)

    def children(self, level: int, node: int) -> NDArray[np.intp]:
        """The nodes, one level down, that a node combines."""
        children = np.flatnonzero(self.parents[self._checked(level, 1) - 1] == node)
        if not children.size:
            raise ValueError(f"Level {level} has no node {node}.")
        return children

    def with_weights(self, level: int, node: int, weights: ArrayLike) -> "Hierarchy":
        """A copy in which one node weighs its children as given, rescaled to sum to 1."""
        children = self.children(level, node)
        titles = [self.members[at] for at in children] if level == 1 else children.tolist()
        ordered = in_order(weights, titles, level == 1, "weights must name the node's children")
        given = np.asarray(ordered, np.float64)
        if given.shape != children.shape or given.min() < 0 or not 0 < given.sum() < np.inf:
            raise ValueError(
                f"This node needs {len(children)} weights, non-negative and not all 0."
            )
        shares = [part.copy() for part in self.shares]
        shares[level - 1][children] = given / given.sum()
        return replace(self, shares=tuple(shares))

    def _checked(self, level: int, lowest: int) -> int:
        if not lowest <= level <= self.depth:
            raise ValueError(f"level must be from {lowest} to {self.depth}, not {level}.")
        return level

    def _lines(self, level: int, node: int) -> Iterator[str]:
        for child in self.children(level, node).tolist():
            name = self.members[child] if level == 1 else f"level {level - 1}, cluster {child}"
            yield f"{'    ' * (self.depth - level + 1)}{self.shares[level - 1][child]:.3f}  {name}"
            if level > 1:
                yield from self._lines(level - 1, child)

    def __repr__(self) -> str:
        return "\n".join([f"level {self.depth}, root", *self._lines(self.depth, 0)])
