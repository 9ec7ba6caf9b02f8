"""Sends a run's settings and scores to one of Lightning's loggers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lightning.fabric.loggers.logger import Logger

from pvgenome.config import Config


@contextmanager
def opened_logger(logger: str | Logger | None, folder: Path, config: Config) -> Iterator[Logger | None]:
    """The logger, or a new one of that name whose files lie in the run folder. It is told how the block ended."""
    if logger is None:
        yield None
        return
    logger = _named(logger, folder) if isinstance(logger, str) else logger
    with suppress(NotImplementedError):  # Fabric's CSV logger takes only scores
        logger.log_hyperparams(config.model_dump())
    status = "failed"
    try:
        yield logger
        status = "success"
    finally:
        logger.finalize(status)


def _named(name: str, folder: Path) -> Logger:
    from lightning.pytorch import loggers

    if name == "wandb":
        return loggers.WandbLogger(name=folder.name, project="pvgenome", save_dir=folder)
    if name == "mlflow":
        return loggers.MLFlowLogger("pvgenome", folder.name, save_dir=str(folder / name))
    if name == "csv":
        return loggers.CSVLogger(folder, name, flush_logs_every_n_steps=1)
    return loggers.TensorBoardLogger(folder, name, version="", default_hp_metric=False)
