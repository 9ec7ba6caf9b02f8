"""The training loop for every network, and the interface of the tasks that it trains.

Two rules make a run reproducible:

- An epoch depends only on the seed, its number and the checkpoint. So a resumed run ends with the same bytes as an
  unbroken one.
- Every process makes the whole batch and its dropout masks, and works on every n-th row, while the norms take their
  statistics over all processes. So the number of processes changes no step, apart from rounding.
"""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice

import torch
from lightning.fabric import Fabric
from torch import Tensor, nn

from pvgenome._errors import InputError, NotFiniteError
from pvgenome.config import TrainingConfig
from pvgenome.model import uploaded
from pvgenome.nn import PointNorm, share_statistics
from pvgenome.training._checkpoint import Checkpoint, Tensors
from pvgenome.training._compiled import CompiledStep
from pvgenome.training._freezing import set_training_mode
from pvgenome.training._optimizer import learning_rate, make_optimizer
from pvgenome.training._progress import progress_bar

_log = logging.getLogger(__name__)

Batch = tuple[Tensor, ...]


class Task(ABC):
    """What one network learns. A subclass sets the attributes, and defines ``batches`` and ``loss``.

    Attributes:
        network: The module to train. Checkpoints hold its ``state_dict``, which leaves out non-persistent buffers.
        config: The seed, optimiser, schedule and gradient clipping.
        epoch_steps: The number of batches in each epoch. A checkpoint is made after every epoch.
        epoch_name: What the progress report calls an epoch.
        statistics_batches: From how many of an epoch's first batches the norms' statistics are recomputed at its end.
            With 0 they keep their running averages, which lag behind the weights while the learning rate is high.
    """

    network: nn.Module
    config: TrainingConfig
    epoch_steps: list[int]
    epoch_name = "epoch"
    statistics_batches = 8

    @abstractmethod
    def batches(self, epoch: int) -> Iterable[Batch]:
        """The batches of an epoch, counted from 0: tuples of tensors, on any device, whose first axis is the row.

        They must be the same in every process, and may depend only on the seed, the epoch, the network and ``state``.
        """

    def inputs(self, batch: Batch) -> Batch:
        """What ``loss`` needs for some rows of a batch. What is on the CPU goes to the device in one piece."""
        return batch

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """The mean loss of those ``inputs``, which are on the network's device.

        The network's dropout layers must get inputs whose first axis is those rows, or several copies of them
        end to end.
        """

    def rows_at_once(self, batch: Batch) -> int:
        """How many of the batch's rows fit in memory in one pass.

        A larger batch is split into equal parts, whose gradients add up to one step. The norms see one part at a time.
        """
        return len(batch[0])

    def validate(self, rows: slice) -> dict[str, float]:
        """An epoch's further columns in the history. The network is in evaluation mode, and gradients are off.

        This process scores ``rows`` of the validation split; torchmetrics' ``compute`` combines the processes.
        ``valid_loss`` and the score choose the best epoch. Without them, the last one is the best.
        """
        return {}

    def state(self) -> Tensors:
        """Whatever else the task carries from one epoch to the next, for the checkpoint."""
        return {}

    def load_state(self, state: Tensors) -> None:  # noqa: B027 (optional)
        """Restore what ``state`` returned."""


def fit(task: Task, checkpoint: Checkpoint, fabric: Fabric, save: Callable[[], None], *, progress: bool) -> None:
    """Train for the epochs that the checkpoint lacks. After each, update the checkpoint and call ``save``.

    Every process calls this with an equal task and checkpoint. The network ends in evaluation mode on the process's
    device, with the weights of the best epoch.
    """
    network, config = task.network.to(fabric.device), task.config
    optimizer = make_optimizer(network, config)
    if checkpoint.history:
        _restore(checkpoint, task, optimizer, fabric.device)
    finished, total_steps = len(checkpoint.history), sum(task.epoch_steps)
    batch_loss = BatchLoss(task, fabric.global_rank, fabric.world_size)
    set_gradients = _gradient_step(batch_loss, fabric)

    with (
        batch_loss.across_processes(),
        progress_bar(task.epoch_name, task.epoch_steps, network, checkpoint.history, shown=progress) as bar,
    ):
        for epoch in range(finished, len(task.epoch_steps)):
            if checkpoint.has_stalled:
                _log.info("Stopping early: no epoch since epoch %d was better.", checkpoint.best["epoch"])
                break
            torch.manual_seed(config.seed * 100_003 + epoch + 1)  # for dropout
            summed_loss = torch.zeros((), device=fabric.device)
            set_training_mode(network)
            for step, batch in enumerate(task.batches(epoch), start=sum(task.epoch_steps[:epoch])):
                for group in optimizer.param_groups:
                    group["lr"] = learning_rate(config, step, total_steps)
                loss = set_gradients(batch)
                if config.clip_norm is not None:
                    nn.utils.clip_grad_norm_(network.parameters(), config.clip_norm, foreach=True)
                optimizer.step()
                bar.step_ended(summed_loss := summed_loss + loss)

            mean_loss = fabric.strategy.all_reduce(summed_loss) / task.epoch_steps[epoch]
            if not math.isfinite(train_loss := float(mean_loss)):
                raise NotFiniteError(
                    f"The loss is not finite in epoch {epoch + 1}, so training stopped and nothing of that epoch "
                    "was saved. Start a new run with a lower training.learning_rate."
                )
            with torch.no_grad():
                _recompute_statistics(task, epoch, batch_loss)
                network.eval()
                scores = task.validate(batch_loss.own_rows)
            _record(checkpoint, {"epoch": epoch + 1, "train_loss": train_loss, **scores}, task, optimizer)
            save()
            bar.epoch_ended()
    network.eval().load_state_dict(checkpoint.best_weights)


class BatchLoss(nn.Module):
    """The loss of one process's rows, scaled so that its mean over the processes is the mean loss of all rows."""

    def __init__(self, task: Task, rank: int, processes: int) -> None:
        super().__init__()
        self.task, self.network = task, task.network
        self.own_rows, self._processes = slice(rank, None, processes), processes
        self._batch_rows = self._own_count = 0

    def parts(self, batch: Batch) -> list[Batch]:
        """The batch in as few parts as fit in memory, but never in so many that a process is left without a row."""
        rows = len(batch[0])
        count = min(math.ceil(rows / self.task.rows_at_once(batch)), max(rows // self._processes, 1))
        return list(zip(*(tensor.tensor_split(count) for tensor in batch), strict=True))

    def forward(self, batch: Batch) -> Tensor:
        """The loss, given all the rows of a batch or of one of its parts. Nothing here waits for the device."""
        self._batch_rows = len(batch[0])
        if self._batch_rows < self._processes:
            raise InputError(
                f"The {self._processes} processes share each batch, and one has only {self._batch_rows} rows. "
                "Resume with fewer --devices."
            )
        device = next(self.network.parameters()).device
        own = tuple(tensor[self.own_rows] for tensor in batch)
        self._own_count = len(own[0])
        return self.task.loss(uploaded(self.task.inputs(own), device)) * (
            self._own_count * self._processes / self._batch_rows
        )

    @contextmanager
    def across_processes(self) -> Iterator[None]:
        """Within the block, norms and dropout layers act as if this process had the whole batch."""
        with ExitStack() as stack:
            if self._processes > 1:
                share_statistics(self.network)
                stack.callback(share_statistics, self.network, False)
                for layer in self.network.modules():
                    if isinstance(layer, nn.Dropout | nn.Dropout1d):
                        self._mask_whole_batch(layer, stack)
            yield

    def _mask_whole_batch(self, dropout: nn.Module, hooks: ExitStack) -> None:
        """Give the layer ones in the whole batch's shape, and apply this process's rows of the mask that it returns."""
        inputs: list[Tensor] = []

        def ones(layer: nn.Module, arguments: tuple[Tensor]) -> Tensor | None:
            if not layer.training:
                return None
            inputs.append(x := arguments[0])
            return x.new_ones(len(x) // self._own_count * self._batch_rows, *x.shape[1:])

        def masked(layer: nn.Module, arguments: object, mask: Tensor) -> Tensor | None:
            if not layer.training:
                return None
            own: Tensor = mask.unflatten(0, (-1, self._batch_rows))[:, self.own_rows]
            return inputs.pop() * own.flatten(0, 1)

        hooks.enter_context(dropout.register_forward_pre_hook(ones))
        hooks.enter_context(dropout.register_forward_hook(masked))


def _gradient_step(batch_loss: BatchLoss, fabric: Fabric) -> Callable[[Batch], Tensor]:
    """The function that sets the network's gradients to those of a batch's loss, and returns that loss."""
    network, config = batch_loss.network, batch_loss.task.config
    parameters = list(network.parameters())
    synchronised_loss = fabric.setup_module(batch_loss)  # averages the processes' gradients

    def step(batch: Batch) -> Tensor:
        for parameter in parameters:
            parameter.grad = None
        losses = []
        for part in batch_loss.parts(batch):
            loss = synchronised_loss(part) * (len(part[0]) / len(batch[0]))
            fabric.backward(loss)
            losses.append(loss.detach())
        return torch.stack(losses).sum()

    if config.compile and fabric.world_size > 1:  # one that fell back alone would leave the others waiting
        _log.warning("Several processes train in plain PyTorch, so the setting compile is ignored.")
        return step
    return CompiledStep(step, network, config.conv_precision) if config.compile else step


def _recompute_statistics(task: Task, epoch: int, batch_loss: BatchLoss) -> None:
    """Set the norms' running statistics to their plain mean over a few batches, under the present weights."""
    if not task.statistics_batches:
        return
    norms = (layer for layer in task.network.modules() if isinstance(layer, PointNorm | nn.BatchNorm1d))
    momenta = {norm: norm.momentum for norm in norms if norm.training}
    batches = islice(task.batches(epoch), task.statistics_batches)
    for count, part in enumerate(chain.from_iterable(map(batch_loss.parts, batches)), start=1):
        for norm in momenta:
            norm.momentum = 1 / count
        batch_loss(part)
    for norm, momentum in momenta.items():
        norm.momentum = momentum


def _record(checkpoint: Checkpoint, row: dict[str, int | float], task: Task, optimizer: torch.optim.Optimizer) -> None:
    checkpoint.history.append(row)
    checkpoint.weights = {name: value.to("cpu", copy=True) for name, value in task.network.state_dict().items()}
    if checkpoint.best is row:
        checkpoint.best_weights = checkpoint.weights
    checkpoint.optimizer = {
        f"{parameter}/{name}": value.to("cpu", copy=True)
        for parameter, tensor in task.network.named_parameters()
        for name, value in optimizer.state[tensor].items()
    }
    checkpoint.task = task.state()


def _restore(checkpoint: Checkpoint, task: Task, optimizer: torch.optim.Optimizer, device: torch.device) -> None:
    shapes = {name: tensor.shape for name, tensor in task.network.state_dict().items()}
    if shapes != {name: tensor.shape for name, tensor in checkpoint.weights.items()}:
        raise InputError("The run began with a network of other layers. Give that one, or start a new run.")
    task.network.load_state_dict(checkpoint.weights)
    for key, value in checkpoint.optimizer.items():
        parameter, name = key.split("/")
        optimizer.state[task.network.get_parameter(parameter)][name] = value.to(device, copy=True)
    task.load_state(checkpoint.task)
