"""The benchmarks still run, at a small size. No test reads a time."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import gpu
import measure
import pytest
from element_samples import SMALL_FLAGS, element_records
from samples import TINY_FLAGS, write_fasta

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


def results(script, *arguments):
    command = [sys.executable, BENCHMARKS / script, "--json", *map(str, arguments)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.slow
def test_every_model_of_the_stability_benchmark_meets_its_true_values_near_the_origin():
    models = results("stability.py", "--batch", 8)
    assert list(models) == ["PV", "ball", "hyperboloid"]
    for model in models.values():
        assert (model["multiplication"]["wrong"]["5"], model["multiplication"]["wrong"]["1000"]) == (0, 100)
        assert model["round trip"]["float64"]["Exp0"] < 1e-9
        assert model["gradients"][3]["got"] == pytest.approx(model["gradients"][3]["true"], rel=1e-4)


@pytest.mark.slow
def test_the_speed_benchmark_times_three_networks_for_every_preset_and_task():
    figures = results("speed.py", "--parts", "layers", "--length", 40, "--batch", 4, "--rounds", 1)
    assert list(figures) == [f"{p}, {task}" for p in ("default", "paper") for task in ("inference", "training step")]
    for case in figures.values():
        assert {"pv ms", "twin ms", "bare ms", "pv / twin"} <= set(case)


@pytest.mark.slow
def test_the_gpu_benchmark_runs_the_command_of_every_job(cli, motif_set, monkeypatch, capfd):
    """On the CPU, with small networks, and with a clock on which every command takes 0.1 s."""
    commands = []

    def run_small(*arguments):
        if arguments[0] == "train":
            arguments += (*(SMALL_FLAGS if "TEs" in arguments else TINY_FLAGS), "--epochs", 1)
        assert cli(*(motif_set if word == "bundled:SINEs" else word for word in arguments)).status == 0
        commands.append(arguments[0])
        return measure.Cost(0.1, 0)

    monkeypatch.setattr(gpu, "measure", run_small)
    monkeypatch.setattr("pvgenome.training._evidence_task._FEWEST_STEPS", 3)
    monkeypatch.setattr("pvgenome.training._report.report_page", lambda *_: "")
    corpus = str(write_fasta("library.fa", element_records(150)))
    gpu.main(["--device", "cpu", "--parts", *gpu.JOBS, "--corpus", corpus, "--megabases", "0.02"])
    rows = [line.strip("| ").split(" | ") for line in capfd.readouterr().out.splitlines()[2:]]
    assert commands == ["train", "predict", "predict", "annotate", "annotate", "train"]
    assert [row[1].partition(",")[0] for row in rows] == ["0 s", "0.2 Mb a second", "0.2 Mb a second", "0 s"]


def test_interleaved_jobs_take_turns_and_each_gets_its_median(monkeypatch):
    clock, order = SimpleNamespace(now=0), []
    durations = {"a": iter([1, 90, 2]), "b": iter([7, 5, 6])}

    def job(name):
        order.append(name)
        clock.now += next(durations[name])

    monkeypatch.setattr(measure, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    assert measure.interleaved({name: partial(job, name) for name in "ab"}, 3) == {"a": 2, "b": 6}
    assert {"".join(order[first : first + 2]) for first in (0, 2, 4)} == {"ab", "ba"}
