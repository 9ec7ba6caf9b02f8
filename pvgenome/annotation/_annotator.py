"""Finds and classifies all repeats of a genome: the segmenter finds them, and a model with evidence labels them."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch

from pvgenome._tracks import GENOME_BIN_SIZE as BIN
from pvgenome.annotation._library import Library
from pvgenome.annotation._scan import ScanPart
from pvgenome.annotation._workspace import PART_SIZE, Advance, Workspace
from pvgenome.labels import HOST_GENE_NOTE, SATELLITE, SIMPLE_REPEAT, UNKNOWN_LABEL, LabelScheme
from pvgenome.model import Network, Segmenter, exact_inference
from pvgenome.prediction import evaluation_mode, score
from pvgenome.sequence import UNKNOWN, Codes, Record

if TYPE_CHECKING:
    from pvgenome.repeats import Evidence, GenomeSearch, KmerCounts

_ROW = np.dtype([("start", "i8"), ("end", "i8"), ("label", "i4"), ("family", "i4"), ("strand", "i1"), ("score", "f4")])
_MARGIN = 2**13  # of bases around a part, so that an element on its edge is classified whole
_LONGEST_CLASSIFIED = 2**13  # bases in the middle of a longer segment
_LONG_TANDEM = 300  # an array of this length is cut out of an element. A shorter one belongs to it
_SHORTEST_ROW = 16
_GAP = 255  # in place of the percentage of a bin that has no known base


class Annotator:
    """The networks and the library, and their work on a ``Workspace``."""

    def __init__(
        self, network: Network, scheme: LabelScheme, segmenter: Segmenter, library: Library | None, threshold: float
    ) -> None:
        assert network.evidence is not None
        self._network, self._scheme, self._tables = network, scheme, network.evidence.tables
        self._segmenter, self._library, self._threshold = segmenter.to(network.device), library, threshold
        own = library.labels if library else []
        self._labels = pd.Index([UNKNOWN_LABEL, SIMPLE_REPEAT, SATELLITE, *scheme.nodes, *own]).unique()
        self._family_labels = np.append(self._labels.get_indexer(pd.Index(own)), 0)  # the last is for no family
        self._label_codes = {label: code for code, label in enumerate(self._labels)}

    def run(self, workspace: Workspace, counts: "KmerCounts", parts: Iterable[int], advance: Advance) -> None:
        """Annotate those parts, each on one thread, and keep their results. ``advance`` counts parts."""
        from pvgenome.repeats import GenomeSearch

        elements = np.array(list(map(self._scheme.is_element, self._scheme.nodes)))
        search = GenomeSearch(self._tables, elements, counts, self._library.seeds if self._library else None)

        def work(part: int) -> None:
            first, origin = part * PART_SIZE, max(part * PART_SIZE - _MARGIN, 0)
            codes = workspace.bases(origin, first + PART_SIZE + _MARGIN)
            rows, percents = self._stretch(codes, search)
            for edge in ("start", "end"):
                rows[edge] = (rows[edge] + origin).clip(first, first + PART_SIZE)
            own = percents[(first - origin) // BIN :][: PART_SIZE // BIN]
            workspace.save_result(part, rows[rows["start"] < rows["end"]], own)

        with evaluation_mode(self._network), exact_inference(), _one_thread_each() as pool:
            for _ in pool.map(work, parts):
                advance(1)

    def repeats(self, workspace: Workspace, parts: Iterable[int]) -> pd.DataFrame:
        """The table of those parts' repeats. Neighbours that touch are joined if they have one class and family."""
        rows, contigs = workspace.results("rows", parts), workspace.contigs
        joined = (rows["start"][1:] == rows["end"][:-1]) & (rows["strand"][1:] * rows["strand"][:-1] >= 0)
        joined &= (rows["label"][1:] == rows["label"][:-1]) & (rows["family"][1:] == rows["family"][:-1])
        firsts, lengths = np.flatnonzero(np.append(True, ~joined)[: len(rows)]), rows["end"] - rows["start"]
        sums = (np.add.reduceat(lengths * values, firsts) for values in (1, rows["score"], rows["strand"]))
        rows, (lengths, scores, strands) = rows[firsts], sums
        owners = contigs.start.searchsorted(rows["start"], "right") - 1
        starts = rows["start"] - contigs.start.to_numpy()[owners]
        families = np.array([*(self._library.names if self._library else []), ""], dtype=object)
        return pd.DataFrame(
            {
                "contig": contigs.name.to_numpy()[owners],
                "start": starts,
                "end": starts + lengths,
                "label": self._labels.to_numpy()[rows["label"]],
                "score": scores / lengths,
                "strand": np.array([".", "+", "-"], dtype=object)[np.sign(strands)],
                "family": families[rows["family"]],
            }
        )

    def scan(self, contigs: Iterable[Record], shard: tuple[int, int], advance: Advance) -> Iterator[ScanPart]:
        """The repeats of the shard's contigs, with the copy numbers of them all. ``advance`` counts bases."""
        with TemporaryDirectory(prefix="pvgenome-") as folder:
            workspace = Workspace(Path(folder))
            workspace.store(contigs, lambda bases: None)
            own = workspace.contigs[shard[0] - 1 :: shard[1]]
            spans = [
                range(a // PART_SIZE, (a + n) // PART_SIZE + 1) for a, n in zip(own.start, own.length, strict=True)
            ]
            if not (parts := sorted({part for span in spans for part in span})):
                return
            counts = workspace.kmer_counts(torch.get_num_threads(), lambda parts: None, keep=False)
            steps = iter(np.diff(np.linspace(0, own.length.sum(), len(parts) + 1).astype(int)).tolist())
            self.run(workspace, counts, parts, lambda _: advance(next(steps)))
            hits, percents = self.repeats(workspace, parts), workspace.results("percents", parts)
        values, tracks = np.where(percents == _GAP, np.float32("nan"), percents / np.float32(100)), []
        for name, start, length in zip(own.name, own.start, own.length, strict=True):
            first = (int(np.searchsorted(parts, start // PART_SIZE)) * PART_SIZE + start % PART_SIZE) // BIN
            tracks.append((name, length, values[first : first - (-length // BIN)]))
        yield ScanPart(hits[hits.contig.isin(own.name)].reset_index(drop=True), tracks, BIN)

    def _stretch(self, codes: Codes, search: "GenomeSearch") -> tuple[Any, Any]:
        """The rows of a stretch, which do not overlap, and the percentage of each bin that the segmenter gives."""
        from pvgenome.repeats import disjoint, tandem_arrays

        gaps = (codes.reshape(-1, BIN) == UNKNOWN).all(1)
        if gaps.all():
            return np.zeros(0, _ROW), np.full(len(gaps), _GAP, np.uint8)
        evidence = search(codes)
        with exact_inference():
            logits = self._segmenter(torch.from_numpy(evidence.tracks).unsqueeze(0).to(self._network.device))
        probabilities = logits[0].sigmoid().cpu().numpy() * ~gaps

        arrays = {SATELLITE: evidence.satellites(), SIMPLE_REPEAT: tandem_arrays(evidence.direct_repeats, True)}
        tandem = np.concatenate([_rows(spans, self._label_codes[label], 1.0) for label, spans in arrays.items()])
        long = tandem["end"] - tandem["start"] >= _LONG_TANDEM
        rows = np.concatenate([tandem[~long], self._elements(codes, evidence, probabilities), tandem[long]])
        owners, starts, ends = disjoint(codes, gaps, rows["start"].copy(), rows["end"].copy()).T
        rows = rows[owners]
        rows["start"], rows["end"] = starts, ends
        return rows[ends - starts >= _SHORTEST_ROW], np.where(gaps, _GAP, 100 * probabilities + 0.5).astype(np.uint8)

    def _elements(self, codes: Codes, evidence: "Evidence", probabilities: Any) -> Any:
        """The segments with their labels: their family's, or else the model's. Likely host genes are left out."""
        from pvgenome.evidence import strongest_support
        from pvgenome.repeats import segments

        found = segments(evidence, probabilities, self._threshold, self._tables.tops)
        firsts, lasts, sums = (
            found[:, 0] // BIN,
            -(-found[:, 1] // BIN),
            np.append(0, probabilities.cumsum(dtype=float)),
        )
        rows = _rows(found, self._family_labels[found[:, 2]], (sums[lasts] - sums[firsts]) / (lasts - firsts))
        rows["family"], rows["strand"] = found[:, 2:].T

        unlabelled = np.flatnonzero(rows["label"] == self._label_codes[UNKNOWN_LABEL])
        excess = (found[:, 1] - found[:, 0] - _LONGEST_CLASSIFIED).clip(0) // 2
        spans = (found[:, :2] + excess[:, None] * [1, -1])[unlabelled].tolist()
        scores = score(self._network, [codes[start:end] for start, end in spans])
        calls, scheme = self._scheme.calls(scores.known()), self._scheme
        rows["label"][unlabelled] = [self._label_codes[label] for label in calls.labels]
        orders = np.array([scheme.nodes.index(scheme.top_level(node)) for node in calls.nodes], np.int64)
        strands = strongest_support(scores.matches, orders).strand * (calls.labels != UNKNOWN_LABEL)
        rows["strand"][unlabelled] = np.where(strands, strands, rows["strand"][unlabelled])
        return np.delete(rows, unlabelled[np.array(calls.notes, dtype=object) == HOST_GENE_NOTE])


def _rows(spans: Any, labels: Any, scores: Any) -> Any:
    rows = np.zeros(len(spans), _ROW)
    rows["start"], rows["end"] = spans[:, 0], spans[:, 1]
    rows["label"], rows["family"], rows["score"] = labels, -1, scores
    return rows


@contextmanager
def _one_thread_each() -> Iterator[ThreadPoolExecutor]:
    """A pool that takes the place of torch's threads. Their number could change how a sum is rounded."""
    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
