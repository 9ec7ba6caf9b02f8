"""The training loop and its tasks; the only package that imports Lightning and torchmetrics. Internal.

``_loop`` has the loop and the ``Task`` interface, ``_classifier`` and ``_locator`` the tasks, and ``_run`` the run
that trains them in turn and fills a folder.
"""

from pvgenome.training._checkpoint import Checkpoint
from pvgenome.training._loop import Task, fit
from pvgenome.training._processes import launched
from pvgenome.training._run import run_training

__all__ = ["Checkpoint", "Task", "fit", "launched", "run_training"]
