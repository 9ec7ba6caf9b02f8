"""Sends a run's settings and scores to one of Lightning's loggers."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from lightning.fabric.loggers.logger import Logger

from pvgenome._errors import InputError
from pvgenome.config import Config


@contextmanager
def opened_logger(logger: str | Logger | None, folder: Path, config: Config) -> Iterator[Logger | None]:
    """The logger, or a new one of that name whose files lie in the run folder. It is told how the block ended."""
    if logger is None:
        yield None
        return
    with _named(logger, folder) if isinstance(logger, str) else nullcontext(logger) as opened:
        with suppress(NotImplementedError):  # Fabric's CSV logger takes only scores
            opened.log_hyperparams(config.model_dump())
        status = "failed"
        try:
            yield opened
            status = "success"
        finally:
            opened.finalize(status)


@contextmanager
def _named(name: str, folder: Path) -> Iterator[Logger]:
    from lightning.pytorch import loggers

    if name == "wandb":
        import wandb

        # Lightning would join any run that is open in this process, and would never end its own.
        with wandb.init(project="pvgenome", name=folder.name, dir=folder, reinit="create_new") as run:
            yield loggers.WandbLogger(experiment=run)
    elif name == "mlflow":
        import mlflow

        store, server = folder.resolve() / name, mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
        if not server and {"?", "%"} & set(str(store)):
            raise InputError(f"MLflow reads {store} as a URL, in which ? and % have a meaning. Choose another --out.")
        uri, artifacts = (server, None) if server else (f"sqlite:///{store / 'mlflow.db'}", store.as_uri())
        try:
            yield loggers.MLFlowLogger("pvgenome", folder.name, uri, artifact_location=artifacts)
        finally:  # Lightning sets the process's URI, which would draw the next run into this one's folder
            mlflow.set_tracking_uri(server)  # type: ignore[arg-type]
    elif name == "csv":
        yield loggers.CSVLogger(folder, name, flush_logs_every_n_steps=1)
    else:
        yield loggers.TensorBoardLogger(folder, name, version="", default_hp_metric=False)
