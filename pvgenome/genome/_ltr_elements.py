"""The intact LTR elements of a part: what their structure proposes, if the model does not speak against it."""

from collections.abc import Sequence

import numpy as np

from pvgenome._track_layout import GENOME_BIN_SIZE as BIN
from pvgenome.genome._assembly import Assembly, Part
from pvgenome.genome._bins import Bins
from pvgenome.genome._classification import LTR, Classifier
from pvgenome.genome._rows import spans_of
from pvgenome.jit import Array
from pvgenome.labels import HOST_GENE_NOTE, SATELLITE, SIMPLE_REPEAT, UNKNOWN_LABEL, is_element_order, repeat_order
from pvgenome.library import Library
from pvgenome.sequence import UNKNOWN, outside, painted, union, within
from pvgenome.structure import LONGEST_LTR_ELEMENT, ltr_pairs, without_simple_repeats

# The first LTR runs from ``start`` to ``inner_start``, and the second from ``inner_end`` to ``end``.
LTR_ELEMENT = np.dtype(
    [(name, "i8") for name in ("start", "inner_start", "inner_end", "end")]
    + [(name, "i4") for name in ("duplication", "label", "strand", "pairs", "transitions", "transversions")]
)

# The bits of the ends must outweigh these: for the part that looks like the host, for no class, for length and for age.
_LEAST_BITS, _HOST_BITS, _NO_CLASS_BITS, _LONG_BITS, _DIVERGENCE_BITS = 5, 10, 6, 3, 20
_HOST_PROBABILITY, _LONG = 0.15, 15_000
_NO_LTRS = "SINE", "LINE", SATELLITE, SIMPLE_REPEAT
_MOST_UNKNOWN, _FLANK = 10, 64
_SHORTEST_GENE, _MOSTLY_ELEMENT, _LONG_FRAME, _SHORTEST_DOMAIN = 300, 4, 900, 150
_SHORTEST_NESTED = 500
_LEAST_ALIGNED = 0.8  # of an LTR, with the other


def ltr_elements(assembly: Assembly, part: Part, found: Array, probabilities: Array, classifier: Classifier) -> Array:
    """Those that start in the part, in order. One may be nested in another, but no two share an LTR.

    No LTR is looked for in those of the rows ``found`` that have a class which is none.
    """
    origin = part.start - LONGEST_LTR_ELEMENT
    codes = assembly.bases(origin, part.end + LONGEST_LTR_ELEMENT + _FLANK - origin)
    others = [code for label, code in classifier.codes.items() if label.startswith(_NO_LTRS)]
    masked, spans = without_simple_repeats(codes), spans_of(found[np.isin(found["label"], others)])
    masked[painted(spans + part.origin - origin, len(codes))] = UNKNOWN
    pairs = ltr_pairs(codes, masked)
    pairs = pairs[[np.count_nonzero(codes[pair[0] : pair[3]] == UNKNOWN) <= _MOST_UNKNOWN for pair in pairs]]
    pairs = pairs[np.argsort(-pairs[:, 5], kind="stable")]
    calls, support = classifier.calls([codes[start:end] for pair in pairs for start, end in (pair[:2], pair[1:3])])
    rows: list[tuple[int, ...]] = []
    for number, (start, inner_start, inner_end, end, duplication, bits) in enumerate(pairs.tolist()):
        own = slice(2 * number, 2 * number + 2)
        labels, is_gene = calls.labels[own].tolist(), HOST_GENE_NOTE in calls.notes[own]
        outer, inner = ("" if label == UNKNOWN_LABEL else repeat_order(label) or label for label in labels)
        if outer not in ("", LTR) or not (inner == LTR or (not is_gene and (not inner or outer == LTR))):
            continue
        seen = probabilities[slice(*(max(edge + origin - part.origin, 0) // BIN for edge in (start, end)))]
        bits -= _HOST_BITS * np.count_nonzero(seen < _HOST_PROBABILITY) / max(len(seen), 1)
        bits -= _NO_CLASS_BITS * (inner != LTR) + _LONG_BITS * (end - start > _LONG)
        if bits < _LEAST_BITS:
            continue
        if any(_clash((start, inner_start, inner_end, end), row) for row in rows):
            continue
        second = codes[inner_end:end]
        hits = Library.unnamed([codes[start:inner_start]]).aligner.align(second, without_simple_repeats(second))
        if not hits or (hit := hits[0]).strand < 0 or hit.pairs < _LEAST_ALIGNED * len(second):
            continue
        if bits - _DIVERGENCE_BITS * hit.divergence >= _LEAST_BITS:
            label = classifier.codes[labels[1] if inner == LTR else labels[0] if outer else LTR]
            measures = label, support.strand[own][1] * (inner == LTR), hit.pairs, hit.transitions, hit.transversions
            rows.append((start, inner_start, inner_end, end, duplication, *measures))
    elements = np.array(sorted(rows), LTR_ELEMENT)
    for name in LTR_ELEMENT.names[:4] if LTR_ELEMENT.names else ():
        elements[name] += origin
    return elements[(elements["start"] >= part.start) & (elements["start"] < part.end)]


def nested_rows(rows: Array, elements: Array, labels: Sequence[str]) -> Array:
    """Which rows are elements of another order between the LTRs of one of the elements."""
    is_other = np.array([is_element_order(repeat_order(label)) and repeat_order(label) != LTR for label in labels])
    insides, lengths = union(np.c_[elements["inner_start"], elements["inner_end"]]), rows["end"] - rows["start"]
    edges = np.unique(spans_of(elements))
    is_inside = within(insides, rows["start"]) & (edges.searchsorted(rows["start"]) == edges.searchsorted(rows["end"]))
    return is_other[rows["label"]] & is_inside & (lengths >= _SHORTEST_NESTED)


def own_spans(elements: Array, nested: Array) -> list[Array]:
    """The spans of each element without the ``nested`` rows and elements. The youngest and shortest come first."""
    spans, found = spans_of(elements), []
    others = np.r_[spans, spans_of(nested)]
    others = others[others[:, 0].argsort()]
    starts, ages = others[:, 0].copy(), (elements["transitions"] + elements["transversions"]) * 100 // elements["pairs"]
    for span in spans[np.lexsort((spans[:, 1] - spans[:, 0], ages))]:
        found.append(outside(union(others[slice(*starts.searchsorted(span, "right"))]), span[None])[1])
    return found


def hold_genes(elements: Array, bins: Bins) -> Array:
    """Which code for something other than an element's proteins, as two repeats on the sides of a gene do."""
    means, lengths = bins.means(spans_of(elements)), elements["end"] - elements["start"]
    is_hosts = (means.host_protein * lengths >= _SHORTEST_GENE) & (
        _MOSTLY_ELEMENT * means.host_protein > means.element_protein
    )
    return is_hosts | (
        (means.long_frames * lengths >= _LONG_FRAME) & (means.element_protein * lengths < _SHORTEST_DOMAIN)
    )


def _clash(first: Sequence[int], second: Sequence[int]) -> bool:
    """Whether two elements overlap, and neither lies between the LTRs of the other."""
    is_nested = any(outer[1] < inner[0] and inner[3] < outer[2] for outer, inner in ((first, second), (second, first)))
    return first[0] < second[3] and second[0] < first[3] and not is_nested
