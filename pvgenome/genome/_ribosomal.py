"""Finds the rDNA, which is no element, and which copy numbers do not show: an array's units are counted once."""

import numpy as np

from pvgenome._track_layout import GENOME_BIN_SIZE as BIN
from pvgenome.genome._classification import Classifier
from pvgenome.genome._evidence import Evidence
from pvgenome.genome._rows import new_rows
from pvgenome.jit import Array, as_table, compiled
from pvgenome.prediction import score
from pvgenome.sequence import Codes, union

_LABEL = "rRNA"
_LEAST_BITS, _DROP = 60, 20
_LONGEST_READ = 2000  # bases of a run, by the model
_GENE_FRACTION = 0.1  # of an array. Its spacers differ between species, so the model seldom knows them


def ribosomal_rows(evidence: Evidence, arrays: Array, bases: Codes, classifier: Classifier) -> Array:
    """The runs of rRNA's k-mers that the model confirms, and the whole of the tandem ``arrays`` that hold them."""
    scheme, spans = classifier.scheme, np.zeros((0, 2), np.int64)
    if _LABEL in scheme.classes:
        runs = BIN * _runs(evidence.label_bits[:, scheme.nodes.index(_LABEL)].copy())
        scores = score(classifier.network, [bases[start:end][:_LONGEST_READ] for start, end in runs.tolist()])
        genes = runs[scheme.calls(scores.known()).labels == _LABEL]
        arrays = np.r_[
            arrays[(arrays[:, 1] > 0) & (arrays[:, 0] < len(bases))].clip(0, len(bases)), evidence.satellites[:, :2]
        ]
        shared = np.minimum(arrays[:, 1:], genes[:, 1]) - np.maximum(arrays[:, :1], genes[:, 0])
        spans = union(np.r_[genes, arrays[shared.clip(0).sum(1) >= _GENE_FRACTION * (arrays[:, 1] - arrays[:, 0])]])
    return new_rows(spans, classifier.codes.get(_LABEL, 0), 1.0)


@compiled
def _runs(bits: Array) -> Array:
    """(runs, 2): the stretches of bins whose bits add up to much, and never drop far on the way."""
    runs, start, end, total, best = [(0, 0)][:0], 0, 0, 0.0, 0.0
    for bin_ in range(len(bits) + 1):
        total += bits[bin_] if bin_ < len(bits) else -np.inf
        if total > best:
            best, end = total, bin_ + 1
        elif total <= max(best - _DROP, 0):
            if best >= _LEAST_BITS:
                runs.append((start, end))
            start, total, best = bin_ + 1, 0.0, 0.0
    return as_table(runs, 2)
