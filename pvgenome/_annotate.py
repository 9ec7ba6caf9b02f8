"""The run of ``annotate``: its folder, its stages, and the files that it leaves."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import torch
from rich.progress import Progress

from pvgenome._atomic import atomic_file
from pvgenome._bar import bar
from pvgenome._errors import InputError
from pvgenome.annotation import (
    AnnotationFolder,
    Annotator,
    InputFile,
    Workspace,
    densities,
    masks,
    summary,
    with_orders,
)
from pvgenome.formats import GFF3_HEADER, bed, cell_text, expected_bases, gff3, read_contigs, soft_masked, table_text
from pvgenome.sequence import Record

_log = logging.getLogger(__name__)

MASKED, GFF3, BED, REPORT, SUMMARY = OUTPUTS = "masked.fa", "repeats.gff3", "repeats.bed", "report.html", "summary.tsv"
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Annotation:
    """The files of a finished annotation, which are read when they are asked for.

    Attributes:
        folder: The folder that holds them.
        is_new: Whether this call wrote them. If not, they were there, and may have been edited.
    """

    folder: Path
    is_new: bool = False

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each class: ``order``, ``superfamily``, ``count``, ``bases``, and ``percent`` of the genome."""
        kinds = {"order": str, "superfamily": str, "count": int, "bases": int, "percent": float}
        table = pd.read_csv(self.folder / SUMMARY, sep="\t", dtype=kinds, na_filter=False, quoting=3)
        return table.assign(order=table.order.map(cell_text), superfamily=table.superfamily.map(cell_text))

    @property
    def repeats(self) -> pd.DataFrame:
        """A row for each repeat: the columns of ``Model.scan``, and then ``strand`` and ``family``."""
        kinds = {"contig": str, "source": str, "type": str, "start": int, "end": int, "score": float}
        kinds |= dict.fromkeys(["strand", "phase", "notes"], str)
        table = pd.read_csv(
            self.folder / GFF3, sep="\t", skiprows=1, names=list(kinds), dtype=kinds, na_filter=False, quoting=3
        )
        label, family = (
            table.notes.str.extract(f";{key}=([^;]*)")[0].fillna("") for key in ("classification", "family")
        )
        texts = {"contig": table.contig.map(unquote), "label": label.map(unquote), "family": family.map(unquote)}
        columns = ["contig", "start", "end", "label", "score", "strand", "family"]
        return table.assign(start=table.start - 1, **texts)[columns]


@dataclass(frozen=True)
class AnnotationRun:
    """One call of ``annotate``. ``model`` is a digest of the model, and ``make_annotator`` is called when needed."""

    genome: InputFile
    out: Path
    library: InputFile | None
    model: str
    threshold: float
    make_annotator: Callable[[], Annotator]

    def run(self, shard: tuple[int, int], *, resume: bool, force: bool, progress: bool) -> Annotation | None:
        """Do the shard's parts. With only one shard, write the files too."""
        inputs = {"genome": self.genome.digest, "library": self.library and self.library.digest}
        inputs |= {"model": self.model, "threshold": str(self.threshold)}
        folder, alone = AnnotationFolder(self.out, OUTPUTS, inputs, force=force), shard[1] == 1
        resume = resume or not alone
        with folder.locked(shard), bar(shown=progress) as bars:
            if folder.has_finished(resume=resume):
                _log.info("%s has already finished.", self.out)
                return Annotation(self.out)
            folder.refuse_losses([file.path for file in (self.genome, self.library) if file], resume=resume)
            with self.library.unchanged() if self.library else nullcontext():
                annotator = self.make_annotator()
            started, workspace = folder.start(resume=resume), Workspace(folder.work)
            if not workspace.has_genome:
                self._store_genome(folder, workspace, bars)
            parts = [part for part in workspace.parts[shard[0] - 1 :: shard[1]] if not workspace.has_result(part)]
            if started and alone:
                done = len(workspace.parts) - len(parts)
                _log.info(f"Resuming: {done:,} of {len(workspace.parts):,} parts are done.")
            if parts:
                advance = _stage(bars, "counting k-mers", len(workspace.parts))
                counts = workspace.kmer_counts(torch.get_num_threads(), advance, keep=True)
                if not alone:
                    folder.share(shard)
                annotator.run(workspace, counts, parts, _stage(bars, "finding repeats", len(parts)))
                del counts
            if not alone:
                _log.info("This shard has finished. When all have, repeat the command with --resume and no --shard.")
                return None
            repeats = annotator.repeats(workspace, workspace.parts)
            closing_line = self._write(repeats, workspace, bars)
            folder.publish()
        _log.info("%s", closing_line)
        return Annotation(self.out, is_new=True)

    def _store_genome(self, folder: AnnotationFolder, workspace: Workspace, bars: Progress) -> None:
        """Bad input leaves nothing to resume."""
        advance = _stage(bars, "reading the genome", expected_bases(self.genome.path))
        try:
            workspace.store(self._contigs(), advance)
        except InputError:
            folder.discard_work()
            raise

    def _contigs(self) -> Iterator[Record]:
        with self.genome.unchanged() as path:
            yield from read_contigs(path)

    def _write(self, repeats: pd.DataFrame, workspace: Workspace, bars: Progress) -> str:
        """Write the results into the workspace, and sum them up."""
        from pvgenome.plots import repeats_page  # matplotlib loads slowly

        lengths = workspace.contigs.set_index("name").length
        size, classified = int(lengths.sum()), with_orders(repeats)
        totals, advance = summary(classified, size), _stage(bars, "writing", size)
        about = {"genome": self.genome.path.name, "library": self.library.path.name if self.library else ""}
        page = repeats_page(totals, lengths, partial(densities, classified), **about)
        firsts = range(0, len(repeats), _ROWS_AT_ONCE)

        def write(name: str, blocks: Iterable[bytes]) -> None:
            with atomic_file(workspace.folder / name) as scratch, scratch.open("wb") as file:
                for block in blocks:
                    advance(file.write(block) * (name == MASKED))

        with self.genome.unchanged() as path:
            write(MASKED, soft_masked(path, masks(repeats, lengths)))
        features = (gff3(repeats[first : first + _ROWS_AT_ONCE], first + 1, 1) for first in firsts)
        write(GFF3, map(str.encode, chain([GFF3_HEADER], features)))
        write(BED, (bed(repeats[first : first + _ROWS_AT_ONCE]).encode() for first in firsts))
        write(REPORT, [page.encode(errors="replace")])
        write(SUMMARY, [table_text(totals, floats=".4f").encode()])
        masked = int(totals.bases.sum())
        return f"{len(repeats):,} repeats cover {masked:,} of {size:,} bases ({masked / max(size, 1):.1%})."


def _stage(bars: Progress, name: str, total: float | None) -> Callable[[int], object]:
    """End the last stage's bar, and start another."""
    for task in bars.tasks[-1:]:
        bars.update(task.id, total=1, completed=1)
    return partial(bars.advance, bars.add_task(name, total=total, status=""))
