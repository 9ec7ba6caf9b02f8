"""``pvgenome predict``."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pvgenome
from pvgenome.cli._options import (
    CoordinatesOption,
    DeviceOption,
    ModelOption,
    ReferenceOption,
    SequencesArgument,
    ShardOption,
    TableOutputOption,
    ThreadsOption,
    check_sequences,
    parse_shard,
)
from pvgenome.cli._output import check_output, write_tables

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)


def predict(
    sequences: SequencesArgument,
    model: ModelOption = None,
    output: TableOutputOption = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            metavar="P",
            help="Minimum probability of a label. Below it, the parent label (LTR for LTR/Copia) or Unknown is "
            "reported. Default: 0.7 for hierarchical labels, otherwise no threshold.",
        ),
    ] = None,
    regions: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Treat the input as a genome, and classify the intervals in this file: BED, GFF, GTF, "
            "RepeatMasker .out, or a table from UCSC or R.",
        ),
    ] = None,
    coordinates: CoordinatesOption = None,
    reference: ReferenceOption = None,
    shard: ShardOption = "1/1",
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Classify sequences, and write a row for each, in the input order."""
    from pvgenome.stored import find_model

    part, path = parse_shard(shard), find_model(model)
    check_output(output, inputs=[sequences, path, regions or path, reference or path])
    if not regions:
        check_sequences(sequences)
    loaded = pvgenome.load(path, device=device, threads=threads)
    tables = loaded.predict_chunks(
        sequences, threshold=threshold, shard=part, regions=regions, reference=reference, coordinates=coordinates
    )
    labels, reasons = Counter[str](), Counter[str]()
    write_tables(_counted(tables, labels, reasons), output)
    _log.info(_summary(labels, reasons, shard if part[1] > 1 else ""))


def _counted(tables: "Iterable[pd.DataFrame]", labels: Counter[str], reasons: Counter[str]) -> "Iterator[pd.DataFrame]":
    """Pass the tables on, and count the labels that were called and the reasons for which records were skipped."""
    for table in tables:
        skipped = table["probability" if "label" in table else "value"].isna()
        labels.update(table.label[~skipped].tolist() if "label" in table else [""] * int((~skipped).sum()))
        reasons.update(note.partition(":")[0] for note in table.note[skipped])
        yield table


def _summary(labels: Counter[str], reasons: Counter[str], shard: str) -> str:
    from pvgenome.labels import UNKNOWN_LABEL

    unknown = f" ({labels[UNKNOWN_LABEL]:,} of them as {UNKNOWN_LABEL})" if labels[UNKNOWN_LABEL] else ""
    why = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
    return (
        f"{labels.total() + reasons.total():,} record(s) read{f' for shard {shard}' if shard else ''}: "
        f"{labels.total():,} called{unknown}, {reasons.total():,} skipped{f' as unclassified ({why})' if why else ''}."
    )
