"""The papers' image experiments. Stop it at any time: the same command resumes. See docs/graphs-and-images.md."""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from pages import show_tables
from papers.image_sets import ImageSet, read_images
from papers.image_training import HEADS, Machine, from_scratch, frozen_features, on_frozen
from papers.results import Cell, Results, fingerprint
from papers.stopping import Budget

from pvgenome import InputError, NotFiniteError

WEIGHTS = "https://huggingface.co/timm/resnet18.a1_in1k/resolve/main/model.safetensors"


def recipe(data: ImageSet, machine: Machine, results: Results, arguments: argparse.Namespace) -> Iterator[Cell]:
    """Train a ResNet-18 with each head."""
    epochs = arguments.epochs or 200
    given = f"{data.fingerprint} {epochs}"
    for head in arguments.head:
        cell = Cell("recipe", data.name, head, "published", given)
        for seed in results.missing(cell, arguments.seeds):
            start, checkpoint = time.monotonic(), arguments.work / f"{fingerprint(repr((cell, seed)).encode())}.pt"
            best = from_scratch(data, head, seed, epochs, machine, checkpoint)
            results.add(cell, [seed], [best], time.monotonic() - start)
            checkpoint.unlink()
        yield cell


def frozen(data: ImageSet, machine: Machine, results: Results, arguments: argparse.Namespace) -> Iterator[Cell]:
    """Train each head on the features of a trained ResNet-18."""
    budget = Budget(arguments.epochs or 100, patience=10)
    source = f"{data.fingerprint}-{fingerprint(arguments.weights.read_bytes()) if arguments.weights else 'timm'}"
    for head in arguments.head:
        cell = Cell("frozen", data.name, head, "reduced", f"{source} {budget.epochs}/{budget.patience}")
        if seeds := results.missing(cell, arguments.seeds):
            features = _kept_features(data, machine, arguments.weights, arguments.work / f"features-{source}.pt")
            start = time.monotonic()
            bests = on_frozen(data, features, head, seeds, budget)
            results.add(cell, seeds, bests, time.monotonic() - start)
            print("Finished:", *cell[:3], file=sys.stderr)
        yield cell


def _kept_features(data: ImageSet, machine: Machine, weights: Path | None, kept: Path) -> torch.Tensor:
    if not kept.exists():
        downloaded = kept.with_name("resnet18.a1_in1k.safetensors")
        if not (weights or downloaded.exists()):
            torch.hub.download_url_to_file(WEIGHTS, str(downloaded), progress=sys.stderr.isatty())
        torch.save(frozen_features(data, weights or downloaded, machine), kept.with_suffix(".part"))
        kept.with_suffix(".part").replace(kept)
    features: torch.Tensor = torch.load(kept, weights_only=True)
    return features


def main() -> None:
    """Do the runs that are missing from the results file."""
    tables = {"recipe": recipe, "frozen": frozen}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables, help="from scratch, as the papers do; or the heads on frozen features")
    parser.add_argument("--data", type=Path, nargs="+", required=True, help="data sets, or a folder of .npz files")
    parser.add_argument("--head", action="append", choices=HEADS, help="head to train; may be repeated; default: all")
    parser.add_argument("--seeds", type=int, default=5, help="number of seeds")
    parser.add_argument("--epochs", type=int, help="number of epochs; default: 200, or for frozen at most 100")
    parser.add_argument("--weights", type=Path, help="a ResNet-18's safetensors; default: download timm's")
    parser.add_argument("--device", type=torch.device, default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--workers", type=int, help="data-loading processes; default: 8 with a GPU, otherwise 0")
    parser.add_argument("--work", type=Path, default=Path("paper-runs"), help="folder for checkpoints and features")
    parser.add_argument("--results", type=Path, help="CSV of finished runs; default: images.csv in --work")
    parser.add_argument("--page", type=Path, help="a Markdown file whose marked tables to rewrite")
    arguments = parser.parse_args()
    if arguments.seeds < 1 or (arguments.epochs is not None and arguments.epochs < 1):
        parser.error("--seeds and --epochs must be 1 or more.")
    arguments.head = dict.fromkeys(arguments.head or HEADS)
    usual = 8 if arguments.device.type == "cuda" else 0
    machine = Machine(arguments.device, usual if arguments.workers is None else arguments.workers)
    results = Results(arguments.results or arguments.work / "images.csv")
    torch.backends.cudnn.benchmark = True
    try:
        sets = [read_images(file) for path in arguments.data for file in sorted(path.glob("*.npz")) or [path]]
        arguments.work.mkdir(parents=True, exist_ok=True)
        cells = [cell for data in sets for cell in tables[arguments.table](data, machine, results, arguments)]
    except (InputError, NotFiniteError, OSError) as error:
        parser.exit(2, f"Error: {error}\n")
    show_tables({arguments.table: results.table(cells, arguments.seeds)}, arguments.page)


if __name__ == "__main__":
    main()
