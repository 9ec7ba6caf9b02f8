import numpy as np
import pytest
from samples import dna

from pvgenome.genome._rows import disjoint
from pvgenome.sequence import encode

pytestmark = pytest.mark.slow


def test_later_spans_cut_earlier_ones_and_gaps_cut_both():
    bases = encode("NN" + dna(120) + "N" * 46 + dna(24)).copy()
    gaps = (bases.reshape(-1, 32) == 4).all(1)
    pieces = disjoint(bases, gaps, np.array([0, 40]), np.array([192, 60]))
    assert pieces.tolist() == [[0, 2, 40], [1, 40, 60], [0, 60, 122], [0, 168, 192]]
