"""The index of seeds, for DNA and for protein alike."""

from typing import NamedTuple

import numpy as np

from pvgenome.jit import Array, compiled, in_huge_pages


class SeedIndex(NamedTuple):
    """The entries of bucket b are those from ``offsets[b]`` up to ``offsets[b + 1]``.

    Attributes:
        offsets: (buckets + 1).
        windows: The letters around each seed, packed into 64 bits, so that most chance seeds are refused at once.
        places: Where each window ends.
    """

    offsets: Array
    windows: Array
    places: Array


def seed_index(windows: Array, buckets: Array, sizes: Array) -> SeedIndex:
    """Index the window at each place under its bucket, unless that is -1. Bucket b takes the first ``sizes[b]``."""
    offsets = np.append(0, sizes.cumsum()).astype(np.int32)
    return SeedIndex(offsets, *map(in_huge_pages, _sorted(windows, buckets, offsets)))


@compiled
def bucket_sizes(buckets: Array, count: int) -> Array:
    """How many places each of so many buckets has."""
    sizes = np.zeros(count, np.int32)
    for bucket in buckets:
        if bucket >= 0:
            sizes[bucket] += 1
    return sizes


@compiled
def _sorted(windows: Array, buckets: Array, offsets: Array) -> tuple[Array, Array]:
    """A counting sort."""
    free, sorted_windows, places = offsets[1:].copy(), np.empty(offsets[-1], np.uint64), np.empty(offsets[-1], np.int32)
    for place, bucket in enumerate(buckets):
        if bucket >= 0 and free[bucket] > offsets[bucket]:
            free[bucket] -= 1
            sorted_windows[free[bucket]], places[free[bucket]] = windows[place], place
    return sorted_windows, places
