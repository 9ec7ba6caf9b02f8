"""Classify DNA with hyperbolic neural networks in the Proper Velocity model.

The public names are those in ``__all__`` here, and in ``pvgenome.nn``, ``geometry``, ``analysis`` and ``plots``.
"""

import importlib
from typing import TYPE_CHECKING

from pvgenome._api import build_dataset, cross_validate, load, load_dataset, train
from pvgenome._errors import InputError, NotFiniteError
from pvgenome._openmp import limit_spinning as _limit_spinning
from pvgenome._version import VERSION as _VERSION

if TYPE_CHECKING:
    from pvgenome import analysis, geometry, nn, plots
    from pvgenome._model import Model
    from pvgenome.genome import Annotation, ScanPart
    from pvgenome.prediction import Relabelled
    from pvgenome.training import CrossValidation

__version__ = _VERSION
__all__ = [
    "Annotation",
    "CrossValidation",
    "InputError",
    "Model",
    "NotFiniteError",
    "Relabelled",
    "ScanPart",
    "analysis",
    "build_dataset",
    "cross_validate",
    "geometry",
    "load",
    "load_dataset",
    "nn",
    "plots",
    "train",
]
_HOMES = {
    "Model": "_model",
    "Annotation": "genome",
    "ScanPart": "genome",
    "Relabelled": "prediction",
    "CrossValidation": "training",
}

_limit_spinning()


def __getattr__(name: str) -> object:
    """The names that need torch are imported on first use."""
    if name in _HOMES:
        return getattr(importlib.import_module(f"pvgenome.{_HOMES[name]}"), name)
    if name in ("analysis", "geometry", "nn", "plots"):
        return importlib.import_module(f"pvgenome.{name}")
    raise AttributeError(f"module 'pvgenome' has no attribute {name!r}")
