"""The named choices of ``embed`` and ``explain``, which can be checked without torch."""

from pvgenome._errors import checked_choice

CHARTS = ("pv", "poincare", "hyperboloid", "tangent")
METHODS = ("ism", "ig")


def checked_chart(chart: str) -> str:
    """The chart's name, which may also be spelt with its accent, or as the layers spell it."""
    return checked_choice("chart", {"poincaré": "poincare", "lorentz": "hyperboloid"}.get(chart.lower(), chart), CHARTS)


def checked_method(method: str) -> str:
    """The name of a method of explanation."""
    return checked_choice("method", method, METHODS)
