"""``pvgenome train``."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

import pvgenome
from pvgenome._choices import LOGGERS
from pvgenome._errors import InputError
from pvgenome._shipped import presets
from pvgenome.cli._options import DataDirOption, DeviceOption, ThreadsOption, TranslateOption
from pvgenome.cli._output import write_stdout
from pvgenome.cli._report import folds_report, report
from pvgenome.cli._terminal import printable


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
    init: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help="Fine-tune this model: start from its settings, its body, and its head for the classes that stay.",
        ),
    ] = None,
    freeze: Annotated[
        list[str] | None,
        typer.Option(metavar="LAYER", help="Leave this layer as it is, such as blocks or fc. May be repeated."),
    ] = None,
    regression: Annotated[
        bool, typer.Option("--regression", help="The labels are measurements: predict them as numbers.")
    ] = False,
    patience: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop after N epochs without a better validation score.")
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, metavar="K", help="Cross-validate in K folds, which keep near-copies together."),
    ] = None,
    logger: Annotated[
        str | None, typer.Option(metavar="|".join(LOGGERS), help="Also send the settings and scores to this logger.")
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
    from pvgenome.stored import REPORT_FILE, read_metrics

    flags: dict[str, object] = {
        "epochs": epochs,
        "seed": seed,
        "init": init,
        "patience": patience,
        "translate": translate or None,
    }
    flags |= {"freeze": freeze or None, "regression": regression or None}
    overrides = parse_assignments(settings or [])
    overrides |= {key: value for key, value in flags.items() if value is not None}
    options: dict[str, Any] = {"config": config, "overrides": overrides, "out": out, "data_dir": data_dir}
    options |= {"device": device, "threads": threads, "resume": resume, "logger": logger}
    if folds:
        if background or (devices or 1) > 1 or (nodes or 1) > 1:
            raise InputError("--folds cannot be combined with --background, --devices or --nodes.")
        result = pvgenome.cross_validate(dataset, folds=folds, **options)
        write_stdout(f"{folds_report(result.scores)}\n\nCalls: {printable(str(result.folder / 'calls.tsv'))}\n")
        return
    model = pvgenome.train(dataset, background=background, devices=devices, nodes=nodes, **options)
    folder = model.path.parent
    metrics = read_metrics(folder)
    score = f"MCC {valid['mcc']:.3f}" if "mcc" in (valid := metrics["valid"]) else f"r {valid['pearson']:.3f}"
    kept = f"Kept epoch {metrics['best_epoch']} of {metrics['epochs']}, with validation {score}."
    page = folder / REPORT_FILE
    report_line = f"Report: {printable(str(page))}\n" if page.exists() else ""
    write_stdout(
        f"{kept}\nModel: {printable(str(model))}.\n\n{report('test', metrics['test'])}\n\n"
        f"{report_line}Next: pvgenome predict seqs.fasta --model {printable(shlex.quote(str(folder)))}\n"
    )
