"""Runs the studies in studies.yaml, and prints their tables. Stop it at any time: the same command resumes."""

import argparse
import json
import logging
import multiprocessing
import shutil
import sys
import time
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.metrics import matthews_corrcoef
from study_plan import STUDIES, Cell, Run, cells, read_results, read_studies, record, runs_needed
from study_tables import write_figure, write_tables

import pvgenome


def _trained(run: Run, work: Path, threads: int, device: str) -> "pvgenome.Model":
    """The run's model, after whatever training it still lacks."""
    logging.getLogger("pvgenome").setLevel(logging.ERROR)
    cell, out = run.cell, work / run.key
    settings = {"locator_steps": 0, **run.settings}
    return pvgenome.train(
        _with_less_training(cell, out) if cell.fraction < 1 else cell.source,
        config=settings.pop("config", "default"),
        overrides=settings,
        seed=int(run.seed),
        out=out,
        data_dir=cell.data_dir,
        device=device,
        threads=threads,
        resume=True,
        progress=False,
        report=False,
    )


def run_ensemble(run: Run, work: Path, threads: int, device: str) -> dict[str, Any]:
    """The scores of the members' mean probabilities."""
    models, scores = [_trained(member, work, threads, device) for member in run.members], {}
    for split in ("valid", "test"):
        rows = pvgenome.load_dataset(run.cell.source, split=split, data_dir=run.cell.data_dir)
        reports = pd.concat(model.predict(rows.sequence.tolist()).filter(regex="^p_") for model in models)
        calls = reports.groupby(level=0).mean().fillna(0).idxmax(axis=1).astype(str).str.removeprefix("p_")
        scores[split] = round(matthews_corrcoef(rows.label, calls), 4)
    return scores


def run_training(run: Run, work: Path, threads: int, device: str) -> dict[str, Any]:
    """One training. Its time is the CPU's, or unknown if it was resumed."""
    resumed, start = (work / run.key).exists(), time.process_time()
    model = _trained(run, work, threads, device)
    seconds, metrics = time.process_time() - start, json.loads((work / run.key / "metrics.json").read_bytes())
    curvatures = list(metrics["curvature"].values())
    return {
        "valid": round(metrics["valid"]["mcc"], 4),
        "test": round(metrics["test"]["mcc"], 4),
        "kmer": round(metrics["test"]["kmer_mcc"], 4),
        "K": round(curvatures[-1], 3) if curvatures else None,
        "parameters": metrics["parameters"],
        "epochs": metrics["epochs"],
        "seconds": None if resumed else round(seconds),
        "origin": model.info["data"]["origin"],
    }


def _with_less_training(cell: Cell, out: Path) -> Path:
    """The set with the same fraction of each class's training rows, whatever the seed."""
    folder = out / "data"
    folder.mkdir(parents=True, exist_ok=True)
    for split in ("train", "valid", "test"):
        rows = pvgenome.load_dataset(cell.source, split=split, data_dir=cell.data_dir)
        rows = rows.groupby("label").sample(frac=cell.fraction, random_state=0) if split == "train" else rows
        rows.to_csv(folder / f"{split}.csv", index=False)
    return folder


def run_all(planned: list[Cell], arguments: argparse.Namespace) -> None:
    """Start each run once the results that it depends on are there."""
    running: dict[Future[dict[str, Any]], Run] = {}
    with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("spawn")) as pool:
        while True:
            results, busy = read_results(arguments.results), {run.key for run in running.values()}
            needed = {run.key: run for cell in planned for run in runs_needed(cell, results) if run.key not in busy}
            for run in list(needed.values())[: arguments.jobs - len(running)]:
                job = run_ensemble if run.members else run_training
                running[pool.submit(job, run, arguments.work, arguments.threads, arguments.device)] = run
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                run = running.pop(future)
                try:
                    result = future.result()
                except pvgenome.NotFiniteError:
                    result = {"valid": 0.0, "test": 0.0, "diverged": True}
                record(arguments.results, run, result)
                # A folder stays until its ensemble is scored, and that of a diverged run stays to be looked into.
                for finished in run.members if run.cell.ensemble or "diverged" in result else [run]:
                    shutil.rmtree(arguments.work / finished.key, ignore_errors=True)
                print(*run.names.values(), f"validation MCC {result['valid']:.3f}", sep="\t", file=sys.stderr)


def main() -> None:
    """Do the runs that are missing from the results file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help="names in the list of runs; default: all whose data are present")
    parser.add_argument("--gue", type=Path, help="a GUE task's folder, or one with any number of them below it")
    parser.add_argument("--teb", type=Path, help="the folder with TEB's files; default: pvgenome's data folder")
    parser.add_argument("--list", type=Path, default=STUDIES, help="YAML list of runs")
    parser.add_argument("--results", type=Path, help="CSV of finished runs; default: results.csv in --work")
    parser.add_argument("--work", type=Path, default=Path("study-runs"), help="folder for unfinished runs")
    parser.add_argument("--epochs", type=int, help="override every run's epochs, for a short trial")
    parser.add_argument("--seeds", type=int, help="override every study's number of seeds")
    parser.add_argument("--jobs", type=int, default=2, help="number of parallel runs")
    parser.add_argument("--threads", type=int, default=1, help="CPU threads for each run")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--no-runs", action="store_true", help="only make the tables of what has been run")
    parser.add_argument("--page", type=Path, help="a Markdown file whose marked tables to rewrite")
    parser.add_argument("--figure", type=Path, help="where to draw the comparison of the geometries")
    arguments = parser.parse_args()
    arguments.results = arguments.results or arguments.work / "results.csv"

    try:
        studies = read_studies(arguments.list, arguments.studies)
        planned = list(cells(studies, arguments))
        if not arguments.no_runs:
            run_all([cell for cell in planned if cell.source], arguments)
    except pvgenome.InputError as error:
        parser.exit(2, f"Error: {error}\n")
    results = read_results(arguments.results)
    write_tables(planned, results, studies, arguments.page)
    if arguments.figure:
        write_figure(planned, results, studies, arguments.figure)


if __name__ == "__main__":
    main()
