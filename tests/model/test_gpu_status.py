"""GPUs that torch cannot use, imitated by a script named nvidia-smi and by torch's answers."""

import sys
import warnings
from types import SimpleNamespace

import pytest
import torch
from samples import INPUTS

from pvgenome import InputError
from pvgenome.model import _device, gpu_status, pick_device

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the imitation is a shell script")

OLD_DRIVER = "CUDA initialization: The NVIDIA driver on your system is too old (found version 11040). Please update"
UNKNOWN_ERROR = "CUDA initialization: CUDA unknown error. (Triggered internally at CUDAFunctions.cpp:119.)"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def imitate(cuda=None, warning=None, capability=None, targets=(), driver="echo 'Tesla V100, 470.82'"):
        def is_available():
            if warning:
                warnings.warn(warning, stacklevel=1)
            return capability is not None

        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{driver}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(torch, "version", SimpleNamespace(cuda=cuda, hip=None))
        monkeypatch.setattr(torch.cuda, "is_available", is_available)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: int(capability is not None))
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda index: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda index: "Tesla V100")
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: list(targets))
        gpu_status.cache_clear()
        _device._warn_once.cache_clear()

    yield imitate
    gpu_status.cache_clear()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("state", "phrases"),
    [
        ({}, ["is a CPU build", "run.py setup --cuda"]),
        ({"cuda": "13.0", "warning": OLD_DRIVER}, ["470.82, is too old", "CUDA 13.0", "Update the driver"]),
        ({"cuda": "13.0", "warning": UNKNOWN_ERROR}, ["CUDA unknown error.)", "CUDA_VISIBLE_DEVICES"]),
        ({"cuda": "13.0"}, ["as CUDA did not start."]),
        ({"cuda": "13.0", "capability": (7, 0), "targets": ["sm_75", "compute_120"]}, ["7.0", "an older CUDA"]),
        ({"cuda": "12.6", "capability": (12, 0), "targets": ["sm_80", "sm_90a"]}, ["12.0", "a newer CUDA"]),
    ],
)
def test_one_line_gives_the_cause_and_the_cure(machine, caplog, state, phrases):
    machine(**state)
    assert [pick_device(name).type for name in ("auto", "auto", "cpu")] == ["cpu"] * 3
    (line,) = caplog.text.splitlines()
    assert all(phrase in line for phrase in ["Tesla V100", *phrases])
    with pytest.raises(InputError, match=phrases[0].rstrip(")")):
        pick_device("cuda")


@pytest.mark.parametrize(("capability", "targets"), [((8, 9), ["sm_75", "sm_86"]), ((12, 0), ["sm_90", "compute_90"])])
def test_a_card_is_served_by_earlier_code_of_its_generation_or_by_ptx(machine, capability, targets):
    machine(cuda="13.0", capability=capability, targets=targets)
    assert pick_device("auto").type == "cuda"


def test_nothing_is_said_of_a_gpu_that_is_absent_or_hidden(machine, monkeypatch, caplog):
    machine(driver="echo 'No devices were found'; exit 6")
    assert pick_device("auto").type == "cpu"
    machine()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert (pick_device("auto").type, caplog.text) == ("cpu", "")


def test_a_command_warns_and_goes_on_unless_it_was_told_to_use_the_gpu(machine, cli):
    machine()
    command = "predict", INPUTS / "p_plain.fa", "--model", "SINEs"
    outcome = cli(*command)
    assert (outcome.status, outcome.err.count("Warning: The GPU"), len(outcome.rows)) == (0, 1, 2)
    assert cli(*command, "--device", "cuda").refused("is a CPU build")


def test_tasks_that_each_see_one_gpu_are_told_the_flag(machine, monkeypatch):
    machine(cuda="13.0", capability=(9, 0), targets=["sm_90"])
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "2")
    with pytest.raises(InputError, match="--gpus-per-node"):
        pick_device("auto", 2)
