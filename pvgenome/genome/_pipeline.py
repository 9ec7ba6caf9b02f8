"""From a genome's contigs to its tables of repeats. Each line of these functions is a stage, or leads to one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pvgenome.align import PIECE
from pvgenome.genome._alignment import PartAlignments, align_part, copy_numbers, kept_pieces
from pvgenome.genome._assembly import Assembly, Contigs, read_assembly
from pvgenome.genome._classification import Classifier
from pvgenome.genome._context import Context
from pvgenome.genome._copy_number import KmerCounts, count_kmers
from pvgenome.genome._description import described, with_best_copies, with_totals
from pvgenome.genome._evidence import GenomeSearch
from pvgenome.genome._families import NewFamilies, build_families
from pvgenome.genome._fragments import fragments, unexplained, with_ltr_elements
from pvgenome.genome._ltr_elements import LTR_ELEMENT, ltr_elements
from pvgenome.genome._organelles import Organelles, find_organelles
from pvgenome.genome._ribosomal import ribosomal_rows
from pvgenome.genome._rows import (
    PartRepeats,
    joined,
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
from pvgenome.sequence import Record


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
    assembly, classifier = detected.assembly, annotator.classifier
    context = Context.of(detected.rows, detected.parts.values(), detected.organelles, classifier)
    new = NewFamilies.classified([], [], np.zeros((0, 2), np.int64), classifier)
    if not annotator.library_only:
        build = partial(build_families, assembly, detected.survey, context, classifier, annotator.threshold)
        new = stages.once("building families", NewFamilies, build)
    library = new.after(classifier.library)
    align = partial(align_part, assembly, library, context.edges)
    parts = stages.for_each("aligning families", PartAlignments, align, assembly.parts())
    pieces = kept_pieces(parts.values(), library, classifier, context)
    consensus = with_best_copies(assembly.row, library, pd.DataFrame(pieces))
    table = described(consensus, library, [*classifier.evidence, *new.evidence], context.votes(pieces), classifier)

    context = context.explained_by(pieces) if annotator.library_only else context.without_genes(new.genes)
    copies = copy_numbers(pieces, library.names, spans_of(detected.rows), assembly)
    found = fragments(pieces, copies, list(table.label), unexplained(pieces, context), context.labels)
    found, intact_copies = with_ltr_elements(found, context.intact, table.length.to_numpy(), context.labels)
    found, intact_copies = numbered(located(found, assembly), intact_copies)
    intact = located(pd.DataFrame(context.intact).assign(copy=intact_copies), assembly)
    table = with_totals(table.assign(source=new.sources(classifier.library)), library.names, found)
    names = table.family.reindex(range(len(consensus)), fill_value="")
    return Repeats(detected, repeats_table(found, list(names)), Families(table, consensus, found, intact))
