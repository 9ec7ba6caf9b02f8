"""The locator's probability for every bin of every contig, in batches of one size whatever the contigs' lengths."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import torch
from numpy.typing import NDArray

from pvgenome._errors import NotFiniteError
from pvgenome.model import Locator, exact_inference
from pvgenome.sequence import UNKNOWN, Codes, Record

Track = NDArray[np.float32]


def tracks(
    locator: Locator, contigs: Iterable[Record], advance: Callable[[int], object] = lambda bases: None
) -> Iterator[list[tuple[Record, Track]]]:
    """The contigs in order, a few at a time, each with a value for every bin from its start. A gap's bins are NaN."""
    batch, whole, bases_at_once = _Batch(locator), [], locator.bases_at_once()
    step = bases_at_once // locator.bin
    for contig in contigs:
        track = np.full(math.ceil(len(contig.codes) / locator.bin), np.nan, np.float32)
        for first in range(0, len(track), step):
            batch.add(contig.codes, first * locator.bin, track[first : first + step])
            if batch.size >= bases_at_once:
                advance(batch.run())
        whole.append((contig, track))
        if not batch.size or len(track) > step or len(whole) > step:
            advance(batch.run())
            yield whole
            whole = []
        del contig  # or a chromosome would stay in memory while the next is read
    advance(batch.run())
    if whole:
        yield whole


class _Batch:
    """Pieces end to end in one row, each with the margins that its bins see. Beyond a contig lie unknown bases."""

    def __init__(self, locator: Locator) -> None:
        self._locator = locator
        self._row, self._bases = bytearray(), 0
        self._places: list[tuple[int, Track]] = []

    @property
    def size(self) -> int:
        return len(self._row)

    def add(self, codes: Codes, start: int, out: Track) -> None:
        margin, length, filler = self._locator.margin, len(out) * self._locator.bin, bytes([UNKNOWN])
        piece = codes[max(start - margin, 0) : start + length + margin].tobytes()
        self._bases += min(length, len(codes) - start)
        if piece.strip(filler):
            piece = (filler * max(margin - start, 0) + piece).ljust(length + 2 * margin, filler)
            if piece.startswith(filler * margin) and self._row.endswith(filler * margin):
                del self._row[len(self._row) - margin :]  # two contigs share the margin between them
            self._places.append(((len(self._row) + margin) // self._locator.bin, out))
            self._row += piece

    def run(self) -> int:
        """Fill the pieces' tracks, start anew, and say how many bases that covered."""
        if self._row:
            codes = np.frombuffer(self._row, np.uint8)
            with exact_inference():
                logits = self._locator(torch.from_numpy(codes).unsqueeze(0).to(self._locator.device))[0].cpu()
            if not logits.isfinite().all():
                raise NotFiniteError("The locator gave a score that is not finite. Train the model anew.")
            values = logits.sigmoid().numpy()
            values[(codes == UNKNOWN).reshape(len(values), -1).all(1)] = np.nan
            for first, out in self._places:
                out[:] = values[first : first + len(out)]
        bases, self._row, self._bases, self._places = self._bases, bytearray(), 0, []
        return bases
