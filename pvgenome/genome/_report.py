"""Gathers what the annotation's report shows, and says how the annotation was made."""

import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pvgenome._choices import MUTATION_RATE, REPEAT_THRESHOLD
from pvgenome._version import VERSION
from pvgenome.genome._families import GIVEN, ONE_COPY
from pvgenome.genome._family_files import families_table
from pvgenome.genome._pipeline import Detected, Families, Repeats
from pvgenome.genome._summary import densities
from pvgenome.genome._tables import kimura


class Request(NamedTuple):
    """What the user asked for. ``model`` is its name or path."""

    genome: Path
    library: Path | None
    model: str
    threshold: float
    mutation_rate: float
    fast: bool
    library_only: bool

    @property
    def command(self) -> str:
        """That gives the same result. It names no folder, as a report is passed on."""
        words = ["pvgenome", "annotate", self.genome.name, "-o", "out"]
        words += ["--library", self.library.name] if self.library else []
        words += ["--library-only"] * self.library_only + ["--fast"] * self.fast
        words += ["--model", self.model] * (self.model != "TEs")
        words += ["--threshold", f"{self.threshold:g}"] * (self.threshold != REPEAT_THRESHOLD)
        return shlex.join(
            words + ["--mutation-rate", f"{self.mutation_rate:g}"] * (self.mutation_rate != MUTATION_RATE)
        )


def report_page(
    repeats: Repeats, classified: pd.DataFrame, totals: pd.DataFrame, dated: tuple[pd.DataFrame, ...], request: Request
) -> str:
    """``classified`` is the repeats ``with_orders``. With families, ``dated`` is the landscape and the LTR elements."""
    from pvgenome import plots  # matplotlib loads slowly

    contigs, tables = repeats.detected.assembly.contigs.set_index("name")[["length"]], None
    contigs["masked"] = classified.groupby("contig").bases.sum().reindex(contigs.index, fill_value=0)
    if families := repeats.families:
        own = families.fragments[families.fragments.target >= 0]
        columns = {"family": own.target, "start": own.target_start, "end": own.target_end}
        fragments = pd.DataFrame(columns).assign(divergence=100 * kimura(own))
        tables = plots.FamilyTables(families_table(families), fragments, *dated)
    paragraph, inferred = " ".join(_methods(request, repeats.families)), list(_inferred(repeats.detected))
    methods = plots.Methods(request.genome.name, request.command, paragraph, inferred)
    return plots.repeats_page(totals, contigs, partial(densities, classified), tables, methods)


def _methods(request: Request, families: Families | None) -> Iterator[str]:
    yield (
        f"Repeats were annotated with pvgenome {VERSION} and its model {request.model}, in which neural "
        "networks find and classify repeats from k-mer copy numbers, structure, and matches to the DNA and proteins "
        f"of known elements (probability threshold {request.threshold:g})."
    )
    if families:
        sources = families.table.source
        given, single, built = (sources == GIVEN).sum(), (sources == ONE_COPY).sum(), (sources != GIVEN).sum()
        if request.library:
            yield f"The library {request.library.name} gave {given:,} families."
        if not request.library_only:
            yield f"From the assembly, {built:,} families were built, of which {single:,} are single copies."
        rest = "" if request.library_only else ", and repeats that no family explains were kept"
        yield (
            f"The families were aligned to the assembly, overlaps were settled by score{rest}. Divergence is Kimura's "
            "two-parameter distance to the consensus, with CpG sites counted. Intact LTR elements "
            f"({len(families.ltr_elements):,}) were found by their terminal repeats and target-site duplications, and "
            f"dated as T = K / 2r, with K the distance between their LTRs and r = {request.mutation_rate:g} "
            "substitutions per site per year."
        )
    yield "The annotation was not curated by hand."


def _inferred(detected: Detected) -> Iterator[str]:
    """What was inferred about the assembly, in sentences."""
    survey, organelles = detected.survey, detected.organelles.name.tolist()
    yield f"The GC content is {survey.gc:.1%}."
    yield (
        f"The single-copy depth is {survey.depth:.2f}: {survey.known - survey.unique:,} bases repeat another stretch "
        "as a haplotype, duplication or tandem array does. They do not count as further copies."
    )
    if organelles:
        yield f"{len(organelles):,} contig(s) are taken for organelles, and are not masked: {', '.join(organelles)}."
    else:
        yield "No contig is taken for an organelle."
