"""Many sequences in one buffer, at a byte a base."""

from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from pvgenome.sequence._alphabet import Codes


class Sequences:
    """Rows of codes, which are read as views of the buffer."""

    def __init__(self, rows: Iterable[Codes]) -> None:
        buffer, offsets = bytearray(), array("q", [0])
        for row in rows:
            buffer.extend(row.data)
            offsets.append(len(buffer))
        self.codes = np.frombuffer(buffer, dtype=np.uint8)
        self._offsets = offsets
        self.starts, self.lengths = np.frombuffer(offsets, dtype=np.int64)[:-1], np.diff(offsets)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> Codes:
        return self.codes[self._offsets[index] : self._offsets[index + 1]]

    def __iter__(self) -> Iterator[Codes]:
        return map(self.__getitem__, range(len(self)))
