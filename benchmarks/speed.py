"""What the hyperbolic layers cost beside Euclidean ones, and the commands beside the network. Run it alone."""

import argparse
import copy
import json
import logging
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from bare import Bare
from measure import interleaved, random_dna
from torch import Tensor, nn

import pvgenome
from pvgenome.model import exact_float32, pick_device

Figures = dict[str, dict[str, float]]

TWIN = {"conv": "euclidean", "norm": "batch", "activation": "direct", "fc": "euclidean", "head": "euclidean"}
PARTS = ("layers", "predict", "start", "train")


class Bench:
    """Each part gives figures by case."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder, self.device, self.rng = options, folder, options.device, random.Random(0)
        for split in ("train", "valid", "test"):
            rows = (f"{random_dna(self.rng, options.length)},{n % 2}\n" for n in range(16))
            (folder / f"{split}.csv").write_text("sequence,label\n" + "".join(rows))

    def layers(self) -> Figures:
        """Milliseconds for a batch, and the ratios. A training step includes AdamW's."""
        bases = torch.randint(4, (self.options.batch, self.options.length), device=self.device)
        x, figures = nn.functional.one_hot(bases, 4).float().mT, {}
        for preset in ("default", "paper"):
            bare = Bare(preset, self.options.length).to(self.device)
            networks = {"pv": self._model(preset).network, "twin": self._model(preset, **TWIN).network, "bare": bare}
            for task, make in (("inference", self._inference), ("training step", self._training_step)):
                jobs = {name: make(copy.deepcopy(network), x) for name, network in networks.items()}
                interleaved(jobs, 3)
                seconds = interleaved(jobs, self.options.rounds)
                figures[f"{preset}, {task}"] = {
                    **{f"{name} ms": 1000 * time for name, time in seconds.items()},
                    "pv / twin": seconds["pv"] / seconds["twin"],
                    "twin / bare": seconds["twin"] / seconds["bare"],
                    "twin Mb/s": bases.numel() / seconds["twin"] / 1e6,
                }
        return figures

    def predict(self) -> Figures:
        """The whole command, start-up included, beside its network on batches that are ready in memory."""
        model, records, threads, figures = (
            self._model("default", window=max(self.options.record_lengths)),
            self.options.records,
            torch.get_num_threads(),
            {},
        )
        square = torch.randn(2048, 2048, device=self.device)
        for length in self.options.record_lengths:
            fasta = self._fasta(records, length)
            rows = min((2**16 if self.device == "cpu" else 2**20) // length, records)
            batch = torch.randint(4, (rows, length), dtype=torch.uint8, device=self.device)
            step, steps = self._inference(model.network, batch), max(records // rows // 3, 1)
            command = partial(self._command, "predict", fasta, "--model", model.path, "-o", self.folder / "out.tsv")
            network = partial(_repeat, step, steps)
            matmul = partial(_repeat, lambda: (square @ square)[0, 0].item(), 4)
            jobs = {
                "network": partial(network, threads),
                "all": partial(command, "--device", self.device, "--threads", threads),
                "matmul": partial(matmul, threads),
                "one": partial(command, "--device", self.device, "--threads", 1),
                "matmul on one": partial(matmul, 1),
            }
            step()
            seconds = interleaved(jobs, max(self.options.rounds // 30, 1))
            rate = steps * rows / seconds["network"]
            dense = 2 * (2 * length * 4 * 27 * 1024 + 2048 * 128)  # operations for a record, as matrix products
            figures[f"{records:,} records of {length} bases"] = {
                "seconds": seconds["all"],
                "Mb/s": records * length / seconds["all"] / 1e6,
                "network Mb/s": rate * length / 1e6,
                "fraction of network": records / seconds["all"] / rate,
                f"{threads} threads / 1": seconds["one"] / seconds["all"],
                "matmul GFLOP/s": 4 * 2 * 2048**3 / seconds["matmul"] / 1e9,
                f"matmul {threads} threads / 1": seconds["matmul on one"] / seconds["matmul"],
                "network / matmul": dense * rate / (4 * 2 * 2048**3 / seconds["matmul"]),
            }
        return figures

    def start(self) -> Figures:
        """Small jobs, in seconds and as multiples of importing torch."""
        jobs: dict[str, Callable[[], object]] = {
            "import torch": partial(subprocess.run, [sys.executable, "-c", "import torch"], check=True),
            "predict, ten records": partial(self._command, "predict", self._fasta(10, 180), "--model", "SINEs"),
            "--help": partial(self._command, "--help"),
        }
        seconds = interleaved(jobs, max(self.options.rounds // 4, 1))
        return {name: {"seconds": time, "/ import": time / seconds["import torch"]} for name, time in seconds.items()}

    def train(self) -> Figures:
        """The whole default run on SINEs."""
        command = partial(self._command, "train", "--dataset", "bundled:SINEs", "--device", self.device, "--out")
        return {"training on SINEs": interleaved({"seconds": partial(command, self.folder / "run")}, 1)}

    def _model(self, preset: str, **changes: object) -> pvgenome.Model:
        out = tempfile.mkdtemp(dir=self.folder)
        options = {"epochs": 1, "learning_rate": 1e-6, **changes}
        run = pvgenome.train(self.folder, config=preset, overrides=options, out=out, device="cpu", progress=False)
        return pvgenome.load(run.path, device=self.device)

    def _inference(self, network: nn.Module, x: Tensor) -> Callable[[], object]:
        if isinstance(network.eval(), Bare):
            network.fold()  # type: ignore[operator]
        return torch.no_grad()(lambda: network(x).cpu())

    def _training_step(self, network: nn.Module, x: Tensor) -> Callable[[], object]:
        optimizer = torch.optim.AdamW(network.train().parameters(), lr=1e-6, fused=True)
        truth = torch.arange(len(x), device=self.device) % 2

        def step() -> float:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(network(x), truth)
            loss.backward()
            optimizer.step()
            return loss.item()

        return step

    def _fasta(self, records: int, length: int) -> Path:
        path = self.folder / "in.fa"
        with path.open("w") as file:
            file.writelines(f">r{n}\n{random_dna(self.rng, length)}\n" for n in range(records))
        return path

    @staticmethod
    def _command(*arguments: object) -> None:
        subprocess.run([sys.executable, "-m", "pvgenome", *map(str, arguments)], check=True, capture_output=True)


def _repeat(job: Callable[[], object], times: int, threads: int) -> None:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    for _ in range(times):
        job()
    torch.set_num_threads(before)


def main() -> None:
    """Print a line for each case."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    for name, default in {"length": 500, "batch": 100, "records": 200_000, "rounds": 30}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--record-lengths", type=int, nargs="+", default=[500, 180], help="for the predict part")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    logging.getLogger("pvgenome").setLevel(logging.ERROR)

    results: Figures = {}
    pick_device(options.device)
    with tempfile.TemporaryDirectory() as scratch, exact_float32():  # as the commands compute
        bench = Bench(options, Path(scratch))
        for part in options.parts:
            for case, figures in getattr(bench, part)().items():
                results[case] = figures
                line = f"{case}: " + ", ".join(f"{name} {value:.3g}" for name, value in figures.items())
                print(line, file=sys.stderr if options.json else sys.stdout, flush=True)
    if options.json:
        print(json.dumps(results))


if __name__ == "__main__":
    main()
