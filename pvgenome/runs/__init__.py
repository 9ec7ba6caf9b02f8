"""Run folders, and the search for a model among them and the shipped ones. No torch. Internal."""

from pvgenome.runs._find import find_model, model_name, newest_run, shipped_model, shipped_names
from pvgenome.runs._folder import (
    CHECKPOINT_FILE,
    CONFIG_FILE,
    EVIDENCE_FILE,
    HISTORY_FILE,
    LOCATOR_CHECKPOINT_FILE,
    METRICS_FILE,
    MODEL_FILE,
    REPORT_FILE,
    SPLIT_FILE,
    fold_folder,
    locked,
    new_folder,
    newest_unfinished,
    refuse_if_taken,
)
from pvgenome.runs._metrics import read_metrics, write_metrics

__all__ = [
    "CHECKPOINT_FILE",
    "CONFIG_FILE",
    "EVIDENCE_FILE",
    "HISTORY_FILE",
    "LOCATOR_CHECKPOINT_FILE",
    "METRICS_FILE",
    "MODEL_FILE",
    "REPORT_FILE",
    "SPLIT_FILE",
    "find_model",
    "fold_folder",
    "locked",
    "model_name",
    "new_folder",
    "newest_run",
    "newest_unfinished",
    "read_metrics",
    "refuse_if_taken",
    "shipped_model",
    "shipped_names",
    "write_metrics",
]
