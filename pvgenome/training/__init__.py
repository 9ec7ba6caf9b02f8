"""The training loop and its tasks; the only package that imports Lightning. Internal.

``_loop`` has the loop and the ``Task`` interface, the ``_task`` modules the tasks, and ``_run`` the run
that trains a model's networks in turn and fills a folder.
"""

from pvgenome.training._checkpoint import Checkpoint
from pvgenome.training._classifier_task import best_temperature
from pvgenome.training._cross_validation import CrossValidation, cross_validation
from pvgenome.training._loop import Task, fit
from pvgenome.training._pretrained import as_own_module, as_pretrained
from pvgenome.training._processes import launched
from pvgenome.training._run import run_training
from pvgenome.training._segmenter_task import Examples, segmenter_examples, train_segmenter

__all__ = [
    "Checkpoint",
    "CrossValidation",
    "Examples",
    "Task",
    "as_own_module",
    "as_pretrained",
    "best_temperature",
    "cross_validation",
    "fit",
    "launched",
    "run_training",
    "segmenter_examples",
    "train_segmenter",
]
