"""From a genome's contigs to its table of repeats. Each line of the two functions is a stage."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from pvgenome.genome._assembly import Assembly, Contigs, read_assembly
from pvgenome.genome._classification import Classifier
from pvgenome.genome._copy_number import KmerCounts, count_kmers
from pvgenome.genome._evidence import GenomeSearch
from pvgenome.genome._organelles import Organelles, find_organelles
from pvgenome.genome._ribosomal import ribosomal_rows
from pvgenome.genome._rows import PartRepeats, joined, resolve_overlaps, tandem_rows
from pvgenome.genome._segments import detect, segments
from pvgenome.genome._stages import Stages
from pvgenome.genome._survey import Survey, survey
from pvgenome.model import Segmenter
from pvgenome.sequence import Record


@dataclass(frozen=True)
class Annotator:
    """What a run brings to a genome: the model with any library, the segmenter, and the threshold of a repeat."""

    classifier: Classifier
    segmenter: Segmenter
    threshold: float


@dataclass(frozen=True)
class Repeats:
    """The ``table`` has contig, start, end, label, score, strand and family. ``parts`` has each part's own result.

    ``organelles`` names the contigs that are taken for organelle genomes, and so have no rows.
    """

    assembly: Assembly
    survey: Survey
    organelles: list[str]
    table: pd.DataFrame
    parts: dict[int, PartRepeats]


def find_repeats(
    contigs: Iterable[Record], annotator: Annotator, stages: Stages, wanted: slice = slice(None)
) -> Repeats:
    """The repeats of the ``wanted`` contigs, by the copy numbers of them all. ``stages`` runs each stage."""
    bases, classifier = stages.scratch / "bases", annotator.classifier
    assembly = Assembly(bases, stages.once("reading the genome", Contigs, partial(read_assembly, contigs, bases)))
    surveyed = stages.once("finding duplications", Survey, partial(survey, assembly))
    organelles = stages.once("finding organelles", Organelles, partial(find_organelles, assembly, classifier)).contigs
    counts = stages.once("counting k-mers", KmerCounts, partial(count_kmers, assembly, surveyed))
    search = GenomeSearch.of(classifier.network, classifier.scheme, counts, classifier.library)
    in_part = partial(find_in_part, assembly, surveyed, search, annotator)
    parts = stages.for_each("finding repeats", PartRepeats, in_part, assembly.parts(wanted))
    table = joined(parts.values(), assembly, wanted, classifier.codes, classifier.library)
    names = assembly.contigs.name[organelles].tolist()
    return Repeats(assembly, surveyed, names, table[~table.contig.isin(names)].reset_index(drop=True), parts)


def find_in_part(
    assembly: Assembly, surveyed: Survey, search: GenomeSearch, annotator: Annotator, number: int
) -> PartRepeats:
    """The repeats of one megabase, which is read with a margin so that an element on its edge is seen whole."""
    part, classifier = assembly.part(number), annotator.classifier
    evidence = search(part.codes)
    probabilities = detect(evidence, part.gaps, annotator.segmenter)
    found = segments(evidence, probabilities, annotator.threshold, search.tables.tops)
    elements = classifier.labelled(found, part.codes, probabilities, evidence.near_host_protein(found))
    ribosomal = ribosomal_rows(evidence, surveyed.arrays - part.origin, part.codes, classifier)
    rows = resolve_overlaps(elements, tandem_rows(evidence, classifier.codes), ribosomal, part)
    return PartRepeats.of(part, rows, probabilities)
