"""torch's precision flags are the same in a CPU build, so all but their effect can be tested without a GPU."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.backends import cuda, cudnn

import pvgenome
from pvgenome.model import exact_float32, exact_inference


def flags():
    return cudnn.conv.fp32_precision, cuda.matmul.fp32_precision, cudnn.deterministic


@pytest.fixture
def cuda_in_use(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)


def test_a_process_that_has_not_used_cuda_keeps_its_flags_even_within_the_block(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    with exact_float32():
        assert flags() == ("tf32", "none", False)


@pytest.mark.usefixtures("cuda_in_use")
def test_the_flags_hold_until_the_last_thread_leaves_though_the_first_ends_with_an_error():
    entered, first_left = threading.Event(), threading.Event()

    def second():
        with exact_inference():
            entered.set()
            assert first_left.wait(60)
            return flags(), torch.is_grad_enabled()

    def first():
        with exact_inference(), exact_inference():
            futures.append(pool.submit(second))
            assert entered.wait(60)
            raise KeyError

    before, futures = flags(), []
    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyError):
            first()
        first_left.set()
    assert futures[0].result() == (("ieee", "ieee", True), False)
    assert flags() == before == ("tf32", "none", False)


@pytest.mark.usefixtures("cuda_in_use")
def test_a_program_with_the_newer_flags_can_predict(request):
    model, seen = pvgenome.load("SINEs", device="cpu"), []
    model.network.register_forward_pre_hook(lambda *_: seen.append(flags()))
    request.addfinalizer(lambda: setattr(cuda.matmul, "fp32_precision", "none"))
    cuda.matmul.fp32_precision = "tf32"
    model.predict(["GATTACA" * 9])
    assert (seen, flags()) == ([("ieee", "ieee", True)], ("tf32", "tf32", False))


# Not every flag can be unset again, so each case runs in a fork. The parents' flags are then changed, to show
# which children still follow them.
CASES = """
import multiprocessing, torch
from torch import backends
from torch.backends import cuda, cudnn, mkldnn
from pvgenome.model import exact_float32

def read(expression):
    try:
        return eval(expression)
    except RuntimeError:
        return "an error"

def states(case, with_block):
    exec(case)
    if with_block:
        torch.cuda.is_initialized = lambda: True
        with exact_float32():
            assert cudnn.conv.fp32_precision == cuda.matmul.fp32_precision == "ieee", case
            torch.get_float32_matmul_precision()  # as Lightning does on a GPU
    owners = "backends cudnn cudnn.conv cudnn.rnn cuda.matmul mkldnn.conv mkldnn.matmul".split()
    flags = [f"{owner}.fp32_precision" for owner in owners] + ["torch.get_float32_matmul_precision()"]
    flags += ["cudnn.allow_tf32", "cuda.matmul.allow_tf32", "cudnn.benchmark", "cudnn.deterministic"]
    changes = "pass", "backends.fp32_precision = 'ieee'", "cudnn.fp32_precision = 'tf32'"
    return [exec(change) or list(map(read, flags)) for change in changes]

for case in [
    "pass",
    "cudnn.benchmark = True",
    "cudnn.allow_tf32 = False",
    "cuda.matmul.allow_tf32 = True",
    "torch.set_float32_matmul_precision('medium')",
    "backends.fp32_precision = 'tf32'",
    "cudnn.fp32_precision = 'tf32'",
    "cudnn.conv.fp32_precision = 'ieee'; cuda.matmul.fp32_precision = 'tf32'",
    "mkldnn.matmul.fp32_precision = 'bf16'",
]:
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        want, got = pool.starmap(states, [(case, False), (case, True)], chunksize=1)
    assert got == want, case
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_the_callers_settings_are_as_if_nothing_had_run_whichever_flags_made_them():
    subprocess.run([sys.executable, "-c", CASES], check=True)
