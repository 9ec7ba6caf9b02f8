"""``pvgenome doctor``."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

import typer

from pvgenome._api import check_threads
from pvgenome._choices import checked_device
from pvgenome.cli._options import DeviceOption, ThreadsOption
from pvgenome.cli._output import write_stdout
from pvgenome.cli._terminal import printable, table

if TYPE_CHECKING:
    from pvgenome.doctor import Outcome

_log = logging.getLogger(__name__)

_ROW = "{:<13}  {:<7}  {:>7}  {:>7}  {:>7}  {}\n"  # of fixed widths, as each is written when its check ends


def doctor(device: DeviceOption = "auto", threads: ThreadsOption = None) -> None:
    """Show versions and devices, and check each device's results and speed."""
    device = checked_device(device)
    check_threads(threads)

    from pvgenome.doctor import describe, devices_to_check, run_checks
    from pvgenome.model import use_threads

    use_threads(threads)
    devices = devices_to_check(device)
    write_stdout(f"{table(describe(devices).items(), left=2)}\n\n")
    _log.info("Comparing each device with float64 on the CPU. The first run takes longer, as it compiles the kernels.")
    write_stdout(_ROW.format("check", "device", "error", "limit", "Mb/s", "result"))
    failed = 0
    for outcome in run_checks(devices):
        write_stdout(_row(outcome))
        failed += not outcome.passed
    if failed:
        _log.error("%d check(s) failed. Do not rely on such a device, and put this output in a bug report.", failed)
        raise typer.Exit(1)
    _log.info("All checks passed on: %s.", ", ".join(map(str, devices)))


def _row(outcome: Outcome) -> str:
    result = "ok" if outcome.passed else f"FAILED {printable(outcome.crash)}".strip()
    figures = f"{outcome.error:.0e}", f"{outcome.limit:.0e}", f"{outcome.speed / 1e6:.2f}"
    return _ROW.format(outcome.check, str(outcome.device), *figures, result)
