"""Finds the contigs that are organelle genomes. Assemblies hold them many times over, and they are no repeats."""

from dataclasses import dataclass

import numpy as np

from pvgenome.genome._assembly import Assembly
from pvgenome.genome._classification import Classifier
from pvgenome.genome._stages import Advance
from pvgenome.jit import Array
from pvgenome.labels import ORGANELLE
from pvgenome.prediction import score

_SHORTEST, _LONGEST = 4000, 1_500_000
_WINDOW, _BASES_PER_FIRST_WINDOW, _FIRST_WINDOWS, _WINDOWS = 1500, 10_000, 6, 24
_LEAST_FRACTION, _LEAD = 0.25, 3  # of a contig's windows, and over those of elements. Plant mitochondria hold some
_CONTIGS_AT_ONCE = 500


@dataclass(frozen=True)
class Organelles:
    """``contigs`` has their numbers."""

    contigs: Array


def find_organelles(assembly: Assembly, classifier: Classifier, advance: Advance) -> Organelles:
    """The model reads a few windows of each contig, and more if one of those is an organelle's."""
    contigs, found = assembly.contigs, [np.zeros(0, np.int64)]
    candidates = contigs[contigs.length.between(_SHORTEST, _LONGEST) & (ORGANELLE in classifier.scheme.classes)]
    for first in range(0, len(candidates), _CONTIGS_AT_ONCE):
        own = candidates[first : first + _CONTIGS_AT_ONCE]
        spans = own[["start", "length"]].to_numpy()
        counts = (spans[:, 1] // _BASES_PER_FIRST_WINDOW).clip(1, _FIRST_WINDOWS)
        likely = np.flatnonzero(_fractions(assembly, classifier, spans, counts)[0])
        counts = (spans[likely, 1] // _WINDOW).clip(max=_WINDOWS)
        organelle, elements = _fractions(assembly, classifier, spans[likely], counts)
        found.append(own.index.to_numpy()[likely[organelle >= np.maximum(_LEAST_FRACTION, _LEAD * elements)]])
        advance(int(own.length.sum()))
    return Organelles(np.concatenate(found))


def _fractions(assembly: Assembly, classifier: Classifier, spans: Array, counts: Array) -> tuple[Array, Array]:
    """Of so many evenly spaced windows in each span, the fractions that are called organelle and element."""
    windows, scheme = [], classifier.scheme
    for (start, length), count in zip(spans.tolist(), counts.tolist(), strict=True):
        middles = (np.arange(count) + 0.5) * length / count
        windows += [assembly.bases(start + int(middle) - _WINDOW // 2, _WINDOW) for middle in middles]
    labels, owners = (
        scheme.calls(score(classifier.network, windows).known()).labels,
        np.arange(len(spans)).repeat(counts),
    )
    organelle, elements = labels == ORGANELLE, list(map(scheme.is_element, labels))
    return np.bincount(owners, organelle, len(spans)) / counts, np.bincount(owners, elements, len(spans)) / counts
