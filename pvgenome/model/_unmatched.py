"""Makes a network with evidence less sure of a call that no match supports."""

import numpy as np
from numpy.typing import NDArray

from pvgenome.labels import LabelScheme
from pvgenome.model._familiarity import flattened

_CONSERVED = 5  # a further factor on the temperature


class Unmatched:
    """Such a call rests on composition, motifs and ends, which the network has learned for its own clades alone.

    RNAs and organelles are conserved, so one without a match is hardly ever called.
    """

    def __init__(self, scheme: LabelScheme, temperature: float) -> None:
        orders = list(dict.fromkeys(map(scheme.top_level, scheme.classes)))
        simulated = [scheme.classes[index] for index in scheme.decoy_classes()]
        variable = np.array([scheme.is_element(name) or name in simulated for name in orders])
        self._powers, self._membership = (
            1 / (temperature * np.where(variable, 1, _CONSERVED)),
            scheme.membership(orders),
        )
        self._nodes = np.array(list(map(scheme.nodes.index, orders)))
        self._is_call = ~np.isin(orders, list(scheme.reported_as_unknown))

    def tempered(self, probabilities: NDArray[np.float64], matches: NDArray[np.float32]) -> NDArray[np.float64]:
        """(records, classes), flatter in the rows whose likeliest order has no significant one of the ``matches``."""
        from pvgenome.features import strongest_support  # numba loads slowly

        likeliest = (probabilities @ self._membership.T).argmax(1)
        unmatched = (strongest_support(matches, self._nodes[likeliest]).kind == "") & self._is_call[likeliest]
        flatter = flattened(probabilities, self._powers[likeliest, None], self._membership.argmax(0))
        return np.where(unmatched[:, None], flatter, probabilities)
