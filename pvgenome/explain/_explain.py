"""The table of each base's importance, a record at a time."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from pvgenome._errors import InputError, NotFiniteError, unknown
from pvgenome.analysis import Floats
from pvgenome.explain._attribution import Integral, integrated_gradients, mutagenesis
from pvgenome.model import Network, Trained
from pvgenome.prediction import evaluation_mode, score, warning_of_duplicates, window_starts
from pvgenome.sequence import Codes, Record, canonical, count_known, decode, why_unscorable

_LONGEST = 100_000
_LONGEST_SEARCH = 2048  # bases. A model with evidence searches all of them again for each substitution


def explanations(model: Trained, records: Iterable[Record], method: str, target: str | None) -> Iterator[pd.DataFrame]:
    """A table for each record. Between two of them, the network is in the caller's mode."""
    network, classes = model.network, model.header.classes
    if target is not None and target not in classes:
        raise InputError(unknown("class", str(target), classes))
    if method == "ig" and network.evidence:
        raise InputError("Look-up tables pass no gradient, so this model has no integrated gradients. Use ism.")
    explained = evaluation_mode(network)(_explanation)
    return (explained(network, classes, record, method, target) for record in warning_of_duplicates(records))


def no_explanations(method: str) -> pd.DataFrame:
    """The table without rows."""
    changes = "ACGT" if method == "ism" else ""
    return pd.DataFrame(columns=["id", "position", "base", "class", "importance", *changes, "note"])


def _explanation(network: Network, classes: list[str], record: Record, method: str, target: str | None) -> pd.DataFrame:
    """One row per base or, if the record cannot be explained, a single row with the reason."""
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
    return pd.DataFrame({"id": record.id, **cells}).reindex(columns=no_explanations(method).columns)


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
