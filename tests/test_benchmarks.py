"""The benchmarks still run, at a small size. No test reads a time."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"

pytestmark = pytest.mark.slow


def results(script, *arguments):
    command = [sys.executable, BENCHMARKS / script, "--json", *map(str, arguments)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def test_every_model_of_the_stability_benchmark_meets_its_true_values_near_the_origin():
    models = results("stability.py", "--batch", 8)
    assert list(models) == ["PV", "ball", "hyperboloid"]
    for model in models.values():
        assert (model["multiplication"]["wrong"]["5"], model["multiplication"]["wrong"]["1000"]) == (0, 100)
        assert model["round trip"]["float64"]["Exp0"] < 1e-9
        assert model["gradients"][3]["got"] == pytest.approx(model["gradients"][3]["true"], rel=1e-4)


def test_the_speed_benchmark_compares_every_preset_with_its_twin():
    figures = results("speed.py", "--parts", "layers", "--length", 40, "--batch", 4, "--rounds", 1)
    assert list(figures) == [f"{p}, {task}" for p in ("default", "paper") for task in ("inference", "training step")]
    assert all(case["pv / twin"] == pytest.approx(case["pv ms"] / case["twin ms"]) for case in figures.values())
