"""Each base's importance as a sequence logo."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pvgenome._errors import InputError
from pvgenome.plots._style import COLOURS, PLAIN, short

_LINE, _MOST_LINES = 100, 10
_BASE_COLOURS = dict(zip("ACGT", (COLOURS[2], COLOURS[0], COLOURS[1], COLOURS[5]), strict=True))


def logo(table: pd.DataFrame, *, title: str | None = None) -> Figure:
    """Draw one sequence's per-base importance as a sequence logo, with 100 bases a line.

    Args:
        table: One record's rows from `Model.explain`. Of a long record, the stretch of 1,000 bases with the largest
            absolute importance is drawn.
        title: The plot's title. By default, it names the record and the class.

    Returns:
        The figure.

    Example:
        >>> import pandas as pd
        >>> from pvgenome import plots
        >>> rows = {"id": "seq1", "class": "SINE", "position": [1, 2, 3], "base": list("ACG")}
        >>> plots.logo(pd.DataFrame(rows).assign(importance=[0.1, 0.8, -0.2])).get_suptitle()
        'seq1: importance for SINE'
    """
    import logomaker

    if table.empty or table["position"].isna().any() or not table["position"].is_unique:
        raise InputError("A logo shows one explained record. Select its rows, as in table[table.id == 'name'].")
    if title is None:
        title = f"{short(table['id'].iloc[0], 50)}: importance for {short(table['class'].iloc[0])}"
    if len(table) > (most := _LINE * _MOST_LINES):
        end = int(table["importance"].abs().rolling(most).sum().argmax()) + 1
        title, table = f"{title} ({most:,} of {len(table):,} bases)", table.iloc[end - most : end]
    heights = pd.DataFrame({base: table["importance"].where(table["base"] == base, 0.0) for base in "ACGT"})
    heights.index = pd.Index(table["position"].to_numpy(np.int64))
    low, high = min(table["importance"].min(), 0), max(table["importance"].max(), 1e-6)

    lines = math.ceil(len(table) / _LINE)
    figure = Figure((13, 0.9 + 1.3 * lines), layout="constrained")
    for line, ax in enumerate(figure.subplots(lines, squeeze=False).flat):
        part = heights.iloc[line * _LINE : (line + 1) * _LINE]
        logomaker.Logo(part, ax=ax, color_scheme=_BASE_COLOURS, flip_below=False)
        ax.set(xlim=(part.index[0] - 0.5, part.index[0] + min(_LINE, len(table)) - 0.5), ylim=(1.05 * low, 1.05 * high))
        ax.spines[["top", "right"]].set_visible(False)
    figure.suptitle(title, **PLAIN)
    figure.supxlabel("position", size=10)
    figure.supylabel(f"logit ({'mutagenesis' if 'A' in table else 'integrated gradients'})", size=10)
    return figure
