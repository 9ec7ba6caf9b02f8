"""What is stored: a model's header, the folders of runs and annotations, and their migrations. No torch. Internal."""

from pvgenome.stored._annotation_folder import AnnotationFolder, InputFile
from pvgenome.stored._find import find_model, model_name, newest_run, shipped_model, shipped_names
from pvgenome.stored._header import FORMAT, FamiliarityScale, Header, TrainingData
from pvgenome.stored._metrics import read_metrics, write_metrics
from pvgenome.stored._migrations import (
    FIRST_FORMAT_WITH_HEADER_CHECKSUM,
    data_fingerprint,
    file_reader,
    read_header,
    unlisted_digests,
    with_all_tables,
)
from pvgenome.stored._run_folder import (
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
from pvgenome.stored._work_folder import WorkFolder

__all__ = [
    "CHECKPOINT_FILE",
    "CONFIG_FILE",
    "EVIDENCE_FILE",
    "FIRST_FORMAT_WITH_HEADER_CHECKSUM",
    "FORMAT",
    "HISTORY_FILE",
    "LOCATOR_CHECKPOINT_FILE",
    "METRICS_FILE",
    "MODEL_FILE",
    "REPORT_FILE",
    "SPLIT_FILE",
    "AnnotationFolder",
    "FamiliarityScale",
    "Header",
    "InputFile",
    "TrainingData",
    "WorkFolder",
    "data_fingerprint",
    "file_reader",
    "find_model",
    "fold_folder",
    "locked",
    "model_name",
    "new_folder",
    "newest_run",
    "newest_unfinished",
    "read_header",
    "read_metrics",
    "refuse_if_taken",
    "shipped_model",
    "shipped_names",
    "unlisted_digests",
    "with_all_tables",
    "write_metrics",
]
