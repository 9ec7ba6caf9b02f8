"""Classify DNA with hyperbolic neural networks in the Proper Velocity model.

The public names are those in ``__all__`` here, in ``pvgenome.nn`` and in ``pvgenome.geometry``.
"""

import importlib
from typing import TYPE_CHECKING

from pvgenome._api import build_dataset, load, train
from pvgenome._errors import InputError, NotFiniteError

if TYPE_CHECKING:
    from pvgenome import geometry, nn
    from pvgenome.inference._model import Model

__version__ = "0.1.0"
__all__ = ["InputError", "Model", "NotFiniteError", "build_dataset", "geometry", "load", "nn", "train"]


def __getattr__(name: str) -> object:
    """The names that need torch are imported on first use."""
    if name == "Model":
        return importlib.import_module("pvgenome.inference._model").Model
    if name in ("geometry", "nn"):
        return importlib.import_module(f"pvgenome.{name}")
    raise AttributeError(f"module 'pvgenome' has no attribute {name!r}")
