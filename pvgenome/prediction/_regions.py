"""The intervals of a genome as records, and their coordinates as columns of the table of predictions."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from pvgenome.formats import Interval, check_within, open_genome, read_annotation
from pvgenome.sequence import Record

_log = logging.getLogger(__name__)

# A model with evidence has a column `strand` of its own.
_COLUMNS = ["contig", "start", "end", "region_strand"]


def region_tables(
    predict: Callable[[Iterable[Record]], Iterable[pd.DataFrame]],
    genome: Path,
    regions: Path,
    coordinates: str | None,
    shard: tuple[int, int],
) -> Iterator[pd.DataFrame]:
    """The tables that ``predict`` makes of the shard's intervals, with their places as the last columns."""
    annotation = read_annotation(regions, coordinates=coordinates)
    _log.info(annotation.summary)
    places = ((row.contig, row.start, row.end, row.strand) for row in annotation.intervals[shard[0] - 1 :: shard[1]])
    for table in predict(_records(genome, annotation.intervals, regions)):
        yield table.join(pd.DataFrame(list(islice(places, len(table))), columns=_COLUMNS))


def _records(genome_path: Path, intervals: Sequence[Interval], regions: Path) -> Iterator[Record]:
    """All intervals are checked before the first is given."""
    with open_genome(genome_path) as genome:
        for interval in intervals:
            check_within(genome, interval, regions)
        for interval in intervals:
            yield Record(interval.name or f"{interval.contig}:{interval.start}-{interval.end}", interval.bases(genome))
