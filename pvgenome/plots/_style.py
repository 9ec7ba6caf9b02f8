"""Colours, markers and text handling that all plots share."""

import io
import warnings
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart, less the yellow that white hides.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#333333")
GREY = "#999999"
_MARKERS = "o^sDvPX*"

# Users' text is never read as a formula.
PLAIN: dict[str, Any] = {"parse_math": False}


class Style(NamedTuple):
    """A colour, and a shape as matplotlib names it."""

    colour: str
    marker: str
    hollow: bool = False


# Each colour with each shape, so that neighbours differ in both.
STYLES = [Style(COLOURS[at % len(COLOURS)], _MARKERS[at % len(_MARKERS)]) for at in range(len(COLOURS) * len(_MARKERS))]
HOLLOW_STYLES = [style._replace(hollow=True) for style in STYLES]


def short(text: object, width: int = 24) -> str:
    """Fit a name on one line of that width. It is cut in the middle, since names often differ at their ends."""
    line = "".join(char if char.isprintable() else " " for char in str(text))
    return line if len(line) <= width else f"{line[: width // 2]}…{line[width // 2 + 1 - width :]}"


def canvas(ax: Axes | None, width: float, height: float) -> tuple[Figure, Axes]:
    """The axes, or new ones of that size in inches, with their figure."""
    ax = ax or Figure((width, height), layout="constrained").subplots()
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure, ax


def picture(figure: Figure, form: str = "png", dpi: int = 150) -> bytes:
    """Render the figure, and return the bytes of its file in that format."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format=form, dpi=dpi)
    return file.getvalue()
