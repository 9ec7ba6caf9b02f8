"""``pvgenome evaluate``."""

import json
from typing import Annotated

import typer

import pvgenome
from pvgenome._errors import InputError
from pvgenome.cli._options import DataDirOption, DeviceOption, ThreadsOption
from pvgenome.cli._output import write_stdout
from pvgenome.cli._report import comparison, report


def evaluate(
    dataset: Annotated[
        str,
        typer.Option(
            metavar="NAME|PATH",
            help="The labelled data: a name from `pvgenome data list`, a folder of splits or of classes, "
            "or one FASTA library or table.",
        ),
    ],
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="The model to use: a model file, a run folder or the name of a shipped model. Default: the newest "
            "finished run under ./runs, else the shipped model of that data set, or TEs for files of your own.",
        ),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help="A second model. Report the difference in MCC on the same rows, with a paired interval.",
        ),
    ] = None,
    split: Annotated[str, typer.Option(metavar="train|valid|test", help="The split to evaluate on.")] = "test",
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the scores as JSON, with the keys of metrics.json.")
    ] = False,
    data_dir: DataDirOption = None,
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Evaluate a model on labelled data: MCC, precision, recall and baselines."""
    from pvgenome.datasets import checked_split, locate
    from pvgenome.stored import newest_run, shipped_model, shipped_names

    split = checked_split(split)
    entry = locate(dataset, data_dir).entry  # refuses a wrong name before torch is imported
    if model is None and entry and not newest_run():
        if entry.name not in shipped_names():
            raise InputError(f"No shipped model was trained on {entry.name}. Train one, or give --model.")
        model = str(shipped_model(entry.name))
    loaded = pvgenome.load(model, device=device, threads=threads)
    if against is None:
        scores, text = loaded.evaluate(dataset, split=split, data_dir=data_dir), report
    else:
        other = pvgenome.load(against, device=device, threads=threads)
        scores, text = loaded.compare(other, dataset, split=split, data_dir=data_dir), comparison
    write_stdout(f"{json.dumps(scores) if as_json else text(split, scores)}\n")
