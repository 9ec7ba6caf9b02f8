import pytest
import torch

from pvgenome import kernels
from pvgenome.doctor import _checks


@pytest.fixture
def doctor(cli, monkeypatch):
    monkeypatch.setattr(_checks, "_TIMED_SECONDS", 0.001)
    monkeypatch.setattr(_checks, "_TIMED_STEPS", 1)

    def call(*arguments):
        outcome = cli("doctor", *arguments)
        rows = (line.split(maxsplit=6) for line in outcome.out.partition("\n\n")[2].splitlines()[1:])
        return outcome, {" ".join(row[:3]): row[6] for row in rows}

    return call


@pytest.mark.slow
def test_a_sound_installation_is_described_and_passes(doctor):
    outcome, results = doctor("--device", "cpu")
    checks = "train SINEs", "predict SINEs", "scan SINEs", "train TEs", "predict TEs"
    assert (outcome.status, results) == (0, {f"{check} cpu": "ok" for check in checks})
    assert f"torch      {torch.__version__}" in outcome.out
    assert f"threads    {torch.get_num_threads()}," in outcome.out


@pytest.mark.slow
def test_a_wrong_gradient_a_rough_product_and_a_crash_are_each_found(doctor, monkeypatch):
    """The float64 reference does not use the kernel that is spoilt here."""
    monkeypatch.setattr(_checks, "_CHECKS", {name: _checks._CHECKS[name] for name in ("train SINEs", "predict SINEs")})
    sound = kernels.pooled_conv

    def results(change):
        monkeypatch.setattr(kernels, "pooled_conv", lambda *arguments: change(sound(*arguments)))
        outcome, results = doctor("--device", "cpu")
        assert (outcome.status, "Error: " in outcome.err) == (1, True)
        return list(results.values())

    def crash(x):
        raise RuntimeError("CUDA error: unknown error\nFor debugging, ...")

    assert results(lambda x: 2 * x.detach() - x) == ["FAILED", "ok"]
    assert results(lambda x: x.bfloat16().float())[1] == "FAILED"
    assert results(crash) == ["FAILED CUDA error: unknown error"] * 2


def test_mistakes_are_refused(cli):
    assert cli("doctor", "--device", "cdua").refused("Did you mean cuda")
    assert cli("doctor", "--threads", 9999).refused("from 1 to")


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_a_gpu_passes(doctor):
    outcome, results = doctor()
    assert (outcome.status, results["train TEs cuda:0"]) == (0, "ok")
