"""Builds a genome's families where the segmenter has found repeats, and tells elements from repeated host sequence."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from pvgenome._track_layout import GENOME_BIN_SIZE as BIN
from pvgenome.genome._assembly import Assembly
from pvgenome.genome._bins import Bins, Means
from pvgenome.genome._classification import LTR, Classifier, evidence_of
from pvgenome.genome._context import Context, mostly_within
from pvgenome.genome._ltr_elements import own_spans
from pvgenome.genome._rows import GAP, spans_of
from pvgenome.genome._stages import Advance
from pvgenome.genome._survey import Survey
from pvgenome.jit import Array
from pvgenome.labels import HOST_GENE_NOTE, UNKNOWN_LABEL, repeat_order
from pvgenome.library import Family, Library, discover_families, lone_copies, non_redundant
from pvgenome.sequence import Codes, other_strand, painted, runs_of, union

GIVEN, BUILT, ONE_COPY = "library", "built", "one copy"

_SHORTEST_CANDIDATE, _LONGEST_DIP = 3, 2  # bins
_CANDIDATE_POWER = 2  # of the threshold, for the probability from which a bin is looked at
_FRAMES, _LONG_FRAMES, _PROTEIN = 0.35, 0.15, 0.1  # the fractions of a family from which it counts as such
_YOUNG, _LONG = 0.12, 10_000
_FEW_ENDS, _SOME_ENDS, _MANY_ENDS = 3, 5, 8
_SHORTEST_LONE, _MOST_LONE, _LONE_TRIED, _LONE_PROBABILITY = 300, 200, 2000, 0.75


@dataclass(frozen=True)
class NewFamilies:
    """Their ``bases`` end to end, ``lengths`` and ``labels``, and the kind of ``evidence`` for each label.

    ``is_single`` says which are one copy, and no consensus. ``genes`` (spans, 2) are the copies of the families that
    were left out as the host's genes.
    """

    bases: Array
    lengths: Array
    labels: Array
    evidence: Array
    is_single: Array
    genes: Array

    @classmethod
    def classified(cls, consensuses: list[Codes], single: list[bool], genes: Array, classifier: Classifier) -> Self:
        """Each on its sense strand, where that is known."""
        calls, support = classifier.calls(consensuses)
        turned = [other_strand(own) if sign < 0 else own for own, sign in zip(consensuses, support.strand, strict=True)]
        bases, lengths = np.concatenate([np.zeros(0, np.uint8), *turned]), np.array(list(map(len, turned)), np.int64)
        return cls(bases, lengths, calls.labels.astype(str), evidence_of(calls, support), np.array(single, bool), genes)

    def sources(self, known: Library) -> list[str]:
        """Where each family of ``after`` is from."""
        return [GIVEN] * len(known.names) + [ONE_COPY if single else BUILT for single in self.is_single]

    def after(self, known: Library) -> Library:
        """The known families and then these, which have no names yet."""
        sequences = np.split(self.bases, self.lengths.cumsum())[:-1]
        names, labels = [*known.names, *[""] * len(sequences)], [*known.labels, *self.labels.tolist()]
        return Library(names, labels, [*known.sequences, *sequences])


def build_families(
    assembly: Assembly, surveyed: Survey, context: Context, classifier: Classifier, threshold: float, advance: Advance
) -> NewFamilies:
    """Those that the user's library lacks. Duplicates do not count as copies. ``advance`` counts bases."""
    genome, bins, threads, known = assembly.row, context.bins, torch.get_num_threads(), classifier.library.sequences
    left_out = union(np.r_[surveyed.duplicates, context.organelles, context.arrays])
    candidates = _candidates(bins, left_out, threshold**_CANDIDATE_POWER)
    ltr_elements = own_spans(context.intact, context.nested)
    share = len(genome) // max(len(candidates), 1)
    found = discover_families(genome, candidates, ltr_elements, known, threads, lambda count: advance(count * share))
    calls, kept, genes = classifier.calls([family.consensus for family in found])[0], [], [np.zeros((0, 2), np.int64)]
    for family, label, note in zip(found, calls.labels, calls.notes, strict=True):
        means, is_gene = bins.overall(family.spans), note == HOST_GENE_NOTE
        is_other = is_gene or not classifier.may_be_element(label)
        if not is_other and _is_element(family, means, label, threshold):
            kept.append(family)
        elif is_gene or _is_coding(means):
            genes.append(family.spans)
    left, of_genes = non_redundant(kept, known, threads), union(np.concatenate(genes))
    lone = _lone_elements(genome, context, union(np.r_[left_out, of_genes]), [*known, *left.values()], classifier)
    single = [not kept[number].is_supported for number in left] + [True] * len(lone)
    return NewFamilies.classified([*left.values(), *lone], single, of_genes, classifier)


def _lone_elements(
    genome: Codes, context: Context, left_out: Array, known: list[Codes], classifier: Classifier
) -> list[Codes]:
    """The longest stretches with too few copies for a family, if a match to a known element gives them a class."""
    rows, threads = context.rows, torch.get_num_threads()
    rows = rows[context.elements[rows["label"]] & (rows["label"] != classifier.codes[UNKNOWN_LABEL])]
    spans = spans_of(rows[(rows["score"] >= _LONE_PROBABILITY) & ~mostly_within(rows, left_out)])
    spans = spans[np.argsort(spans[:, 0] - spans[:, 1], kind="stable")[:_LONE_TRIED]]
    found = lone_copies(genome, spans, known, _SHORTEST_LONE, threads)[: 2 * _MOST_LONE]
    calls, support = classifier.calls([family.consensus for family in found])
    matched = [
        family
        for family, label, kind in zip(found, calls.labels, evidence_of(calls, support), strict=True)
        if kind in ("DNA", "protein")
        and classifier.may_be_element(label)
        and not (family.is_tandem or _is_coding(context.bins.overall(family.spans)))
    ]
    return list(non_redundant(matched, known, threads).values())[:_MOST_LONE]


def _is_coding(means: Means) -> bool:
    """Whether it codes for something other than an element's protein."""
    is_hosts = means.host_protein > max(means.element_protein, _PROTEIN)
    has_frames = means.long_frames >= _LONG_FRAMES or means.frames >= _FRAMES
    return bool(is_hosts or (has_frames and means.element_protein < _PROTEIN))


def _is_element(family: Family, means: Means, label: str, threshold: float) -> bool:
    """The more of its copies have flanks of their own, the less the segmenter must say. A duplication's go on alike.

    An element's reading frames decay, so an old family that still codes is of genes.
    """
    ends, has_class = family.independent_ends, label != UNKNOWN_LABEL
    if not family.is_supported:  # one intact LTR element
        return repeat_order(label) == LTR or (not has_class and len(family.consensus) < _LONG / 2)
    if len(family.consensus) >= _LONG and min(ends) < _FEW_ENDS:
        return False
    if _is_coding(means):
        is_young = family.divergence <= _YOUNG and means.host_protein < _PROTEIN and means.probability >= threshold
        return bool(min(ends) >= _MANY_ENDS and (has_class or is_young))
    if min(ends) >= _SOME_ENDS or max(ends) >= _MANY_ENDS:
        return bool(means.probability >= threshold**2)
    is_likely = min(ends) >= _FEW_ENDS or means.element_protein >= _PROTEIN
    return bool(means.probability >= threshold ** (0.8 if is_likely else 0.4))


def _candidates(bins: Bins, left_out: Array, least: float) -> Array:
    """(spans, 2): the runs of bins that may be repeat, the surest and longest first."""
    count, dip = len(bins.percents), np.array([0, _LONGEST_DIP])
    runs = union(runs_of((bins.percents >= 100 * least) & (bins.percents != GAP)) + dip) - dip
    runs = runs_of(painted(runs, count) & ~painted(left_out // BIN, count))
    runs = BIN * runs[runs[:, 1] - runs[:, 0] >= _SHORTEST_CANDIDATE]
    return runs[np.argsort(bins.means(runs).probability ** 2 * (runs[:, 0] - runs[:, 1]), kind="stable")]
