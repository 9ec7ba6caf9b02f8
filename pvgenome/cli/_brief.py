"""A wide table as a person reads it on a terminal."""

import re

import pandas as pd

from pvgenome._choices import CHARTS
from pvgenome.cli._terminal import table as aligned

_MOST_OF_A_KIND = 4
_DETAILS = ["best_guess_probability", "evidence_start", "evidence_end", "domains"]
_COORDINATE = re.compile(rf"({'|'.join(CHARTS)})_\d+")


def brief(table: pd.DataFrame) -> pd.DataFrame:
    """The table without its long runs of probabilities or coordinates. Of many deltas, the largest stays."""
    probabilities, deltas = ([name for name in table.columns if name.startswith(kind)] for kind in ("p_", "delta_"))
    hidden = [name for name in table.columns if _COORDINATE.fullmatch(name)][_MOST_OF_A_KIND:]
    if len(probabilities) > _MOST_OF_A_KIND:
        hidden += [*probabilities, *_DETAILS]
    if len(deltas) > _MOST_OF_A_KIND:
        values = table[deltas].to_numpy(float)
        largest = abs(table[deltas].fillna(0).to_numpy(float)).argmax(1)
        change = pd.Series(values[range(len(table)), largest], table.index)
        names = pd.Series([deltas[at].removeprefix("delta_") for at in largest], table.index)
        columns = {"most_changed": names.where(change.notna(), ""), "delta": change, "note": table.note}
        table, hidden = table.drop(columns="note").assign(**columns), [*hidden, *deltas]
    return table.drop(columns=hidden, errors="ignore")


def terminal_text(table: pd.DataFrame, *, header: bool) -> str:
    """In aligned columns, with three decimals."""
    cells = table.astype(object).map(lambda x: "" if pd.isna(x) else f"{x:.3f}" if isinstance(x, float) else x)
    lines = aligned([list(table.columns), *cells.to_numpy().tolist()], left=len(table.columns)).split("\n")
    return "".join(f"{line}\n" for line in lines[not header :])
