"""What the benchmarks share: timing, and random DNA. Peak memory is in the unit that Linux gives."""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

# A child's peak starts at its parent's, so the command is started by a small process, which prints that peak.
_LAUNCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Cost(NamedTuple):
    """Wall-clock time from start to exit, and peak resident memory."""

    seconds: float
    megabytes: float


def measure(*arguments: object) -> Cost:
    """The cost of ``pvgenome <arguments>``, whose output goes to stderr."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "pvgenome", *map(str, arguments)]
    start, process = time.perf_counter(), subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if process.returncode:
        sys.exit(process.returncode)
    return Cost(time.perf_counter() - start, int(process.stdout) * 1024 / 1e6)


def interleaved(jobs: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Each job's median time in seconds. They take turns, so that a machine's changing load meets all alike.

    Their order changes, as a job finds the caches as the one before it has left them.
    """
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for turn in range(rounds):
        for name, job in random.Random(turn).sample(list(jobs.items()), len(jobs)):
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def random_dna(rng: random.Random, length: int) -> str:
    """Uniform bases."""
    return rng.randbytes(length).translate(b"ACGT" * 64).decode()
