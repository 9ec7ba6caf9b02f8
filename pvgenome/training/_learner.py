"""The Lightning module: one step of training, one of validation, and the record of an epoch."""

from collections.abc import Callable
from itertools import islice

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn
from torchmetrics import MeanMetric
from torchmetrics.classification import MulticlassConfusionMatrix

from pvgenome._errors import NotFiniteError
from pvgenome.inference._evaluate import Exam
from pvgenome.inference._metrics import mcc
from pvgenome.inference._score import score
from pvgenome.model._network import Network
from pvgenome.nn._norm import PointNorm
from pvgenome.training._batches import Batches
from pvgenome.training._checkpoint import Checkpoint
from pvgenome.training._optimizer import learning_rate, make_optimizer

_STATISTICS_BATCHES = 8


class Learner(LightningModule):
    """Trains on from ``checkpoint``. After each epoch it brings that up to date and calls ``epoch_ended``."""

    def __init__(
        self, network: Network, batches: Batches, valid: Exam, checkpoint: Checkpoint, epoch_ended: Callable[[], None]
    ) -> None:
        super().__init__()
        self.network, self.batches, self.checkpoint = network, batches, checkpoint
        self.valid, self.epoch_ended = valid, epoch_ended
        self.recipe = checkpoint.config.training
        self.train_loss, self.valid_loss = MeanMetric(), MeanMetric()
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

    def on_train_epoch_start(self) -> None:
        # Dropout's stream starts anew in each epoch, so that a resumed run draws the same numbers.
        torch.manual_seed(self.recipe.seed * 100_003 + self.batches.epoch + 1)

    def training_step(self, batch: tuple[Tensor, Tensor, Tensor], index: int) -> Tensor:
        x, lengths, truth = batch
        steps = len(self.batches)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = learning_rate(self.recipe, self.batches.epoch * steps + index, self.recipe.epochs * steps)
        loss = nn.functional.cross_entropy(self.network(x, lengths), truth, label_smoothing=self.recipe.label_smoothing)
        if not loss.isfinite():
            raise NotFiniteError(
                f"The loss is not finite in epoch {self.batches.epoch + 1}, so training stopped and nothing of "
                "that epoch was saved. Start a new run with a lower training.learning_rate."
            )
        self.train_loss.update(loss.detach(), len(truth))
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self.recipe.clip_norm is not None:
            nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.clip_norm, foreach=True)

    @torch.no_grad()
    def on_validation_start(self) -> None:
        """Take the norms' statistics anew with the present weights: the running ones lag while the rate is high."""
        norms = [layer for layer in self.network.modules() if isinstance(layer, PointNorm | nn.BatchNorm1d)]
        self.network.train()
        for count, (x, lengths, _) in enumerate(islice(self.batches, _STATISTICS_BATCHES), start=1):
            for norm in norms:
                norm.momentum = 1 / count
            self.network(x.to(self.device), lengths.to(self.device))
        self.network.eval()

    def validation_step(self, start: int) -> None:
        rows, truth = self.valid.chunk(start)
        scores = score(self.network, rows)
        calls = scores.calls()
        self.confusion.update(*(torch.from_numpy(a).to(self.device) for a in (calls % len(self.valid.names), truth)))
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
                "valid_mcc": mcc(self.confusion.confmat.cpu().numpy()),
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
