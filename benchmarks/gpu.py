"""Checks a GPU, and times four whole commands on it. Run it alone.

python benchmarks/gpu.py --corpus tes.fa

The checks are ``pvgenome doctor`` and the tests marked gpu, which need the test extra. One that fails does not keep the
other parts from running, but sets the exit status.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
from measure import measure
from pages import markdown_table
from simulated_genomes import copies_of, random_codes, simulated

from pvgenome.model import gpu_status
from pvgenome.sequence import Codes, decode
from pvgenome.stored import METRICS_FILE

CHECKS = {
    "doctor": ["-m", "pvgenome", "doctor"],
    "tests": ["-m", "pytest", "-m", "gpu"],
    "layers": ["benchmarks/speed.py", "--device", "cuda", "--parts", "layers"],
}
JOBS = "sines", "predict", "annotate", "tes"
RECORD_LENGTH, CONTIG_LENGTH, FAMILIES = 500, 10**7, 2000

Rows = Iterator[tuple[str, str]]


class Bench:
    """Each part gives rows of a job and its result. Times include start-up."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder, self.device = options, folder, options.device
        self.bases, self.rng = round(options.megabases * 10**6), np.random.default_rng(0)

    def sines(self) -> Rows:
        """The default run. A GPU also runs it compiled, before and after torch's cache is filled, and on the CPU."""
        job, dataset = "`train --dataset SINEs`", ("--dataset", "bundled:SINEs")
        yield job, self._train(self.device, *dataset)
        if self.device == "cuda":
            for case in ("compiled", "compiled again"):
                yield f"{job}, {case}", self._train("cuda", *dataset, "--set", "compile=true")
            yield f"{job}, on the CPU", self._train("cpu", *dataset)

    def predict(self) -> Rows:
        """The shipped SINEs model, on records of random DNA."""
        records = (random_codes(self.rng, RECORD_LENGTH) for _ in range(self.bases // RECORD_LENGTH))
        yield f"`predict`, records of {RECORD_LENGTH} bases", self._rate(records, "predict", "--model", "SINEs")

    def annotate(self) -> Rows:
        """A simulated genome, of which 45% is mutated copies of random families."""
        families = [random_codes(self.rng, length) for length in self.rng.integers(200, 8000, FAMILIES)]
        copies = copies_of(self.rng, families, 0.2)
        lengths = (min(CONTIG_LENGTH, self.bases - start) for start in range(0, self.bases, CONTIG_LENGTH))
        contigs = (simulated(self.rng, length, copies, 0.45)[0] for length in lengths)
        yield "`annotate`, a simulated genome", self._rate(contigs, "annotate")

    def tes(self) -> Rows:
        """The shipped TEs model's training, whose corpus is not bundled."""
        corpus, job = self.options.corpus, "`train --config TEs`"
        yield job, self._train(self.device, "--dataset", corpus, "--config", "TEs") if corpus else "needs --corpus"

    def _train(self, device: str, *arguments: object) -> str:
        out = Path(mkdtemp(dir=self.folder))
        seconds = measure("train", *arguments, "--device", device, "--out", out).seconds
        return f"{seconds:.0f} s, test MCC {json.loads((out / METRICS_FILE).read_text())['test']['mcc']:.3f}"

    def _rate(self, sequences: Iterator[Codes], command: str, *arguments: object) -> str:
        """Of the second of two runs, as the first may compile kernels."""
        with (path := self.folder / "in.fa").open("w") as file:
            file.writelines(f">r{number}\n{decode(codes)}\n" for number, codes in enumerate(sequences))
        for _ in range(2):
            with TemporaryDirectory(dir=self.folder) as out:
                seconds = measure(command, path, *arguments, "--device", self.device, "-o", Path(out, "out")).seconds
        return f"{self.bases / 1e6 / seconds:.3g} Mb a second"


def main(arguments: list[str]) -> None:
    """Print the checks' own output, and then a table of the jobs."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=[*CHECKS, *JOBS], default=[*CHECKS, *JOBS])
    parser.add_argument("--corpus", type=Path, help="the file that data/build_tes.py wrote, for the part tes")
    parser.add_argument("--megabases", type=float, default=1000, help="of the input of predict and annotate")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="for the jobs")
    options = parser.parse_args(arguments)
    if options.device == "cuda" and not (status := gpu_status()).usable:
        sys.exit(status.problem or "No GPU is visible.")

    root, checks = Path(__file__).parent.parent, [part for part in CHECKS if part in options.parts]
    failed = [part for part in checks if subprocess.call([sys.executable, *CHECKS[part]], cwd=root)]
    rows: list[list[str]] = []
    try:
        with TemporaryDirectory() as scratch:
            bench = Bench(options, Path(scratch))
            for part in (part for part in JOBS if part in options.parts):
                rows.extend(map(list, getattr(bench, part)()))
    finally:  # a command that fails does not cost the earlier ones' results
        print(markdown_table(["job", "measured"], rows))
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
