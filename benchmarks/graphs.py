"""The papers' graph experiments. Stop it at any time: the same command resumes. See docs/graphs-and-images.md."""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable, Collection, Iterator
from itertools import product
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple

import torch
from joblib import Parallel, delayed
from pages import show_tables
from papers import hgcn, pvnn
from papers.graph import GRAPHS, Graph, find_graph, read_graph
from papers.results import Cell, Results, fingerprint
from papers.stopping import Best, Budget

from pvgenome import InputError

TASKS: dict[str, tuple[Callable[[Graph, str, str, list[int], Budget], list[Best]], str]] = {
    "pvnn": (pvnn.classify, "accuracy"),
    "hgcn": (hgcn.classify, "f1"),
    "links": (hgcn.predict_links, "auc"),
}


class Table(NamedTuple):
    """Each model on each graph under each protocol."""

    task: str
    models: Collection[str]
    graphs: list[str]
    protocols: list[str]
    budget: Budget


TABLES = {
    "pvnn": Table("pvnn", ["PVNN"], GRAPHS[1:], ["published"], Budget(2000, 2000)),
    "networks": Table("pvnn", pvnn.NETWORKS, GRAPHS, ["published", "sound"], Budget(2000, 100)),
    "ablations": Table("pvnn", pvnn.ABLATIONS, GRAPHS[1:], ["published", "sound"], Budget(300, 100)),
    "hgcn": Table("hgcn", hgcn.HEADS, GRAPHS, ["assumed"], Budget(2000, 100)),
    "links": Table("links", hgcn.FC_LAYERS, GRAPHS, ["assumed"], Budget(500, 100)),
}


class Job(NamedTuple):
    """A table entry, with everything needed to run it."""

    cell: Cell
    file: Path
    budget: Budget


def jobs_of(table: Table, arguments: argparse.Namespace) -> Iterator[Job]:
    """The table's entries that the options select."""
    budget = Budget(arguments.epochs or table.budget.epochs, arguments.patience or table.budget.patience)
    models = [model for model in table.models if model in (arguments.model or table.models)]
    for name in dict.fromkeys(arguments.dataset or table.graphs):
        file = find_graph(arguments.data, name)
        given = f"{fingerprint(file.read_bytes())} {budget.epochs}/{budget.patience}"
        for protocol, model in product(table.protocols, models):
            yield Job(Cell(table.task, name, model, protocol, given), file, budget)


def run_training(job: Job, seeds: list[int]) -> tuple[Cell, list[int], list[Best], float]:
    """The runs, and their CPU time. Networks this small gain nothing from a second thread."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # weight decay makes such numbers, on which a CPU is slow
    cell, start = job.cell, time.process_time()
    bests = TASKS[cell.task][0](read_graph(job.file), cell.model, cell.protocol, seeds, job.budget)
    return cell, seeds, bests, time.process_time() - start


def summary(cell: Cell, scores: list[float]) -> dict[str, object]:
    """One entry as --json prints it."""
    names = {"dataset": cell.dataset, "model": cell.model, "protocol": cell.protocol}
    spread = round(stdev(scores), 4) if len(scores) > 1 else None
    return names | {TASKS[cell.task][1]: round(mean(scores), 4), "std": spread, "by_seed": scores}


def main() -> None:
    """Do the runs that are missing from the results file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"{', '.join(TABLES)}, or all; default: pvnn")
    parser.add_argument("--data", type=Path, required=True, help="the folder with airport.npz and the others")
    parser.add_argument(
        "--dataset", action="append", type=str.lower, help="graph to run instead of the table's; may be repeated"
    )
    parser.add_argument("--model", action="append", help="only this row of the table; may be repeated")
    parser.add_argument("--seeds", type=int, default=5, help="number of seeds")
    parser.add_argument("--epochs", type=int, help="maximum epochs, instead of the table's")
    parser.add_argument("--patience", type=int, help="early-stopping patience in epochs, instead of the table's")
    parser.add_argument("--jobs", type=int, default=2, help="number of parallel runs")
    parser.add_argument(
        "--results", type=Path, default=Path("paper-runs/graphs.csv"), help="CSV of finished runs, to append to"
    )
    parser.add_argument("--json", action="store_true", help="print a line for each entry, with scores from 0 to 1")
    parser.add_argument("--page", type=Path, help="a Markdown file whose marked tables to rewrite")
    arguments = parser.parse_args()
    names = list(TABLES) if "all" in arguments.tables else arguments.tables or ["pvnn"]
    if unknown := set(names) - set(TABLES):
        parser.error(f"There is no table {unknown.pop()!r}. Choose from {', '.join(TABLES)}.")
    models = dict.fromkeys(model for name in names for model in TABLES[name].models)
    if unknown := set(arguments.model or []) - set(models):
        parser.error(f"There is no model {unknown.pop()!r} in {', '.join(names)}. Choose from {', '.join(models)}.")
    if any(count is not None and count < 1 for count in (arguments.seeds, arguments.epochs, arguments.patience)):
        parser.error("--seeds, --epochs and --patience must be 1 or more.")

    # For the workers. glibc would give each large tensor fresh pages, which doubles the time on PubMed.
    os.environ.update({"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)})
    results, seeds = Results(arguments.results), arguments.seeds
    try:
        tables = {name: found for name in names if (found := list(jobs_of(TABLES[name], arguments)))}
        jobs = dict.fromkeys(job for table in tables.values() for job in table)
        needed = [delayed(run_training)(job, left) for job in jobs if (left := results.missing(job.cell, seeds))]
        at_once = min(arguments.jobs, len(needed)) or 1
        for cell, *outcome in Parallel(at_once, return_as="generator_unordered", batch_size=1)(needed):
            results.add(cell, *outcome)
            print("Finished:", *cell[:4], file=sys.stderr)
    except InputError as error:
        parser.exit(2, f"Error: {error}\n")
    if arguments.json:
        for job in jobs:
            print(json.dumps(summary(job.cell, list(results.scores(job.cell, seeds).values()))))
    else:
        cells = {name: [job.cell for job in table] for name, table in tables.items()}
        show_tables({name: results.table(cells[name], seeds) for name in cells}, arguments.page)


if __name__ == "__main__":
    main()
