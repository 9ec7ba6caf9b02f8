"""Linear discriminant analysis of many rows and classes, in one pass and bounded memory.

scikit-learn's holds all rows as a dense matrix, and forms a covariance matrix for each class.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy  # loads its subpackages on first use
from numpy.typing import NDArray

_SHRINKAGES = (0.3, 3.0, 30.0)  # times the mean variance


class Discriminant(NamedTuple):
    """A linear classifier: ``weights`` is (features, classes)."""

    weights: NDArray[np.float32]
    offsets: NDArray[np.float64]

    def predict(self, table: Any) -> NDArray[np.int64]:
        """The class of each row of a sparse table."""
        return np.asarray((table @ self.weights + self.offsets).argmax(1))


def discriminants(
    pieces: Iterable[tuple[Any, NDArray[np.int64]]], columns: NDArray[np.int64], classes: int
) -> Iterator[Discriminant]:
    """One for each shrinkage of the covariance, from pieces of a sparse table, each with its rows' classes.

    Only the table's ``columns`` are used.
    """
    products, sums = np.zeros((len(columns),) * 2), np.zeros((classes, len(columns)))
    counts, width = np.zeros(classes), 0
    for table, truth in pieces:
        x, width = table[:, columns].toarray(), table.shape[1]
        products += x.T @ x
        sums += scipy.sparse.csr_array((np.ones(len(x)), (truth, np.arange(len(x)))), (classes, len(x))) @ x
        counts += np.bincount(truth, minlength=classes)
    means = sums / counts.clip(min=1)[:, None]
    covariance = (products - sums.T @ means) / counts.sum()
    variance = max(covariance.diagonal().mean(), 1e-3 / len(columns))
    with np.errstate(divide="ignore"):
        priors = np.log(counts)
    for shrinkage in _SHRINKAGES:
        shrunk = (covariance + shrinkage * variance * np.eye(len(columns))) / (1 + shrinkage)
        solved, weights = scipy.linalg.cho_solve(scipy.linalg.cho_factor(shrunk), means.T), np.zeros((width, classes))
        weights[columns] = solved
        yield Discriminant(weights.astype(np.float32), priors - (solved * means.T).sum(0) / 2)
