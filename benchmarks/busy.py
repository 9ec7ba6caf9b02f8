"""How the commands fare on two cores that other work is using too. Run it alone, on a machine or job with two cores."""

import argparse
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from measure import interleaved, measure, random_dna
from pages import markdown_table, show_tables


def beside_two_busy_loops(job: Callable[[], object]) -> None:
    """Run the job while two other processes want all the time that they can get."""
    loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    try:
        job()
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def twice_at_once(job: Callable[[], object]) -> None:
    """Run two of the job side by side."""
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: job(), range(2)))


def main() -> None:
    """Print a row for each command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="the number of times to run each job")
    parser.add_argument("--page", type=Path, help="a page of the docs, whose marked table is replaced")
    options, rng, rows = parser.parse_args(), random.Random(0), []
    with tempfile.TemporaryDirectory() as folder:
        records, genome = Path(folder, "records.fa"), Path(folder, "genome.fa")
        records.write_text("".join(f">r{number}\n{random_dna(rng, 500)}\n" for number in range(30_000)))
        genome.write_text(f">chr1\n{random_dna(rng, 20_000_000)}\n")
        commands: dict[str, list[object]] = {
            "train": ["--dataset", "bundled:SINEs", "--epochs", 1, "--set", "locator_steps=100", "--out"],
            "predict": [records, "--model", "SINEs", "-o"],
            "annotate": [genome, "--fast", "-o"],
        }

        def run(name: str, *flags: object) -> None:
            measure(name, *commands[name], Path(tempfile.mkdtemp(dir=folder), "out"), *flags)

        for name in commands:
            default = partial(run, name)
            default()  # compiles, if nothing has yet
            jobs = {
                "alone": default,
                "busy": partial(beside_two_busy_loops, default),
                "busy, one thread": partial(beside_two_busy_loops, partial(run, name, "--threads", 1)),
                "twice": partial(twice_at_once, default),
            }
            seconds = interleaved(jobs, options.rounds)
            ratios = seconds["busy"] / seconds["busy, one thread"], seconds["twice"] / seconds["alone"]
            rows.append([f"`{name}`", f"{seconds['alone']:.0f} s", *(f"{ratio:.2f}" for ratio in ratios)])
    header = ["command", "alone", "beside two busy loops: default / `--threads 1`", "two at once / one alone"]
    show_tables({"busy": markdown_table(header, rows)}, options.page)


if __name__ == "__main__":
    main()
