"""``pvgenome train``."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import pvgenome
from pvgenome._shipped import presets
from pvgenome.cli._options import DataDirOption, DeviceOption, ThreadsOption, TranslateOption
from pvgenome.cli._output import write_stdout
from pvgenome.cli._report import report
from pvgenome.cli._terminal import printable
from pvgenome.runs import REPORT_FILE, read_metrics


def train(
    dataset: Annotated[
        str,
        typer.Option(
            metavar="NAME|PATH",
            help="The training data: a name from `pvgenome data list`, a folder of splits or of classes, "
            "or one labelled FASTA library or table.",
        ),
    ],
    config: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help=f"The settings: a preset ({', '.join(presets())}) or a YAML file."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Change one setting, as in model.dropout=0.2. May be repeated."
        ),
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="Number of passes over the training split.")] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Random seed for the initial weights, batches and augmentation.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Folder for the model, scores and report. Default: runs/<dataset>-<time>."),
    ] = None,
    background: Annotated[
        Path | None,
        typer.Option(
            metavar="FASTA", help="DNA without elements, used as negatives so that the model can scan genomes."
        ),
    ] = None,
    translate: TranslateOption = False,
    data_dir: DataDirOption = None,
    device: DeviceOption = "auto",
    devices: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Number of GPUs, or of CPU processes, on each node. Default: 1."),
    ] = None,
    nodes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Number of machines, when started by torchrun or srun.")
    ] = None,
    threads: ThreadsOption = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Resume the run in --out, or else the data set's newest unfinished run.")
    ] = False,
) -> None:
    """Train a model, and evaluate its best epoch on the test split."""
    from pvgenome.config import parse_assignments

    model = pvgenome.train(
        dataset,
        config=config,
        overrides=parse_assignments([*(settings or []), *["translate=true"] * translate]),
        epochs=epochs,
        seed=seed,
        out=out,
        data_dir=data_dir,
        background=background,
        device=device,
        devices=devices,
        nodes=nodes,
        threads=threads,
        resume=resume,
    )
    folder = model.path.parent
    metrics = read_metrics(folder)
    kept = (
        f"Kept epoch {metrics['best_epoch']} of {metrics['epochs']}, with validation MCC {metrics['valid']['mcc']:.3f}."
    )
    page = folder / REPORT_FILE  # which a run of an earlier release lacks
    report_line = f"Report: {printable(str(page))}\n" if page.exists() else ""
    write_stdout(
        f"{kept}\nModel: {printable(str(model))}.\n\n{report('test', metrics['test'])}\n\n"
        f"{report_line}Next: pvgenome predict seqs.fasta --model {printable(shlex.quote(str(folder)))}\n"
    )
