"""The training loop and its tasks; the only package that imports Lightning and torchmetrics. Internal."""

from pvgenome.training._run import run_training

__all__ = ["run_training"]
