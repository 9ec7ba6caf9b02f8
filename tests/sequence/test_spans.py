import numpy as np
import pytest

from pvgenome.sequence import covered, outside, painted, runs_of, union, within

PLACES = np.arange(1000)


def mask(spans):
    return ((spans[:, :1] <= PLACES) & (spans[:, 1:] > PLACES)).any(0)


@pytest.mark.parametrize("count", [0, 1, 5, 40])
def test_spans_behave_as_masks_do(count):
    rng = np.random.default_rng(count)
    spans, others = (rng.integers([0, 1], [900, longest], (n, 2)).cumsum(1) for n, longest in ((count, 30), (50, 99)))
    joined, masks = union(spans), [mask(other[None]) for other in others]
    assert within(joined, PLACES).tolist() == painted(joined, len(PLACES)).tolist() == mask(spans).tolist()
    assert runs_of(mask(spans)).tolist() == joined.tolist()
    assert covered(joined, others).tolist() == [(own & mask(spans)).sum() for own in masks]
    owners, parts = outside(joined, others)
    assert [parts[owners == n].tolist() for n in range(50)] == [runs_of(own & ~mask(spans)).tolist() for own in masks]
