"""The task of a network that predicts a measured value."""

import numpy as np
import torch
from torch import Tensor
from torchmetrics import CatMetric

from pvgenome.config import TrainingConfig
from pvgenome.datasets import Dataset
from pvgenome.evaluation import LabelledSequences, pearson, predicted_values, spearman
from pvgenome.model import Network
from pvgenome.training._batches import Batches
from pvgenome.training._classifier_task import RecordTask
from pvgenome.training._loop import Batch


class RegressionTask(RecordTask):
    """The squared error, in units of the training values' variance. A batch is codes, lengths and row numbers."""

    def __init__(self, network: Network, config: TrainingConfig, dataset: Dataset, device: torch.device) -> None:
        train, self._valid = dataset.splits["train"], dataset.splits["valid"]
        # Each row is a class of its own, so that its number comes with it, and no other is recombined with it.
        rows = LabelledSequences(train.sequences, np.arange(len(train.values)), [])
        unshuffled = config.model_copy(update={"reshuffle": False})
        super().__init__(network, config, Batches(rows, unshuffled, network.window, None, device))
        network.target = self._mean, self._deviation = float(np.mean(train.values)), float(np.std(train.values))
        self._values = torch.tensor(train.values, dtype=torch.float32, device=device)

    def loss(self, batch: Batch) -> Tensor:
        codes, lengths, rows = batch
        errors: Tensor = (self.network(codes, lengths).squeeze(1) - self._values[rows]) / self._deviation
        return errors.square().mean()

    def validate(self, rows: slice) -> dict[str, float]:
        gathered = []
        for own in (predicted_values(self.network, self._valid, rows), np.array(self._valid.values)[rows]):
            joined = CatMetric().to(self.network.device)
            joined.update(torch.tensor(own - self._mean, device=self.network.device))
            gathered.append(joined.compute().flatten().cpu().double().numpy())
        loss = float(np.square((gathered[0] - gathered[1]) / self._deviation).mean())
        scores = {"valid_loss": loss, "valid_pearson": pearson(*gathered), "valid_spearman": spearman(*gathered)}
        return scores | self.network.curvatures()
