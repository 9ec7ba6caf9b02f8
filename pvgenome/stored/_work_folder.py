"""The results of the finished stages of an annotation."""

from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pvgenome._atomic import atomic_file

_Result = TypeVar("_Result")


class WorkFolder:
    """Each result is a dataclass of arrays and numbers, in a file that is whole or absent."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @property
    def has_results(self) -> bool:
        """Whether any stage has finished."""
        return any(self._path.glob("[!.]*.npz"))

    def has(self, name: str) -> bool:
        """Whether that one has."""
        return self._file(name).exists()

    def save(self, name: str, result: Any) -> None:
        """Keep it."""
        with atomic_file(self._file(name)) as scratch:
            np.savez(scratch, **{field.name: getattr(result, field.name) for field in fields(result)})

    def load(self, name: str, kind: type[_Result]) -> _Result:
        """What ``save`` was given."""
        with np.load(self._file(name)) as stored:
            return kind(**{key: value if value.ndim else value.item() for key, value in stored.items()})

    def _file(self, name: str) -> Path:
        return self._path / f"{name.replace(' ', '-')}.npz"
