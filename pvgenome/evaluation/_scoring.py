"""``evaluate``: the scores of one model on a data set, or of two on the same rows."""

from dataclasses import replace
from typing import Any

from pvgenome._errors import InputError
from pvgenome.datasets import Source
from pvgenome.evaluation._baseline import baselines
from pvgenome.evaluation._evaluate import (
    LabelledSequences,
    compared,
    labelled_sequences,
    match_classes,
    predict_split,
    split_scores,
)
from pvgenome.evaluation._held_out import scoring_data
from pvgenome.evaluation._regression import predicted_values, regression_baselines, regression_scores
from pvgenome.model import Trained


def evaluate(model: Trained, source: Source, split: str) -> dict[str, Any]:
    """As one split of a run's ``metrics.json``. Baselines need a data set that is split."""
    data, (network,) = scoring_data([model], replace(source, measured=model.network.config.regression), split)
    both_strands = network.config.strand == "both"
    if network.config.regression:
        simple = regression_baselines(data, [split], both_strands=both_strands)[split] if "valid" in data.splits else {}
        return regression_scores(predicted_values(network, data.splits[split]), data.splits[split].values, simple)
    rows, baseline_scores = labelled_sequences(data, split, match_classes(model.header, data, split)), {}
    if "valid" in data.splits:
        baseline_scores = baselines(data, model.scheme, [split], both_strands=both_strands)[split]
    return split_scores(predict_split(network, model.scheme, rows), model.scheme, rows, baseline_scores)


def calibration_rows(model: Trained, source: Source) -> LabelledSequences:
    """The validation split, or all that the model has not learned of a file that is not split."""
    if model.network.config.regression:
        raise InputError("This model predicts a value and no probability, so it has no temperature.")
    data, _ = scoring_data([model], source, "test" if source.is_one_file else "valid")
    split = "valid" if "valid" in data.splits else "test"
    return labelled_sequences(data, split, match_classes(model.header, data, split))


def compare(first: Trained, second: Trained, source: Source, split: str) -> dict[str, Any]:
    """Both MCCs, and their difference with its paired interval."""
    if first.network.config.regression or second.network.config.regression:
        raise InputError("Only classifiers are compared row by row. Evaluate each regression by itself.")
    (data, networks), columns = scoring_data([first, second], source, split), []
    for model, network in zip((first, second), networks, strict=True):
        rows = labelled_sequences(data, split, match_classes(model.header, data, split))
        columns += [rows.truth, predict_split(network, model.scheme, rows).calls]
    return compared(*columns)
