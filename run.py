"""Sets up .venv in this checkout on first use, and then runs pvgenome or its tests in it.

python run.py train --dataset SINEs     any pvgenome command
python run.py test [pytest arguments]   the tests
python run.py test --quick              the tests that are not marked slow
python run.py setup [extra]             only the set-up; the extra "dev" adds the linters and mkdocs
python run.py setup --cuda              with torch's CUDA build, as on a login node that has no GPU
python run.py setup --cuda=12.6         with its build for that CUDA, as for an older driver or card
"""

import argparse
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
TORCH_INDEX = "https://download.pytorch.org/whl"


def set_up(extra: str, cuda: str | None = None) -> None:
    """Install the checkout with that extra, unless that was done since pyproject.toml last changed.

    ``cuda`` asks for a CUDA build of torch, in the place of any other: that version's or, if empty, the default one.
    """
    stamp, project = VENV / f"pvgenome-{extra}.stamp", str(ROOT).encode() + (ROOT / "pyproject.toml").read_bytes()
    if cuda is None and stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Setting up {VENV}. This takes a few minutes, once.", file=sys.stderr)
    if not Path(PYTHON).exists() or not succeeds([*PIP, "--version"]):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    if cuda is not None:
        install_cuda_torch(cuda)
    elif sys.platform == "linux" and not has_gpu() and not succeeds([*PIP, "show", "torch"]):
        install_cpu_torch()
    install("--editable", f"{ROOT}[{extra}]")
    stamp.write_bytes(project)


def has_gpu() -> bool:
    """Whether NVIDIA's driver sees a device."""
    return shutil.which("nvidia-smi") is not None and succeeds(["nvidia-smi", "-L"])


def install_cpu_torch() -> None:
    """On Linux, PyPI's torch brings gigabytes of CUDA. Take a CPU build if pip's sources or PyTorch's offer one."""
    for source in ([], ["--index-url", f"{TORCH_INDEX}/cpu"]):
        if build := newest_torch("+cpu", source):
            print("No GPU is visible, so torch's CPU build is installed. For a GPU: setup --cuda", file=sys.stderr)
            install("--no-deps", f"torch=={build}", *source)
            return
    print("No CPU build of torch is on offer, so the larger default build is installed.", file=sys.stderr)


def install_cuda_torch(cuda: str) -> None:
    """PyPI's build has CUDA only on Linux. PyTorch's own index has one for each of a few versions of CUDA."""
    tag = f"cu{cuda.replace('.', '')}"
    source = ["--index-url", f"{TORCH_INDEX}/{tag}"] if cuda else []
    build = newest_torch(f"+{tag}" if cuda else "", source) if cuda or sys.platform == "linux" else None
    if not build:
        sys.exit(
            f"No build of torch for {f'CUDA {cuda}'.strip()} was found. Check the network, and give --cuda=VERSION "
            "one of the versions at https://pytorch.org/get-started/locally."
        )
    install(f"torch==={build}", *source)  # == would be content with that release's CPU build


def newest_torch(suffix: str, source: list[str]) -> str | None:
    """The newest version that the source offers with that suffix, such as ``+cpu``, if it is new enough."""
    command = [*PIP, "index", "versions", "torch", *source, *["--retries", "0", "--timeout", "10"] * bool(source)]
    listing = subprocess.run(command, capture_output=True, text=True).stdout
    available = "".join(re.findall(r"^Available versions:(.*)", listing, re.MULTILINE))
    builds = re.findall(rf" (\d+)\.(\d+)\.(\d+){re.escape(suffix)}(?:,|$)", available)
    newest = max((tuple(map(int, build)) for build in builds), default=())
    return ".".join(map(str, newest)) + suffix if newest >= OLDEST_TORCH else None


def install(*arguments: str) -> None:
    """pip install, with its output on stderr, because stdout is for results."""
    if subprocess.run([*PIP, "install", "--quiet", *arguments], stdout=sys.stderr).returncode:
        sys.exit("The set-up failed; pip's message is above. Run the same command to try again.")


def succeeds(command: list[str]) -> bool:
    """Whether the command ends with status 0."""
    return subprocess.run(command, capture_output=True).returncode == 0


def cuda_version(text: str) -> str:
    """The value of ``--cuda``."""
    if not re.fullmatch(r"(\d+\.\d)?", text):
        raise argparse.ArgumentTypeError(f"give a version such as 12.6, not {text!r}. An extra goes before --cuda")
    return text


def main(arguments: list[str]) -> None:
    """Set up, and hand the process over."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("pvgenome needs Python 3.11 or later.")
    if arguments[:1] == ["setup"]:
        parser = argparse.ArgumentParser(prog="run.py setup")
        parser.add_argument("extra", nargs="?", default="teb")
        parser.add_argument("--cuda", nargs="?", const="", type=cuda_version, metavar="VERSION")
        set_up(**vars(parser.parse_args(arguments[1:])))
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
