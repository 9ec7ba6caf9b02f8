"""Reports training's progress: a bar on a terminal, and a line for each epoch there and in a log."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.progress import Progress
from torch import Tensor, nn

from pvgenome._bar import bar
from pvgenome.nn import Curvature
from pvgenome.training._checkpoint import History

_STEPS_PER_UPDATE = 5
_SCORES = {"valid_mcc": "MCC", "valid_pearson": "r"}


class Reporter:
    """Reads the epochs' scores from ``history``, which the loop extends. Without ``progress`` it does nothing."""

    def __init__(
        self, name: str, epoch_steps: list[int], network: nn.Module, history: History, progress: Progress | None
    ) -> None:
        self._name, self._epoch_steps, self._history, self._progress = name, epoch_steps, history, progress
        self._curvatures = [layer for layer in network.modules() if isinstance(layer, Curvature)]
        self._first_step, self._step_in_epoch = sum(epoch_steps[: len(history)]), 0
        if progress is not None:
            self._bar = progress.add_task("", total=sum(epoch_steps), completed=self._first_step, status="")

    def step_ended(self, summed_loss: Tensor) -> None:
        """Move the bar. The loss is summed over the epoch's steps."""
        if self._progress is None:
            return
        self._progress.advance(self._bar)
        # Reading a number from a GPU waits for it, so there the text changes only once an epoch.
        if self._step_in_epoch == 0 or (summed_loss.is_cpu and self._step_in_epoch % _STEPS_PER_UPDATE == 0):
            loss = float(summed_loss) / (self._step_in_epoch + 1)
            self._progress.update(self._bar, description=self._title(len(self._history) + 1), status=self._status(loss))
        self._step_in_epoch += 1

    def epoch_ended(self) -> None:
        """Write the line of the history's last epoch."""
        if self._progress is None:
            return
        self._step_in_epoch, epochs = 0, len(self._history)
        seconds_per_step = (self._progress.tasks[0].elapsed or 0) / (sum(self._epoch_steps[:epochs]) - self._first_step)
        left = timedelta(seconds=round(seconds_per_step * sum(self._epoch_steps[epochs:])))
        line = f"{self._title(epochs)}  {self._status(self._history[-1]['train_loss'])}  {left} left"
        self._progress.console.print(line, soft_wrap=True)

    def _title(self, epoch: int) -> str:
        return f"{self._name} {epoch}/{len(self._epoch_steps)}"

    def _status(self, loss: float) -> str:
        parts = [f"loss {loss:.3f}"]
        for last in self._history[-1:]:
            parts += [f"valid {name} {last[key]:.3f}" for key, name in _SCORES.items() if key in last]
        if self._curvatures:
            parts.append("K " + " ".join(f"{curvature.K:.3g}" for curvature in self._curvatures))
        return "  ".join(parts)


@contextmanager
def progress_bar(
    name: str, epoch_steps: list[int], network: nn.Module, history: History, *, shown: bool
) -> Iterator[Reporter]:
    """A reporter, whose bar is on the screen until the block ends."""
    with bar(shown=shown) as progress:
        yield Reporter(name, epoch_steps, network, history, progress if shown else None)
