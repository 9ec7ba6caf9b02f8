"""Finds the file that a ``--model`` value means, without torch."""

from pathlib import Path

from pvgenome._errors import InputError, unknown
from pvgenome._shipped import DATA
from pvgenome.stored._run_folder import METRICS_FILE, MODEL_FILE, RUNS, is_fold

_SHIPPED = DATA / "models"


def newest_run() -> Path | None:
    """The model file of the newest finished run under ``runs``, if there is one."""
    finished = [path for path in RUNS.glob(f"**/{METRICS_FILE}") if path.with_name(MODEL_FILE).is_file()]
    finished = [path for path in finished if not is_fold(path.parent)]
    newest = max(finished, key=lambda path: (path.stat().st_mtime_ns, path), default=None)
    return newest.with_name(MODEL_FILE) if newest else None


def find_model(model: str | Path | None) -> Path:
    """The path of a model, given as a model file, a run folder or the name of a shipped model.

    None means the ``newest_run`` or, if there is none, the shipped TEs model.
    """
    if model is None:
        return newest_run() or shipped_model("TEs")
    path, shipped = Path(model), {name: shipped_model(name) for name in shipped_names()}
    if path.is_file():
        return path
    if (path / MODEL_FILE).is_file():
        return path / MODEL_FILE
    for name, file in shipped.items():
        if str(model).lower() == name.lower():
            return file
    if path.is_dir():
        raise InputError(f"{path} has no {MODEL_FILE}. Name a run folder in which an epoch has finished.")
    raise InputError(f"{unknown('model', str(model), shipped)} No model file or run folder has that path either.")


def shipped_names() -> list[str]:
    """The names of the shipped models."""
    return sorted(file.stem for file in _SHIPPED.glob("*.safetensors"))


def shipped_model(name: str) -> Path:
    """The file of the shipped model with exactly that name."""
    return _SHIPPED / f"{name}.safetensors"


def model_name(path: Path) -> str:
    """What messages call the model in that file."""
    if path.parent == _SHIPPED:
        return f"the shipped {path.stem} model"
    return str(path)
