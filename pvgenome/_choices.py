"""The named choices of commands, which can be checked without torch."""

import importlib.util

from pvgenome._errors import InputError, checked_choice

LOGGERS = "tensorboard", "wandb", "mlflow", "csv"

MUTATION_RATE = 1.3e-8  # substitutions a site a year, in rice. It is LTR_retriever's default too
REPEAT_THRESHOLD = 0.5  # the default of scan and annotate

CHARTS = ("pv", "poincare", "hyperboloid", "tangent")
METHODS = ("ism", "ig")


def checked_chart(chart: str) -> str:
    """The chart's name, which may also be spelt with its accent, or as the layers spell it."""
    return checked_choice("chart", {"poincaré": "poincare", "lorentz": "hyperboloid"}.get(chart.lower(), chart), CHARTS)


def checked_device(device: str) -> str:
    """The device's name. ``gpu`` is ``cuda``."""
    return checked_choice("device", "cuda" if device.lower() == "gpu" else device, ("auto", "cpu", "cuda"))


def checked_method(method: str) -> str:
    """The name of a method of explanation."""
    return checked_choice("method", method, METHODS)


def checked_logger(name: str) -> str:
    """The name of a logger whose package is installed."""
    name = checked_choice("logger", name, LOGGERS)
    if name != "csv" and not importlib.util.find_spec(name):
        raise InputError(f"The logger {name} needs an extra. Install it with: pip install 'pvgenome[{name}]'")
    return name


def checked_threshold(threshold: float) -> float:
    """A probability."""
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold is a probability, from 0 to 1, not {threshold}.")
    return threshold
