"""The two commands on a genome: ``annotate``, which runs the pipeline in a folder, and ``scan``."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rich.progress import Progress

from pvgenome._bar import bar
from pvgenome._errors import InputError, listed
from pvgenome._track_layout import GENOME_BIN_SIZE
from pvgenome.formats import expected_bases, read_contigs
from pvgenome.genome._classification import Classifier
from pvgenome.genome._families import GIVEN
from pvgenome.genome._pipeline import Annotator, Repeats, find_repeats
from pvgenome.genome._report import Request
from pvgenome.genome._results import FAMILY_OUTPUTS, OUTPUTS, Annotation, write_results
from pvgenome.genome._scanner import Scanner, ScanPart
from pvgenome.genome._stages import Advance, ShardHasFinished, Stages, StoredStages
from pvgenome.model import Trained, load_segmenter, model_digest
from pvgenome.prediction import evaluation_mode
from pvgenome.sequence import Record
from pvgenome.stored import AnnotationFolder, InputFile

_log = logging.getLogger(__name__)


def annotate(
    model: Trained,
    request: Request,
    out: Path,
    shard: tuple[int, int],
    *,
    resume: bool,
    force: bool,
    progress: bool,
) -> Annotation | None:
    """Do the shard's work. With only one shard, write the files too."""
    genome_path, library_path, _, threshold, mutation_rate, fast, library_only = request
    if not model.network.evidence:
        cure = "Use --model TEs, or one trained with that preset."
        raise InputError(f"This model has no look-up tables, so it cannot annotate a genome. {cure}")
    if fast and library_path:
        raise InputError(
            "--fast aligns no families, so it takes no --library. To build none, add --library-only instead."
        )
    if library_only and not library_path:
        raise InputError("--library-only needs the families to align. Add --library FASTA.")
    if not 0 < mutation_rate < 1:
        raise InputError(f"The mutation rate is {mutation_rate}. Give substitutions a site a year, such as 1.3e-8.")
    genome, library = InputFile("genome", genome_path), InputFile("library", library_path) if library_path else None
    inputs = {"genome": genome.digest, "library": library and library.digest, "threshold": threshold}
    inputs |= {"choice of --fast": fast, "choice of --library-only": library_only, "mutation rate": mutation_rate}
    folder = AnnotationFolder(
        out, OUTPUTS + FAMILY_OUTPUTS * (not fast), inputs | {"model": model_digest(model)}, force=force
    )
    resume = resume or shard[1] > 1
    with folder.locked(shard), bar(shown=progress) as bars, evaluation_mode(model.network):
        if folder.has_finished(resume=resume):
            _log.info("%s has already finished.", out)
            return Annotation(out)
        folder.refuse_losses([genome_path, library_path or genome_path], resume=resume)
        with library.unchanged() if library else nullcontext():
            annotator = _annotator(model, library_path, threshold, fast=fast, library_only=library_only)
        folder.start(resume=resume)
        new_bar = partial(_new_bar, bars, expected_bases(genome_path))
        with suppress(ShardHasFinished):
            repeats = find_repeats(_contigs(genome, folder), annotator, StoredStages(folder, shard, new_bar))
        if shard[1] > 1:
            _log.info("This shard has finished. When all have, repeat the command with --resume and no --shard.")
            return None
        with genome.unchanged():
            write_results(repeats, request, folder.work, new_bar("writing", None))
        findings = list(_findings(repeats))
        del repeats  # which maps the file of bases. Windows and NFS remove no file that is open
        folder.publish()
    for finding in findings:
        _log.info("%s", finding)
    return Annotation(out, is_new=True)


def _findings(repeats: Repeats) -> Iterator[str]:
    table, size = repeats.table, int(repeats.detected.assembly.contigs.length.sum())
    if organelles := repeats.detected.organelles.name.tolist():
        yield f"{len(organelles):,} contig(s) are taken for organelles, and are not masked: {listed(organelles)}."
    masked = int((table.end - table.start).sum())
    yield f"{len(table):,} repeats cover {masked:,} of {size:,} bases ({masked / max(size, 1):.1%})."
    if families := repeats.families:
        built, intact = (families.table.source != GIVEN).sum(), len(families.ltr_elements)
        yield f"{built:,} new families were built, and {intact:,} intact LTR elements were found."


def scan(
    model: Trained, contigs: Iterable[Record], threshold: float, shard: tuple[int, int], advance: Advance
) -> Iterator[ScanPart]:
    """The hits in the shard's contigs: by the model's locator, or else by the pipeline. ``advance`` counts bases."""
    wanted = slice(shard[0] - 1, None, shard[1])
    if model.locator:
        scanner = Scanner(model.locator, model.network, model.scheme, threshold)
        return scanner.parts(islice(contigs, wanted.start, None, wanted.step), advance)
    if model.network.evidence:
        return _scan_by_pipeline(model, contigs, threshold, wanted, advance)
    raise InputError(
        "This model has not learned to scan. Train one on a set from `pvgenome data build`, "
        "on one with a class named 'background', or with --background FASTA, and let the run finish."
    )


def _scan_by_pipeline(
    model: Trained, contigs: Iterable[Record], threshold: float, wanted: slice, advance: Advance
) -> Iterator[ScanPart]:
    lengths: list[int] = []

    def progress(stage: str, parts: int | None) -> Advance:
        """Reading tells each contig's length. The stage of parts, which takes the time, then counts those bases."""
        if not lengths:
            return lengths.append
        steps = iter(np.diff(np.linspace(0, sum(lengths[wanted]), (parts or 0) + 1).astype(int)).tolist())
        return lambda _: parts and advance(next(steps))

    with TemporaryDirectory(prefix="pvgenome-") as scratch, evaluation_mode(model.network):
        repeats = find_repeats(
            contigs, _annotator(model, None, threshold, fast=True), Stages(Path(scratch), progress), wanted
        )
    values = {number: part.probabilities for number, part in repeats.detected.parts.items()}
    yield ScanPart(
        repeats.table.drop(columns="copy"), list(repeats.detected.assembly.bins(values, wanted)), GENOME_BIN_SIZE
    )


def _annotator(
    model: Trained, library: Path | None, threshold: float, *, fast: bool, library_only: bool = False
) -> Annotator:
    classifier = Classifier(model.network, model.scheme, library)
    return Annotator(classifier, load_segmenter().to(model.network.device), threshold, fast, library_only)


def _contigs(genome: InputFile, folder: AnnotationFolder) -> Iterator[Record]:
    """Bad input leaves nothing to resume."""
    try:
        with genome.unchanged() as path:
            yield from read_contigs(path)
    except InputError:
        folder.discard_work()
        raise


def _new_bar(bars: Progress, bases: float | None, stage: str, parts: int | None) -> Advance:
    """End the last stage's bar, and start one that counts parts or else bases."""
    for task in bars.tasks[-1:]:
        bars.update(task.id, total=1, completed=1)
    return partial(bars.advance, bars.add_task(stage, total=bases if parts is None else parts, status=""))
