"""The GPU's path, on a device that is simulated."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_training_and_the_commands_on_a_simulated_gpu(tmp_path):
    tests = Path(__file__).with_name("on_fake_gpu.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/own", tests]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:]
