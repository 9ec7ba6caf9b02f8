"""Calls on a tree of labels: as deep as the probabilities allow."""

import numpy as np
from numpy.typing import NDArray

from pvgenome.labels._names import UNKNOWN_LABEL, lineage

TREE_THRESHOLD = 0.7


class Tree:
    """The classes and their ancestors. A node's probability is that of all classes at or below it."""

    def __init__(self, classes: list[str]) -> None:
        self._classes = np.array(classes, dtype=object)
        self._nodes = np.array(list(dict.fromkeys(node for name in classes for node in lineage(name))), dtype=object)
        self._depths = np.array([node.count("/") for node in self._nodes])
        self._below = np.array([np.isin(self._nodes, lineage(name)) for name in classes], dtype=np.float64)

    def calls(
        self, probabilities: NDArray[np.float64], threshold: float
    ) -> tuple[NDArray[np.object_], NDArray[np.float64]]:
        """A row's likeliest class if that reaches the threshold, else the deepest node that does, else Unknown.

        The probability is the label's, and for Unknown that of the likeliest top-level node.
        """
        labels, chances = self._classes[probabilities.argmax(1)], probabilities.max(1)
        unsure = chances < threshold
        nodes = probabilities[unsure] @ self._below
        best = (nodes + 2 * (nodes >= threshold) * (1 + self._depths)).argmax(1)
        chances[unsure] = nodes[np.arange(len(nodes)), best]
        labels[unsure] = np.where(chances[unsure] >= threshold, self._nodes[best], UNKNOWN_LABEL)
        return labels, chances
