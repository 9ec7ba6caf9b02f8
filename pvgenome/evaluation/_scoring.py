"""``evaluate``: the scores of one model on a data set, or of two on the same rows."""

from typing import Any

from pvgenome.datasets import Source
from pvgenome.evaluation._baseline import baselines
from pvgenome.evaluation._evaluate import compared, labelled_sequences, match_classes, predict_split, split_scores
from pvgenome.evaluation._held_out import scoring_data
from pvgenome.model import Trained


def evaluate(model: Trained, source: Source, split: str) -> dict[str, Any]:
    """As one split of a run's ``metrics.json``. Baselines need a data set that is split."""
    data, (network,) = scoring_data([model], source, split)
    rows, baseline_scores = labelled_sequences(data, split, match_classes(model.header, data, split)), {}
    if "valid" in data.splits:
        baseline_scores = baselines(data, model.scheme, [split], both_strands=network.config.strand == "both")[split]
    return split_scores(predict_split(network, model.scheme, rows), model.scheme, rows, baseline_scores)


def compare(first: Trained, second: Trained, source: Source, split: str) -> dict[str, Any]:
    """Both MCCs, and their difference with its paired interval."""
    (data, networks), columns = scoring_data([first, second], source, split), []
    for model, network in zip((first, second), networks, strict=True):
        rows = labelled_sequences(data, split, match_classes(model.header, data, split))
        columns += [rows.truth, predict_split(network, model.scheme, rows).calls]
    return compared(*columns)
