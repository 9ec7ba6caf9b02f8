"""Sets up .venv in this checkout on first use, and then runs pvgenome or its tests in it.

python run.py train --dataset SINEs     any pvgenome command
python run.py test [pytest arguments]   the tests
python run.py test --quick              the tests that are not marked slow
python run.py setup [extra]             only the set-up; the extra "dev" adds the linters and mkdocs
"""

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = Path(os.environ.get("PVGENOME_VENV") or ROOT / ".venv")
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
PIP = [PYTHON, "-m", "pip", "--disable-pip-version-check"]

OLDEST_PYTHON = (3, 11)
OLDEST_TORCH = (2, 11)
CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def set_up(extra: str) -> None:
    """Install the checkout with that extra, unless that was done since pyproject.toml last changed."""
    stamp, project = VENV / f"pvgenome-{extra}.stamp", str(ROOT).encode() + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Setting up {VENV}. This takes a few minutes, once.", file=sys.stderr)
    if not Path(PYTHON).exists() or not succeeds([*PIP, "--version"]):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    if sys.platform == "linux" and not has_gpu() and not succeeds([*PIP, "show", "torch"]):
        install_cpu_torch()
    install("--editable", f"{ROOT}[{extra}]")
    stamp.write_bytes(project)


def has_gpu() -> bool:
    """Whether NVIDIA's driver sees a device."""
    return shutil.which("nvidia-smi") is not None and succeeds(["nvidia-smi", "-L"])


def install_cpu_torch() -> None:
    """On Linux, PyPI's torch brings gigabytes of CUDA. Take a CPU build if pip's sources or PyTorch's offer one."""
    for source in ([], ["--index-url", CPU_INDEX, "--retries", "0", "--timeout", "10"]):
        listing = subprocess.run([*PIP, "index", "versions", "torch", *source], capture_output=True, text=True).stdout
        offered = [tuple(map(int, build)) for build in re.findall(r"(\d+)\.(\d+)\.(\d+)\+cpu", listing)]
        if offered and max(offered) >= OLDEST_TORCH:
            install("--no-deps", f"torch=={'.'.join(map(str, max(offered)))}+cpu", *source[:2])
            return
    print("No CPU build of torch is on offer, so the larger default build is installed.", file=sys.stderr)


def install(*arguments: str) -> None:
    """pip install, with its output on stderr, because stdout is for results."""
    if subprocess.run([*PIP, "install", "--quiet", *arguments], stdout=sys.stderr).returncode:
        sys.exit("The set-up failed; pip's message is above. Run the same command to try again.")


def succeeds(command: list[str]) -> bool:
    """Whether the command ends with status 0."""
    return subprocess.run(command, capture_output=True).returncode == 0


def main(arguments: list[str]) -> None:
    """Set up, and hand the process over."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("pvgenome needs Python 3.11 or later.")
    if arguments[:1] == ["setup"]:
        set_up(arguments[1] if arguments[1:] else "teb")
        return
    if arguments[:1] == ["test"]:
        set_up("test")
        os.chdir(ROOT)
        command = [PYTHON, "-m", "pytest", *arguments[1:]]
    else:
        set_up("onnx" if arguments[:1] == ["export"] else "teb")
        command = [PYTHON, "-m", "pvgenome", *arguments]
    if os.name == "nt":  # where exec would return to the prompt at once
        sys.exit(subprocess.run(command).returncode)
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main(sys.argv[1:])
