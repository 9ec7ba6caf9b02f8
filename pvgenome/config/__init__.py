"""Settings and presets. No torch, so that a mistake is refused at once. Internal."""

from pvgenome.config._resolve import differences, parse_assignments, read_stored, resolve, resumed, to_yaml
from pvgenome.config._schema import DATA_VERSION, MAX_CLASSES, MAX_EVIDENCE_LABELS, Config, ModelConfig, TrainingConfig

__all__ = [
    "DATA_VERSION",
    "MAX_CLASSES",
    "MAX_EVIDENCE_LABELS",
    "Config",
    "ModelConfig",
    "TrainingConfig",
    "differences",
    "parse_assignments",
    "read_stored",
    "resolve",
    "resumed",
    "to_yaml",
]
