"""What follows training: calibration, and the scores of the validation and test splits."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from pvgenome import evaluation
from pvgenome.model import Familiarity, Network
from pvgenome.planning import Plan
from pvgenome.training._classifier_task import best_temperature

_SPLITS = ["valid", "test"]


class Tested(NamedTuple):
    """The ``scores`` of each split and the ``main`` one, a warning or none, and what makes the ``report``."""

    scores: dict[str, dict[str, Any]]
    main: str
    warning: str
    report: Callable[[pd.DataFrame, dict[str, Any]], str]


def tested_classifier(plan: Plan, network: Network) -> Tested:
    """The network is calibrated first."""
    dataset, scheme, config = plan.dataset, plan.scheme, plan.config.training
    splits = {split: evaluation.labelled_sequences(dataset, split, plan.classes) for split in _SPLITS}
    # The validation split of a network with evidence has noisy labels, and no record of an unseen clade.
    # So it is fitted only in fine-tuning, and never makes that network surer.
    is_fitted = not config.temperature and (plan.pretrained or not network.evidence)
    fitted = best_temperature(network, splits["valid"]) if is_fitted else 1.0
    network.temperature = config.temperature or (max(fitted, 1.0) if network.evidence else fitted)
    if config.unfamiliar and not network.evidence:
        train, valid = (dataset.splits[split].sequences for split in ("train", "valid"))
        network.familiarity = Familiarity.fit(train, valid, scheme, config.unfamiliar)
    network.calibrate_for(scheme)
    simple = evaluation.baselines(dataset, scheme, _SPLITS, both_strands=network.config.strand == "both")
    called = {name: evaluation.predict_split(network, scheme, rows) for name, rows in splits.items()}
    scores = {name: evaluation.split_scores(called[name], scheme, splits[name], simple[name]) for name in splits}

    def report(history: pd.DataFrame, metrics: dict[str, Any]) -> str:
        from pvgenome.training._report import report_page  # matplotlib loads slowly

        return report_page(plan, network, called["test"], history, metrics)

    return Tested(scores, "mcc", evaluation.chance_verdict(scores["test"]), report)


def tested_regression(plan: Plan, network: Network) -> Tested:
    """A regression needs no calibration."""
    splits = plan.dataset.splits
    simple = evaluation.regression_baselines(plan.dataset, _SPLITS, both_strands=network.config.strand == "both")
    values = {name: evaluation.predicted_values(network, splits[name]) for name in _SPLITS}
    scores = {name: evaluation.regression_scores(values[name], splits[name].values, simple[name]) for name in _SPLITS}

    def report(history: pd.DataFrame, metrics: dict[str, Any]) -> str:
        from pvgenome.training._report import regression_page

        return regression_page(plan, values["test"], history, metrics)

    return Tested(scores, "pearson", evaluation.regression_verdict(scores["test"]), report)
