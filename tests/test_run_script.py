"""Which torch ``run.py`` installs, with pip imitated."""

import importlib.util
import subprocess
from pathlib import Path

import pytest

OFFERS = {
    None: "2.13.0+cpu, 2.13.0, 2.9.1",
    "https://download.pytorch.org/whl/cu126": "2.12.1+cu126, 2.9.0+cu126",
    "https://download.pytorch.org/whl/cu118": "2.7.1+cu118",
}


@pytest.fixture
def setup(monkeypatch, tmp_path):
    """Runs ``run.py setup`` on Linux without a GPU, and returns the installs of torch."""
    monkeypatch.setenv("PVGENOME_VENV", str(tmp_path))
    spec = importlib.util.spec_from_file_location("run", Path(__file__).parent.parent / "run.py")
    spec.loader.exec_module(script := importlib.util.module_from_spec(spec))
    installs = []

    def pip(command, **options):
        words = command[len(script.PIP) :]
        index = words[words.index("--index-url") + 1] if "--index-url" in words else None
        installs.extend((word, index) for word in words if word.startswith("torch="))
        listing = f"torch (9.9.9)\nAvailable versions: {OFFERS.get(index, '')}\n  INSTALLED: 2.14.0\n"
        return subprocess.CompletedProcess(command, int(words[0] == "show" and not installs), listing)

    monkeypatch.setattr(script.subprocess, "run", pip)
    monkeypatch.setattr(script.venv, "create", lambda *arguments, **named: None)
    monkeypatch.setattr(script, "has_gpu", lambda: False)
    monkeypatch.setattr(script.sys, "platform", "linux")
    return lambda *arguments: script.main(["setup", *arguments]) or installs


def test_the_cuda_build_replaces_the_cpu_build_and_then_stays(setup):
    assert setup() == [("torch==2.13.0+cpu", None)]
    assert setup("--cuda")[1:] == [("torch===2.13.0", None)]
    assert len(setup("dev")) == 2


def test_a_version_of_cuda_comes_from_its_own_index(setup):
    assert setup("dev", "--cuda=12.6") == [("torch===2.12.1+cu126", "https://download.pytorch.org/whl/cu126")]


@pytest.mark.parametrize("version", ["11.8", "99.9"])
def test_a_version_without_a_recent_torch_is_refused(setup, version):
    with pytest.raises(SystemExit, match=f"No build of torch for CUDA {version}"):
        setup("--cuda", version)


def test_an_extra_is_not_taken_for_a_version(setup, capsys):
    with pytest.raises(SystemExit):
        setup("--cuda", "dev")
    assert "An extra goes before --cuda" in capsys.readouterr().err
