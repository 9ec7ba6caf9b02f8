"""The progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from lightning.pytorch import Callback
from rich.progress import Progress

from pvgenome._bar import bar
from pvgenome.training._learner import Learner


@contextmanager
def progress_bar(learner: Learner) -> Iterator[Callback]:
    """A callback that draws a bar on a terminal, and writes a line for each epoch there and in a log."""
    with bar() as progress:
        yield _Reporter(learner, progress)


@contextmanager
def counted_steps(name: str, steps: int, *, shown: bool) -> Iterator[Callable[[], None]]:
    """What to call after each step, so that a bar moves."""
    with bar(shown=shown) as progress:
        yield partial(progress.advance, progress.add_task(name, total=steps, status=""))


class _Reporter(Callback):
    def __init__(self, learner: Learner, progress: Progress) -> None:
        self._learner, self._progress = learner, progress
        steps = len(learner.batches)
        self._epochs, self._first_epoch = learner.recipe.epochs, learner.batches.epoch
        self._task = progress.add_task("", total=self._epochs * steps, completed=self._first_epoch * steps, status="")
        self._reported = self._first_epoch

    def on_train_batch_end(self, *arguments: object) -> None:
        learner = self._learner
        self._progress.advance(self._task)
        # Reading a number from a GPU waits for it, so there the line changes once an epoch.
        every = 5 if learner.device.type == "cpu" else len(learner.batches)
        if (self._progress.tasks[0].completed - 1) % every == 0:
            history = learner.checkpoint.history
            valid_mcc = history[-1]["valid_mcc"] if history else None
            # Not ``compute``, which would wait for the other ranks.
            loss = float(learner.train_loss.mean_value / learner.train_loss.weight)
            status = _status(loss, valid_mcc, learner)
            self._progress.update(self._task, description=f"epoch {len(history) + 1}/{self._epochs}", status=status)

    def on_train_epoch_start(self, *arguments: object) -> None:
        """Callbacks end an epoch before the module has recorded it, so its line is written as the next one starts."""
        history = self._learner.checkpoint.history
        for row in history[self._reported :]:
            pace = (self._progress.tasks[0].elapsed or 0) / (row["epoch"] - self._first_epoch)
            left = timedelta(seconds=round(pace * (self._epochs - row["epoch"])))
            status = _status(row["train_loss"], row["valid_mcc"], self._learner)
            self._progress.console.print(f"epoch {row['epoch']}/{self._epochs}  {status}  {left} left", soft_wrap=True)
        self._reported = len(history)

    def on_train_end(self, *arguments: object) -> None:
        self.on_train_epoch_start()


def _status(loss: float, valid_mcc: float | None, learner: Learner) -> str:
    parts = [f"loss {loss:.3f}", f"valid MCC {'-' if valid_mcc is None else format(valid_mcc, '.3f')}"]
    if curvatures := learner.network.curvatures().values():
        parts.append("K " + " ".join(f"{K:.3g}" for K in curvatures))
    return "  ".join(parts)
