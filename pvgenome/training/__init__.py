"""The training loop and its tasks; the only package that imports Lightning. Internal.

``_loop`` has the loop and the ``Task`` interface, ``_classifier`` and ``_locator`` the tasks, and ``_run`` the run
that trains them in turn and fills a folder.
"""

from pvgenome.training._checkpoint import Checkpoint
from pvgenome.training._cross_validation import CrossValidation, cross_validation
from pvgenome.training._loop import Task, fit
from pvgenome.training._pretrained import read_pretrained
from pvgenome.training._processes import launched
from pvgenome.training._run import run_training

__all__ = [
    "Checkpoint",
    "CrossValidation",
    "Task",
    "cross_validation",
    "fit",
    "launched",
    "read_pretrained",
    "run_training",
]
