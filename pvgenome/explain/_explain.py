"""The table of each base's importance, a record at a time."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from pvgenome._errors import NotFiniteError
from pvgenome.analysis import Floats
from pvgenome.explain._attribution import Integral, integrated_gradients, mutagenesis
from pvgenome.model import Network
from pvgenome.prediction import score, window_starts
from pvgenome.sequence import Codes, Record, canonical, count_known, decode, why_unscorable

_LONGEST = 100_000
_LONGEST_SEARCH = 2048  # bases. A model with evidence searches all of them again for each substitution


def columns(method: str) -> list[str]:
    """The table's column names."""
    return ["id", "position", "base", "class", "importance", *("ACGT" if method == "ism" else ""), "note"]


def explanations(
    network: Network, classes: list[str], records: Iterable[Record], method: str, target: str | None
) -> Iterator[pd.DataFrame]:
    """A table for each record: one row per base or, if it cannot be explained, a single row with the reason."""
    for record in records:
        codes = record.codes
        too_long = f"too long: explain pieces of up to {_LONGEST:,} bases" * (len(codes) > _LONGEST)
        if reason := why_unscorable(codes.tobytes()) or too_long:
            cells = {"position": pd.array([None], "Int64"), "base": "", "class": "", "note": reason}
        else:
            scores = score(network, [codes])
            index = int(scores.calls()[0]) if target is None else classes.index(target)
            values, warning = (_by_mutagenesis if method == "ism" else _by_integrated_gradients)(network, codes, index)
            if not np.isfinite(values["importance"]).all():
                raise NotFiniteError("The network gave an importance that is not finite.")
            cells = {
                "position": pd.array(np.arange(1, len(codes) + 1), "Int64"),
                "base": list(decode(codes)),
                "class": classes[index],
                "note": "; ".join(filter(None, [scores.notes[0], warning])),
                **values,
            }
        yield pd.DataFrame({"id": record.id, **cells}).reindex(columns=columns(method))


def _by_mutagenesis(network: Network, codes: Codes, target: int) -> tuple[dict[str, Floats], str]:
    window = min(network.window, _LONGEST_SEARCH) if network.evidence else network.window
    changes, windows = np.zeros((len(codes), 4)), _windows(network, codes, window)
    for span, weight in windows:
        changes[span] += weight * mutagenesis(network, codes[span], target)
    note = f"explained in {len(windows)} separate pieces of {window} bases" * (window < min(len(codes), network.window))
    return {"importance": -changes.mean(1), **dict(zip("ACGT", changes.T, strict=True))}, note


def _by_integrated_gradients(network: Network, codes: Codes, target: int) -> tuple[dict[str, Floats], str]:
    importances, change = np.zeros(len(codes)), 0.0
    for span, weight in _windows(network, codes, network.window):
        part = integrated_gradients(network, codes[span], target)
        importances[span] += weight * part.importances
        change += weight * part.change
    warning = f"inexact: the importances sum to {importances.sum():.3f}, and the logit changes by {change:.3f}"
    whole = Integral(importances, change)
    return {"importance": importances}, warning if whole.error > whole.tolerance else ""


def _windows(network: Network, codes: Codes, window: int) -> list[tuple[slice, float]]:
    """The windows that score the record, on its own strand, each with its fraction of the total weight."""
    row, width = codes.tobytes(), min(window, len(codes))
    reversed_ = network.config.strand == "both" and canonical(row) != row
    starts = [len(row) - width - start if reversed_ else start for start in window_starts(len(row), window)]
    known = {start: count_known(row[start : start + width]) for start in starts}
    total = sum(known.values())
    return [(slice(start, start + width), count / total) for start, count in known.items()]
