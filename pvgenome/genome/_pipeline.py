"""From a genome's contigs to its tables of repeats. Each line of these functions is a stage, or leads to one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pvgenome.align import PIECE
from pvgenome.genome._alignment import PartAlignments, align_part, copy_numbers, in_genes, whole_pieces
from pvgenome.genome._assembly import Assembly, Contigs, read_assembly
from pvgenome.genome._bins import Bins
from pvgenome.genome._classification import Classifier
from pvgenome.genome._copy_number import KmerCounts, count_kmers
from pvgenome.genome._description import described, with_best_copies, with_totals
from pvgenome.genome._evidence import GenomeSearch
from pvgenome.genome._families import NewFamilies, build_families
from pvgenome.genome._fragments import fragments, of_genes, unexplained, with_ltr_elements
from pvgenome.genome._ltr_elements import LTR_ELEMENT, hold_genes, ltr_elements
from pvgenome.genome._organelles import Organelles, find_organelles
from pvgenome.genome._ribosomal import ribosomal_rows
from pvgenome.genome._rows import (
    LONG_TANDEM,
    PartRepeats,
    joined,
    labels_at,
    mostly_within,
    resolve_overlaps,
    spans_of,
    tandem_rows,
)
from pvgenome.genome._segments import detect, segments
from pvgenome.genome._stages import Stages
from pvgenome.genome._survey import Survey, survey
from pvgenome.genome._tables import located, numbered, repeats_table
from pvgenome.jit import Array
from pvgenome.library import Family
from pvgenome.model import Segmenter
from pvgenome.sequence import Record, union, within


@dataclass(frozen=True)
class Annotator:
    """What a run brings to a genome: the model with any library, the segmenter, and the threshold of a repeat.

    If it is ``fast``, it stops before the families. With ``library_only``, no element is reported but the library's.
    """

    classifier: Classifier
    segmenter: Segmenter
    threshold: float
    fast: bool = False
    library_only: bool = False


@dataclass(frozen=True)
class Detected:
    """The segmenter's ``rows`` in the assembly's row, and the result of each of the ``parts``.

    ``organelles`` has those of the assembly's contigs that are taken for organelle genomes, and so have no rows.
    """

    assembly: Assembly
    survey: Survey
    organelles: pd.DataFrame
    rows: Array
    parts: dict[int, PartRepeats]


@dataclass(frozen=True)
class Families:
    """The ``table`` of families, and each one's ``consensus`` and best copies, both by a fragment's ``target``.

    ``fragments`` and ``ltr_elements`` are ``located``.
    """

    table: pd.DataFrame
    consensus: list[Family]
    fragments: pd.DataFrame
    ltr_elements: pd.DataFrame


@dataclass(frozen=True)
class Repeats:
    """The ``table`` has contig, start, end, label, score, strand, family and copy."""

    detected: Detected
    table: pd.DataFrame
    families: Families | None = None


def find_repeats(
    contigs: Iterable[Record], annotator: Annotator, stages: Stages, wanted: slice = slice(None)
) -> Repeats:
    """``stages`` runs each stage. A fast run may keep to the ``wanted`` contigs, by the copy numbers of them all."""
    detected = detect_repeats(contigs, annotator, stages, wanted)
    if not annotator.fast:
        return with_families(detected, annotator, stages)
    table = fragments(np.zeros(0, PIECE), np.zeros(0, int), [], detected.rows, list(annotator.classifier.codes))
    return Repeats(detected, repeats_table(numbered(located(table, detected.assembly), [])[0], []))


def detect_repeats(contigs: Iterable[Record], annotator: Annotator, stages: Stages, wanted: slice) -> Detected:
    """Where the repeats are, and of which class."""
    bases, classifier = stages.scratch / "bases", annotator.classifier
    assembly = Assembly(bases, stages.once("reading the genome", Contigs, partial(read_assembly, contigs, bases)))
    surveyed = stages.once("finding duplications", Survey, partial(survey, assembly))
    organelles = stages.once("finding organelles", Organelles, partial(find_organelles, assembly, classifier)).contigs
    counts = stages.once("counting k-mers", KmerCounts, partial(count_kmers, assembly, surveyed))
    search = GenomeSearch.of(classifier.network, classifier.scheme, counts)
    in_part = partial(find_in_part, assembly, surveyed, search, annotator)
    parts = stages.for_each("finding repeats", PartRepeats, in_part, assembly.parts(wanted))
    rows = joined(parts.values())
    rows = rows[np.isin(assembly.owners(rows["start"]), np.setdiff1d(assembly.contigs.index[wanted], organelles))]
    return Detected(assembly, surveyed, assembly.contigs.take(organelles), rows, parts)


def find_in_part(
    assembly: Assembly, surveyed: Survey, search: GenomeSearch, annotator: Annotator, number: int
) -> PartRepeats:
    """The repeats of one megabase, which is read with a margin so that an element on its edge is seen whole."""
    part, classifier = assembly.part(number), annotator.classifier
    evidence = search(part.codes)
    probabilities = detect(evidence, part.gaps, annotator.segmenter)
    found = segments(evidence, probabilities, annotator.threshold, search.tables.tops)
    elements = classifier.labelled(found, part.codes, probabilities, evidence)
    ribosomal = ribosomal_rows(evidence, surveyed.arrays - part.origin, part.codes, classifier)
    rows = resolve_overlaps(elements, tandem_rows(evidence, classifier.codes), ribosomal, part)
    intact = (
        np.zeros(0, LTR_ELEMENT) if annotator.fast else ltr_elements(assembly, part, rows, probabilities, classifier)
    )
    return PartRepeats.of(part, rows, probabilities, evidence.signs, intact)


def with_families(detected: Detected, annotator: Annotator, stages: Stages) -> Repeats:
    """Build the families that the library lacks, align all, and settle what each base is."""
    assembly, classifier, rows = detected.assembly, annotator.classifier, detected.rows
    bins, labels, known = Bins(detected.parts.values()), list(classifier.codes), len(classifier.library.names)
    organelles = detected.organelles[["start", "length"]].to_numpy().cumsum(1)
    is_element = np.array(list(map(classifier.may_be_element, labels)))[rows["label"]]
    arrays = spans_of(rows[~is_element & (rows["end"] - rows["start"] >= LONG_TANDEM)])
    intact = np.concatenate([part.ltr_elements for part in detected.parts.values()])
    intact = intact[~within(organelles, intact["start"]) & ~mostly_within(intact, arrays) & ~hold_genes(intact, bins)]

    new = NewFamilies.classified([], np.zeros((0, 2), np.int64), classifier)
    if not annotator.library_only:
        left_out = np.r_[detected.survey.duplicates, organelles, arrays]
        build = partial(build_families, assembly, bins, intact, left_out, classifier, annotator.threshold)
        new = stages.once("building families", NewFamilies, build)
    library, edges = new.after(classifier.library), np.unique(spans_of(intact))
    parts = stages.for_each(
        "aligning families", PartAlignments, partial(align_part, assembly, library, edges), assembly.parts()
    )
    pieces = whole_pieces(parts.values(), edges, bins)
    of_elements = np.array(list(map(classifier.may_be_element, library.labels)), bool)[pieces["target"]]
    is_host = (
        (pieces["target"] >= known)
        & in_genes(pieces, library, bins)
        & ~within(union(spans_of(intact)), pieces["start"])
    )
    pieces = pieces[~is_host & ~within(organelles, pieces["start"]) & ~(of_elements & mostly_within(pieces, arrays))]

    aligned = pd.DataFrame(pieces)
    consensus = with_best_copies(assembly.row, library, aligned)
    votes = aligned[["target"]].assign(bases=aligned.end - aligned.start, label=labels_at(pieces, rows, intact, labels))
    table = described(consensus, library, [*classifier.evidence, *new.evidence], votes, classifier)

    copies = copy_numbers(pieces, library.names, spans_of(rows), assembly)
    kept = ~is_element | ~(annotator.library_only | of_genes(rows, new.genes, bins))
    rest = unexplained(rows[kept], is_element[kept], np.r_[spans_of(pieces), spans_of(intact)], bins)
    if annotator.library_only:
        intact = intact[mostly_within(intact, spans_of(pieces))]
    found = fragments(pieces, copies, list(table.label), rest, labels)
    found, intact_copies = with_ltr_elements(found, intact, table.length.to_numpy(), labels)
    found, intact_copies = numbered(located(found, assembly), intact_copies)
    elements = located(pd.DataFrame(intact).assign(copy=intact_copies), assembly)
    table = with_totals(table, library.names, found)
    names = table.family.reindex(range(len(consensus)), fill_value="")
    return Repeats(detected, repeats_table(found, list(names)), Families(table, consensus, found, elements))
