"""How far length and GC share alone get on a data set: the score that a network has to beat."""

import numpy as np
from numpy.typing import NDArray

from pvgenome.datasets._dataset import Dataset, Split
from pvgenome.inference._metrics import confusion_matrix, mcc

_LEAVES = (8, 32, 128, 512)
_ROWS_AT_ONCE = 4096


def length_gc_mcc(dataset: Dataset) -> dict[str, float]:
    """The MCC on each split of a decision tree that is fitted on ``train`` and sized on ``valid``."""
    from sklearn.tree import DecisionTreeClassifier

    labels = sorted({label for split in dataset.splits.values() for label in split.distinct_labels()})
    features = {name: _length_and_gc(split) for name, split in dataset.splits.items()}
    truth = {name: split.labels.set_categories(labels).codes.astype(np.int64) for name, split in dataset.splits.items()}

    def mcc_on(split: str, tree: DecisionTreeClassifier) -> float:
        rows = features[split]
        calls = np.concatenate([tree.predict(rows[i : i + _ROWS_AT_ONCE]) for i in range(0, len(rows), _ROWS_AT_ONCE)])
        return mcc(confusion_matrix(truth[split], calls, len(labels)))

    trees = (DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0) for leaves in _LEAVES)
    best = max((tree.fit(features["train"], truth["train"]) for tree in trees), key=lambda tree: mcc_on("valid", tree))
    return {split: mcc_on(split, best) for split in dataset.splits}


def _length_and_gc(split: Split) -> NDArray[np.float64]:
    bases = (np.bincount(row, minlength=4)[:4] for row in split.sequences)
    a, c, g, t = np.fromiter(bases, dtype=(np.int64, 4)).T
    return np.column_stack([split.sequences.lengths, (c + g) / np.maximum(a + c + g + t, 1)])
