"""Test MCC, time and memory of whole training runs, over seeds. They leave the locator out."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from measure import measure


def main() -> None:
    """Print a line for each seed, and the mean."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="bundled:SINEs", help="as for pvgenome train")
    parser.add_argument("--config", default="default", help="a preset or a YAML file")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="random seeds, one run for each")
    parser.add_argument("--epochs", type=int, default=10, help="epochs of each run")
    parser.add_argument("--set", action="append", default=[], dest="settings", help="as for pvgenome train")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the runs")
    arguments = parser.parse_args()

    scores = []
    with tempfile.TemporaryDirectory() as scratch:
        for seed in arguments.seeds:
            out = Path(arguments.keep or scratch, f"seed{seed}")
            flags = ["--dataset", arguments.dataset, "--config", arguments.config, "--seed", seed, "--out", out]
            flags += [f"--set={setting}" for setting in arguments.settings]
            cost = measure("train", *flags, "--epochs", arguments.epochs, "--set", "locator_steps=0")
            metrics = json.loads((out / "metrics.json").read_bytes())
            scores.append(metrics["test"]["mcc"])
            print(
                f"seed {seed}: test MCC {scores[-1]:.4f}, valid {metrics['valid']['mcc']:.4f}, "
                f"baselines {metrics['test']['baseline_mcc']:.3f} and {metrics['test']['kmer_mcc']:.3f}, "
                f"{metrics['parameters']:,} parameters, "
                f"K {[round(K, 3) for K in metrics['curvature'].values()]}, "
                f"{cost.seconds:.0f} s, {cost.megabytes:.0f} MB",
                flush=True,
            )
    spread = f" +- {statistics.stdev(scores):.4f}" if len(scores) > 1 else ""
    print(f"{arguments.dataset}, {arguments.config}: test MCC {statistics.mean(scores):.4f}{spread}")


if __name__ == "__main__":
    main()
