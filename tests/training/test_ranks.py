"""Several processes, on the loopback interface, train as one does."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import torch
from layer_samples import LAYERS
from samples import COMMAND, TINY_FLAGS, motif_rows, write_set
from torch.testing import assert_close

from pvgenome import InputError
from pvgenome.model import load_model
from pvgenome.planning._ranks import Ranks, find_ranks
from pvgenome.training._checkpoint import load_checkpoint

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the loopback interface is named as on Linux")


@pytest.fixture(autouse=True)
def loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def by_itself(arguments, command=COMMAND):
    return [subprocess.Popen([*command, *arguments, "--devices", "2"], stdout=subprocess.PIPE, text=True)]


def by_torchrun(arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = [*launcher, f"--master-port={free_port()}", "-m", "pvgenome", *arguments]
    return [subprocess.Popen(command, stdout=subprocess.PIPE, text=True)]


def by_srun(arguments):
    job = {"SLURM_NTASKS": "2", "SLURM_NTASKS_PER_NODE": "1", "SLURM_LOCALID": "0", "SLURM_JOB_NAME": "test"}
    job |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    tasks = (os.environ | job | {"SLURM_PROCID": rank, "SLURM_NODEID": rank} for rank in "01")
    command = [*COMMAND, *arguments, "--nodes", "2"]
    return [subprocess.Popen(command, env=task, stdout=subprocess.PIPE, text=True) for task in tasks]


def by_srun_with_ntasks(arguments, command=COMMAND):
    """``srun -n 2`` on one node, in a job of two."""
    job = {"SLURM_NTASKS": "2", "SLURM_STEP_NUM_TASKS": "2", "SLURM_STEP_TASKS_PER_NODE": "2", "SLURM_NODEID": "0"}
    job |= {"SLURM_NNODES": "2", "SLURM_NODELIST": "127.0.0.1", "SLURM_STEP_NODELIST": "127.0.0.1"}
    job |= {"SLURM_JOB_NAME": "test", "MASTER_PORT": str(free_port())}
    tasks = (os.environ | job | {"SLURM_PROCID": rank, "SLURM_LOCALID": rank} for rank in "01")
    command = [*command, *arguments, "--devices", "2"]
    return [subprocess.Popen(command, env=task, stdout=subprocess.PIPE, text=True) for task in tasks]


TWO_GPUS = [pytest.mark.gpu, pytest.mark.skipif(torch.cuda.device_count() < 2, reason="fewer than two CUDA devices")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("launch", "device"),
    [(by_itself, "cpu"), (by_torchrun, "cpu"), (by_srun, "cpu"), pytest.param(by_itself, "cuda", marks=TWO_GPUS)],
)
def test_two_processes_take_the_steps_of_one(cli, launch, device):
    """Odd counts of rows leave the ranks unequal parts of each batch and of the validation split."""
    splits = (motif_rows(seeds, ("background", "motif")) for seeds in (range(30), range(100, 111), range(200, 210)))
    folder = write_set(Path("set"), *splits)
    arguments = ["train", "--dataset", str(folder), "--epochs", "2", "--device", device, *TINY_FLAGS]
    arguments += ["--set", "locator_steps=3"]
    arguments += ["--set", "dropout=0"] * (device == "cuda")  # CUDA's fused dropout draws by its own rules
    processes = launch(arguments)
    reports = [process.communicate(timeout=600)[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * len(processes)
    assert "".join(reports).count("Kept epoch") == 1
    (shared,) = Path("runs").iterdir()

    assert cli(*arguments, "--out", "single").status == 0
    one, two = (load_checkpoint(run / "checkpoint.safetensors") for run in (Path("single"), shared))
    tolerance = 1e-4 if device == "cpu" else 1e-2
    assert_close(two.weights, one.weights, rtol=10 * tolerance, atol=tolerance)
    assert_close(two.optimizer, one.optimizer, rtol=10 * tolerance, atol=tolerance)
    pd.testing.assert_frame_equal(pd.DataFrame(two.history), pd.DataFrame(one.history), atol=tolerance)
    one, two = (load_model(run / "model.safetensors")[2].state_dict() for run in (Path("single"), shared))
    # Adam magnifies the rounding of the few gradients near 0. A wrong step would move most weights by about 0.01.
    assert max((two[name] - one[name]).abs().mean() for name in one) < 2 * tolerance


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_all_processes_and_leaves_a_usable_run(motif_set, number):
    arguments = [
        "train",
        "--dataset",
        str(motif_set),
        "--epochs",
        "999",
        "--device",
        "cpu",
        "--out",
        "run",
        *TINY_FLAGS,
    ]
    (process,) = by_itself(arguments)
    try:
        while process.poll() is None and not Path("run/history.csv").exists():
            time.sleep(0.1)
        process.send_signal(number)
        process.communicate(timeout=60)  # the pipe closes only once the other process has gone too
    finally:
        process.kill()
    assert process.returncode == 128 + number
    assert load_checkpoint(Path("run/checkpoint.safetensors")).history


SPY = """
import os, torch
from pathlib import Path
from pvgenome.cli._main import main
from pvgenome.model import Network

forward = Network.forward
Network.forward = lambda *both: Path(f"{os.getpid()}.{torch.get_num_threads()}.threads").touch() or forward(*both)
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("launch", [by_itself, by_srun_with_ntasks])
def test_every_process_keeps_the_threads_that_were_asked_for(motif_set, monkeypatch, launch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)  # with it, Lightning leaves the threads alone
    Path("spy.py").write_text(SPY)
    arguments = ["train", "--dataset", str(motif_set), "--epochs", "1", "--device", "cpu", "--threads", "3"]
    processes = launch([*arguments, *TINY_FLAGS], [sys.executable, "spy.py"])
    reports = [process.communicate(timeout=600)[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * len(processes)
    assert "".join(reports).count("Kept epoch") == 1
    assert [path.suffixes[0] for path in Path().glob("*.threads")] == [".3", ".3"]


NORMS = """
import copy, sys, torch
from layer_samples import LAYERS, disturbed
from pvgenome import nn

rank, names = int(sys.argv[1]), sys.argv[2:]
torch.distributed.init_process_group("gloo", init_method=f"file://{STORE}", rank=rank, world_size=2)
torch.set_default_dtype(torch.float64)
torch.manual_seed(0)
for name in names:
    whole = disturbed(LAYERS[name].make(curvature=nn.Curvature(0.5)))
    part, mine = copy.deepcopy(whole), slice(rank, None, 2)
    nn.share_statistics(part)
    x, upstream, mask = (torch.randn(5, 4, 3) + 1).requires_grad_(), torch.randn(5, 4, 3), torch.rand(5, 4) < 0.7
    want, got = whole(x, mask), part(x[mine], mask[mine])
    gradients = (torch.autograd.grad(y, x, to)[0][mine] for y, to in ((want, upstream), (got, upstream[mine])))
    torch.testing.assert_close((got, part.state_dict()), (want[mine], whole.state_dict()))
    torch.testing.assert_close(*gradients)
torch.distributed.destroy_process_group()
"""


@pytest.mark.slow
def test_every_norm_shares_its_statistics_and_their_gradients(tmp_path):
    names = [name for name in LAYERS if "BatchNorm" in name]
    command = [sys.executable, "-c", f"STORE = {str(tmp_path / 'store')!r}\n{NORMS}"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
    processes = [subprocess.Popen([*command, rank, *names], env=environment) for rank in "01"]
    assert [process.wait(timeout=120) for process in processes] == [0, 0]


@pytest.mark.parametrize(
    ("environment", "counts", "want"),
    [
        ({"SLURM_NTASKS": 4, "SLURM_PROCID": 3, "LOCAL_RANK": 1}, (None, None), Ranks(1, 1, 0, "lightning")),
        ({"SLURM_NTASKS": 2, "SLURM_PROCID": 0}, (2, None), Ranks(2, 1, 0, "lightning")),
        ({"SLURM_STEP_NUM_TASKS": 4, "SLURM_PROCID": 3}, (2, 2), Ranks(2, 2, 3, "slurm")),
        ({"SLURM_STEP_NUM_TASKS": 3}, (2, None), "need 2 processes"),
        ({"SLURM_STEP_NUM_TASKS": 4, "SLURM_STEP_TASKS_PER_NODE": "2(x2)"}, (2, 2), Ranks(2, 2, 0, "slurm")),
        ({"SLURM_STEP_NUM_TASKS": 2, "SLURM_STEP_TASKS_PER_NODE": "1(x2)"}, (2, None), "--nodes 2 --devices 1"),
        ({"SLURM_STEP_NUM_TASKS": 4, "SLURM_STEP_TASKS_PER_NODE": "3,1"}, (2, 2), "--ntasks-per-node 2.$"),
        ({}, (1, 2), "torchrun, or with srun --nodes 2"),
        ({"TORCHELASTIC_RUN_ID": 1, "WORLD_SIZE": 4, "LOCAL_WORLD_SIZE": 2}, (4, None), "make them agree"),
    ],
)
def test_the_launcher_is_told_from_the_environment(monkeypatch, environment, counts, want):
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    if isinstance(want, Ranks):
        assert find_ranks(*counts) == want
    else:
        with pytest.raises(InputError, match=want):
            find_ranks(*counts)


def test_more_processes_than_a_batch_has_rows_are_refused(cli, motif_set):
    assert cli("train", "--dataset", motif_set, "--set", "batch_size=4", "--devices", 5).refused("only 4 rows")
