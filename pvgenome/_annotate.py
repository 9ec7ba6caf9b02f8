"""The run of ``annotate``: its folder, its stages, and the files that it leaves."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import torch
from filelock import FileLock, Timeout
from rich.progress import Progress

import pvgenome
from pvgenome._atomic import atomic_file, write_atomically
from pvgenome._bar import bar
from pvgenome._errors import InputError
from pvgenome.annotation import Annotator, Workspace, densities, masks, summary, with_orders
from pvgenome.formats import GFF3_HEADER, bed, expected_bases, gff3, read_contigs, soft_masked, table_text

_log = logging.getLogger(__name__)

MASKED, GFF3, BED, REPORT, SUMMARY = OUTPUTS = "masked.fa", "repeats.gff3", "repeats.bed", "report.html", "summary.tsv"
_WORK, _INPUTS, _LOCK = ".work", ".inputs.json", ".lock"
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Annotation:
    """The files of a finished annotation, which are read when they are asked for.

    Attributes:
        folder: The folder that holds them.
    """

    folder: Path

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each class: ``order``, ``superfamily``, ``count``, ``bases``, and ``percent`` of the genome."""
        kinds = {"order": str, "superfamily": str, "count": int, "bases": int, "percent": float}
        return pd.read_csv(self.folder / SUMMARY, sep="\t", dtype=kinds, na_filter=False, quoting=3)

    @property
    def repeats(self) -> pd.DataFrame:
        """A row for each repeat: the columns of ``Model.scan``, and then ``strand`` and ``family``."""
        kinds = {"contig": str, "source": str, "type": str, "start": int, "end": int, "score": float}
        kinds |= dict.fromkeys(["strand", "phase", "notes"], str)
        table = pd.read_csv(self.folder / GFF3, sep="\t", skiprows=1, names=list(kinds), dtype=kinds, na_filter=False)
        label, family = (
            table.notes.str.extract(f";{key}=([^;]*)")[0].fillna("") for key in ("classification", "family")
        )
        texts = {"contig": table.contig.map(unquote), "label": label.map(unquote), "family": family.map(unquote)}
        columns = ["contig", "start", "end", "label", "score", "strand", "family"]
        return table.assign(start=table.start - 1, **texts)[columns]


@dataclass(frozen=True)
class AnnotationRun:
    """One call of ``annotate``. ``model`` is the model's file, and ``make_annotator`` is called when it is needed."""

    genome: Path
    out: Path
    library: Path | None
    model: Path
    threshold: float
    make_annotator: Callable[[], Annotator]

    def run(self, shard: tuple[int, int], *, resume: bool, progress: bool) -> Annotation | None:
        """Do the shard's parts. With only one shard, write the files too."""
        inputs, alone, workspace = self._inputs(), shard[1] == 1, Workspace(self.out / _WORK)
        with ExitStack() as lock, bar(shown=progress) as bars:
            lock.enter_context(self._locked(wait=not alone))
            if self._has_finished(inputs, resume=resume or not alone):
                _log.info("%s has already finished.", self.out)
                return Annotation(self.out)
            annotator, started = self._start(workspace, inputs, bars)
            parts = [part for part in workspace.parts[shard[0] - 1 :: shard[1]] if not workspace.has_result(part)]
            if started and alone:
                _log.info(
                    f"Resuming: {len(workspace.parts) - len(parts):,} of {len(workspace.parts):,} parts are done."
                )
            if parts:
                advance = _stage(bars, "counting k-mers", len(workspace.parts))
                counts = workspace.kmer_counts(torch.get_num_threads(), advance, keep=True)
                if not alone:
                    lock.close()
                annotator.run(workspace, counts, parts, _stage(bars, "finding repeats", len(parts)))
                del counts
            if not alone:
                _log.info("This shard has finished. When all have, repeat the command with --resume and no --shard.")
                return None
            self._write(annotator.repeats(workspace, workspace.parts), workspace, bars)
            shutil.rmtree(workspace.folder)
        return Annotation(self.out)

    def _inputs(self) -> dict[str, object]:
        """What the result depends on. A file is known by its content."""
        inputs: dict[str, object] = {"threshold": self.threshold, "version of pvgenome": pvgenome.__version__}
        for name, path in {"genome": self.genome, "library": self.library, "model": self.model}.items():
            if path and not path.is_file():
                why = "must be a file, as it is read twice" if path.exists() or str(path) == "-" else "does not exist"
                raise InputError(f"The {name} {path} {why}. Give the path of a FASTA file, which may be compressed.")
            if path:
                with path.open("rb") as file:
                    inputs[name] = hashlib.file_digest(file, "sha256").hexdigest()
        return inputs

    @contextmanager
    def _locked(self, *, wait: bool) -> Iterator[None]:
        """The jobs of an array wait while the first of them prepares what all need."""
        if self.out.exists() and not self.out.is_dir():
            raise InputError(f"{self.out} is a file. Give -o a folder.")
        self.out.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.out / _LOCK).acquire(blocking=wait)
        except Timeout:
            raise InputError(f"Another run is writing to {self.out}. Wait for it, or choose another -o.") from None
        with lock:
            yield

    def _has_finished(self, inputs: dict[str, object], *, resume: bool) -> bool:
        """Refuse a folder whose content would be lost, or belongs to other inputs."""
        held, unfinished = [name for name in OUTPUTS if (self.out / name).exists()], (self.out / _WORK).exists()
        if not held and not unfinished:
            return False
        if not (self.out / _INPUTS).exists() or not (resume or unfinished):
            raise InputError(f"{self.out} already holds {[*held, _WORK][0]}. Choose another -o, or remove that.")
        stored = json.loads((self.out / _INPUTS).read_bytes())
        if changed := [name for name in inputs | stored if inputs.get(name) != stored.get(name)]:
            raise InputError(f"{self.out} holds a run with another {changed[0]}. Choose another -o, or remove it.")
        if not resume:
            raise InputError(f"{self.out} holds an unfinished run. Add --resume to go on, or choose another -o.")
        return len(held) == len(OUTPUTS)

    def _start(self, workspace: Workspace, inputs: dict[str, object], bars: Progress) -> tuple[Annotator, bool]:
        """Read the library and the genome, and say if an earlier run had begun. Bad input leaves nothing to resume."""
        annotator, started = self.make_annotator(), workspace.folder.exists()
        write_atomically(self.out / _INPUTS, json.dumps(inputs).encode())
        workspace.folder.mkdir(exist_ok=True)
        try:
            advance = _stage(bars, "reading the genome", expected_bases(self.genome))
            workspace.store(read_contigs(self.genome, gaps_are_unknown=True), advance)
        except InputError:
            shutil.rmtree(workspace.folder)
            raise
        return annotator, started

    def _write(self, repeats: pd.DataFrame, workspace: Workspace, bars: Progress) -> None:
        """All files are written before the first gets its name."""
        from pvgenome.plots import repeats_page  # matplotlib loads slowly

        lengths = workspace.contigs.set_index("name").length
        size, classified = int(lengths.sum()), with_orders(repeats)
        totals, advance = summary(classified, size), _stage(bars, "writing", size)
        about = {"genome": self.genome.name, "library": self.library.name if self.library else ""}
        page = repeats_page(totals, lengths, partial(densities, classified), **about)
        with ExitStack() as stack:
            paths = [stack.enter_context(atomic_file(workspace.folder / name)) for name in OUTPUTS]
            files = {name: stack.enter_context(path.open("wb")) for name, path in zip(OUTPUTS, paths, strict=True)}
            for block in soft_masked(self.genome, masks(repeats, lengths)):
                advance(files[MASKED].write(block))
            files[GFF3].write(GFF3_HEADER.encode())
            for first in range(0, len(repeats), _ROWS_AT_ONCE):
                files[GFF3].write(gff3(repeats[first : first + _ROWS_AT_ONCE], first + 1, 1).encode())
                files[BED].write(bed(repeats[first : first + _ROWS_AT_ONCE]).encode())
            files[REPORT].write(page.encode(errors="replace"))
            files[SUMMARY].write(table_text(totals, floats=".4f").encode())
        for name in OUTPUTS:
            (workspace.folder / name).replace(self.out / name)
        masked = int(totals.bases.sum())
        _log.info(f"{len(repeats):,} repeats cover {masked:,} of {size:,} bases ({masked / max(size, 1):.1%}).")


def _stage(bars: Progress, name: str, total: float | None) -> Callable[[int], object]:
    """End the last stage's bar, and start another."""
    for task in bars.tasks[-1:]:
        bars.update(task.id, total=1, completed=1)
    return partial(bars.advance, bars.add_task(name, total=total, status=""))
