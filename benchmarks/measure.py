"""Runs one pvgenome command as a user would, and measures it. Needs Linux, for the unit of peak memory."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    """Wall-clock time from start to exit, and peak resident memory."""

    seconds: float
    megabytes: float


def measure(*arguments: object) -> Cost:
    """The cost of ``pvgenome <arguments>``, whose output goes to stderr."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "pvgenome", *map(str, arguments)], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(process.returncode)
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
