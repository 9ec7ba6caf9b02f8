"""What ``pvgenome doctor`` reports: the installation, and each device's errors and speeds. Internal."""

from pvgenome.doctor._checks import Outcome, run_checks
from pvgenome.doctor._installation import describe, devices_to_check

__all__ = ["Outcome", "describe", "devices_to_check", "run_checks"]
