"""The Lightning module: one step of training, one of validation, and the record of an epoch."""

from collections.abc import Callable
from itertools import islice

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn
from torchmetrics import MeanMetric
from torchmetrics.classification import MulticlassConfusionMatrix

from pvgenome._errors import InputError, NotFiniteError
from pvgenome.evaluation import LabelledSequences, mcc
from pvgenome.model import Network
from pvgenome.nn import MaskedBatchNorm, PointNorm
from pvgenome.planning import Ranks
from pvgenome.prediction import score
from pvgenome.training._batches import Batches
from pvgenome.training._checkpoint import Checkpoint
from pvgenome.training._optimizer import learning_rate, make_optimizer
from pvgenome.training._step import Step

_STATISTICS_BATCHES = 8


class Learner(LightningModule):
    """Trains on from ``checkpoint``. After each epoch it brings that up to date and calls ``epoch_ended``."""

    def __init__(
        self,
        network: Network,
        batches: Batches,
        valid: LabelledSequences,
        checkpoint: Checkpoint,
        ranks: Ranks,
        epoch_ended: Callable[[], None],
    ) -> None:
        super().__init__()
        self.network, self.batches, self.checkpoint = network, batches, checkpoint
        self.valid, self.ranks, self.epoch_ended = valid, ranks, epoch_ended
        self.recipe = checkpoint.config.training
        self.step = Step(network, self.recipe, ranks, batches.rows.truth)
        # Any other strategy for NaN would wait for the device in every step.
        self.train_loss, self.valid_loss = MeanMetric(nan_strategy="disable"), MeanMetric()
        self.confusion = MulticlassConfusionMatrix(len(valid.names))
        if checkpoint.history:
            network.load_state_dict(checkpoint.weights)
        batches.epoch = len(checkpoint.history)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        optimizer = make_optimizer(self.network, self.recipe)
        for key, value in self.checkpoint.optimizer.items():
            parameter, name = key.split("/")
            optimizer.state[self.network.get_parameter(parameter)][name] = value.to(self.device)
        return optimizer

    def on_fit_start(self) -> None:
        mine = self.checkpoint.config.model_dump(), self.checkpoint.fingerprint, len(self.checkpoint.history)
        if self.trainer.strategy.broadcast(mine) != mine:
            raise InputError(
                f"Process {self.ranks.rank} has other settings, data or finished epochs than process 0. "
                "Give every node the same command and files and, to resume, the same run folder."
            )
        self.batches.move_to(self.device)

    def on_train_epoch_start(self) -> None:
        # Dropout's stream starts anew in each epoch, so that a resumed run draws the same numbers.
        torch.manual_seed(self.recipe.seed * 100_003 + self.batches.epoch + 1)

    def training_step(self, batch: tuple[Tensor, Tensor, Tensor], index: int) -> Tensor:
        steps = len(self.batches)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = learning_rate(self.recipe, self.batches.epoch * steps + index, self.recipe.epochs * steps)
        loss = self.step.loss(*batch)
        self.train_loss.update(loss.detach())
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self.recipe.clip_norm is not None:
            nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.clip_norm, foreach=True)

    def on_validation_start(self) -> None:
        if not self.train_loss.compute().isfinite():
            raise NotFiniteError(
                f"The loss is not finite in epoch {self.batches.epoch + 1}, so training stopped and nothing of "
                "that epoch was saved. Start a new run with a lower training.learning_rate."
            )
        self._retake_statistics()

    def _retake_statistics(self) -> None:
        """Take the norms' statistics anew with the present weights: the running ones lag while the rate is high."""
        norms = [layer for layer in self.network.modules() if isinstance(layer, PointNorm | MaskedBatchNorm)]
        usual = [norm.momentum for norm in norms]
        self.network.train()
        for count, (codes, lengths, _) in enumerate(islice(self.batches, _STATISTICS_BATCHES), start=1):
            for norm in norms:
                norm.momentum = 1 / count
            self.step.observe(codes, lengths)
        for norm, momentum in zip(norms, usual, strict=True):
            norm.momentum = momentum
        self.network.eval()

    def validation_step(self, start: int) -> None:
        # Each row goes to one rank. A DistributedSampler would pad, and count some twice.
        (rows, truth), mine = self.valid.chunk(start), slice(self.ranks.rank, None, self.ranks.size)
        rows, truth = rows[mine], truth[mine]
        scores = score(self.network, rows)
        calls = scores.calls()
        self.confusion.update(*(torch.tensor(a, device=self.device) for a in (calls % len(self.valid.names), truth)))
        judged = (calls >= 0) & (truth < self.network.num_classes)
        if judged.any():
            likelihood = scores.probabilities[judged, truth[judged]].clip(min=1e-30)
            self.valid_loss.update(float(-np.log(likelihood).mean()), int(judged.sum()))

    def on_train_epoch_end(self) -> None:
        checkpoint = self.checkpoint
        checkpoint.history.append(
            {
                "epoch": self.batches.epoch + 1,
                "train_loss": float(self.train_loss.compute()),
                "valid_loss": float(self.valid_loss.compute()),
                "valid_mcc": mcc(self.confusion.compute().cpu().numpy()),
                **self.network.curvatures(),
            }
        )
        for metric in (self.train_loss, self.valid_loss, self.confusion):
            metric.reset()
        checkpoint.weights = {name: value.to("cpu", copy=True) for name, value in self.network.state_dict().items()}
        if checkpoint.best is checkpoint.history[-1]:
            checkpoint.best_weights = checkpoint.weights
        state = self.trainer.optimizers[0].state
        checkpoint.optimizer = {
            f"{parameter}/{name}": value
            for parameter, tensor in self.network.named_parameters()
            for name, value in state[tensor].items()
        }
        self.epoch_ended()
        self.batches.epoch += 1
