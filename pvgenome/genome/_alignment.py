"""Aligns a library to the genome, and joins the pieces of each copy."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pvgenome.align import PIECE, best_pieces
from pvgenome.genome._assembly import Assembly
from pvgenome.genome._bins import Bins
from pvgenome.genome._classification import Classifier
from pvgenome.genome._context import Context, mostly_within
from pvgenome.genome._rows import spans_of
from pvgenome.jit import Array, compiled
from pvgenome.library import Library
from pvgenome.sequence import covered, union, within
from pvgenome.structure import without_simple_repeats

_CHANCE_HITS = 0.1  # in a megabase
_SMALLEST_LIBRARY = 2**20  # a smaller one counts as this large, so that its weakest hits are no weaker
_SHORTEST_PIECE, _LONGEST_BRIDGE, _LONGEST_SLIVER = 25, 200, 5
_GENE_FRAMES, _GENE_PROBABILITY, _MOST_OF_FAMILY = 0.4, 0.3, 0.8
_LOOKED_BACK, _LONGEST_INSERTION, _LONGEST_UNMASKED = 40, 40_000, 2000
_EXACT, _TOUCHING, _LONGEST_DOUBLED = 40, 50, 500
_PART_OF_LTR_ELEMENT = re.compile(r"[-_.](LTR|INT|I)$", re.IGNORECASE)


@dataclass(frozen=True)
class PartAlignments:
    """A part's ``pieces`` of alignments, with places in the assembly's row."""

    pieces: Array


def align_part(assembly: Assembly, library: Library, edges: Array, number: int) -> PartAlignments:
    """Each base belongs to the alignment with the most bits. No piece spans one of the ``edges``, which are sorted."""
    part, aligner = assembly.part(number), library.aligner
    evalue = _CHANCE_HITS * len(part.codes) / 1e6 * min(aligner.size / _SMALLEST_LIBRARY, 1)
    hits = aligner.align(part.codes, without_simple_repeats(part.codes), evalue=evalue, thorough=True)
    cuts = np.r_[part.start, edges[(edges > part.start) & (edges < part.end)], part.end] - part.origin
    pieces = best_pieces(hits, part.codes, library.sequences, cuts)
    pieces = pieces[(pieces["start"] >= cuts[0]) & (pieces["end"] <= cuts[-1])]
    pieces["start"] += part.origin
    pieces["end"] += part.origin
    return PartAlignments(pieces)


def kept_pieces(parts: Iterable[PartAlignments], library: Library, classifier: Classifier, context: Context) -> Array:
    """All but those in organelles, those of elements in tandem arrays, and those of new families in genes."""
    pieces = _whole_pieces(parts, context.edges, context.bins)
    starts, families = pieces["start"], pieces["target"]
    is_gene = (families >= len(classifier.library.names)) & _in_genes(pieces, library, context.bins)
    is_gene &= ~within(union(spans_of(context.intact)), starts)
    of_elements = np.array(list(map(classifier.may_be_element, library.labels)), bool)[families]
    is_left_out = is_gene | within(context.organelles, starts) | of_elements & mostly_within(pieces, context.arrays)
    return _without_slivers(pieces[~is_left_out], context)


def _without_slivers(pieces: Array, context: Context) -> Array:
    """A piece takes the few bases up to the next, if the segmenter found them to be repeat."""
    between, edges = np.c_[pieces["end"][:-1], pieces["start"][1:]], context.edges
    sizes = between[:, 1] - between[:, 0]
    is_filled = (sizes <= _LONGEST_SLIVER) & (covered(spans_of(context.rows), between) == sizes)
    is_filled &= edges.searchsorted(between[:, 0]) == edges.searchsorted(between[:, 1])
    for name in ("end", "inserted"):
        pieces[name][:-1] += sizes * is_filled
    return pieces


def _whole_pieces(parts: Iterable[PartAlignments], edges: Array, bins: Bins) -> Array:
    """All parts' pieces. Two that follow each other closely in the genome and in their family are one."""
    pieces = np.concatenate([np.zeros(0, PIECE), *(part.pieces for part in parts)])
    before, after = pieces[:-1], pieces[1:]
    between = np.c_[before["end"], after["start"]]
    skipped = np.where(
        after["strand"] > 0,
        after["target_start"] - before["target_end"],
        before["target_start"] - after["target_end"],
    )
    joins = (before["target"] == after["target"]) & (before["strand"] == after["strand"]) & (skipped >= -_EXACT)
    joins &= np.maximum(skipped, between[:, 1] - between[:, 0]) <= _LONGEST_BRIDGE
    joins &= edges.searchsorted(between[:, 0]) == edges.searchsorted(between[:, 1], "right")
    joins[joins] = bins.means(between[joins]).gaps == 0
    excess = (between[:, 1] - between[:, 0] - skipped) * joins
    before["inserted"] += excess.clip(0)
    before["deleted"] -= excess.clip(max=0)
    firsts = np.flatnonzero(np.append(True, ~joins)[: len(pieces)])
    whole = pieces[firsts]
    for name in ("score", "pairs", "transitions", "transversions", "deleted", "inserted"):
        whole[name] = np.add.reduceat(pieces[name], firsts)
    for name, extreme in (("end", np.maximum), ("target_start", np.minimum), ("target_end", np.maximum)):
        whole[name] = extreme.reduceat(pieces[name], firsts)
    return whole[whole["end"] - whole["start"] >= _SHORTEST_PIECE]


def _in_genes(pieces: Array, library: Library, bins: Bins) -> Array:
    """Which are likely the host's own: a family may hold a piece of a gene, and then matches that gene too."""
    means, lengths = bins.means(spans_of(pieces)), np.array(list(map(len, library.sequences)))
    codes = (means.frames >= _GENE_FRAMES) | (means.host_protein > means.element_protein)
    is_part = pieces["target_end"] - pieces["target_start"] < _MOST_OF_FAMILY * lengths[pieces["target"]]
    return codes & is_part & (means.probability < _GENE_PROBABILITY) & (means.element_protein <= means.host_protein)


def copy_numbers(pieces: Array, names: Sequence[str], others: Array, assembly: Assembly) -> Array:
    """For each piece, the index of the first one of its copy. ``others`` (spans, 2) are repeats without a family."""
    repeats, starts = union(np.r_[spans_of(pieces), others]), pieces["start"]
    unmasked = starts - covered(repeats, np.c_[np.zeros_like(starts), starts])
    stems = [_PART_OF_LTR_ELEMENT.sub("", name) or family for family, name in enumerate(names)]
    elements = pd.factorize(pd.Series(stems, dtype=object))[0][pieces["target"]]
    return _linked(pieces, unmasked, elements, assembly.owners(starts))


@compiled
def _linked(pieces: Array, unmasked: Array, elements: Array, contigs: Array) -> Array:
    """A piece goes on with the nearest that it fits. Those between them are then closed, so no two copies cross."""
    copies, is_open = np.arange(len(pieces)), np.ones(len(pieces), np.bool_)
    for own, piece in enumerate(pieces):
        for other in range(own - 1, max(own - _LOOKED_BACK, 0) - 1, -1):
            before, distance = pieces[other], piece["start"] - pieces[other]["end"]
            if contigs[other] != contigs[own] or distance > _LONGEST_INSERTION:
                break
            if not is_open[other] or elements[other] != elements[own] or before["strand"] != piece["strand"]:
                continue
            if before["target"] == piece["target"]:
                first, second = (before, piece) if piece["strand"] > 0 else (piece, before)
                fits = _follows(first, second, distance, unmasked[own] - unmasked[other])
            else:
                fits = distance <= _TOUCHING
            if fits:
                copies[own], is_open[other:own] = copies[other], False
                break
    return copies


@compiled
def _follows(first: Array, second: Array, distance: int, unmasked: int) -> bool:
    """Whether the second goes on in the family where the first ends, after a deletion, decay or an insertion."""
    skipped = second["target_start"] - first["target_end"]
    if min(second["target_start"] - first["target_start"], second["target_end"] - first["target_end"]) < _EXACT:
        return False
    if distance <= _TOUCHING:
        return skipped >= -_LONGEST_DOUBLED
    if abs(skipped) <= _EXACT:
        return unmasked <= _LONGEST_UNMASKED
    is_decayed = distance <= 1.5 * skipped + _LONGEST_BRIDGE
    return skipped > 0 and (is_decayed or (skipped <= _LONGEST_DOUBLED and unmasked <= skipped + _LONGEST_BRIDGE))
