"""The loop, on a task that has nothing to do with DNA."""

from pathlib import Path

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from pvgenome import InputError
from pvgenome.config import resolve
from pvgenome.planning import find_ranks
from pvgenome.training._checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from pvgenome.training._loop import BatchLoss, Task, fit
from pvgenome.training._processes import launched

CONFIG = resolve("default", {"learning_rate": 0.3, "weight_decay": 0})
SLOPES = torch.tensor([[1.5], [-2.0]])


class Regression(Task):
    def __init__(self, dropout=0.0):
        torch.manual_seed(0)
        self.network = nn.Sequential(nn.Dropout(dropout), nn.Conv1d(2, 1, 1, bias=False))
        self.network.register_buffer("table", torch.ones(1000), persistent=False)
        self.config, self.epoch_steps = CONFIG.training, [20, 25, 15]

    def batches(self, epoch):
        generator = torch.Generator().manual_seed(epoch)
        for step in range(self.epoch_steps[epoch]):
            tracks = torch.randn(5, 2, 3 + step % 4, generator=generator)
            yield tracks, (tracks * SLOPES).sum(1, keepdim=True)

    def loss(self, batch):
        return nn.functional.mse_loss(self.network(batch[0]), batch[1])


def train(task, checkpoint):
    """Each epoch's checkpoint is saved under its number."""

    def save():
        save_checkpoint(Path(str(len(checkpoint.history))), checkpoint)

    with launched(find_ranks(1, 1), torch.device("cpu")) as fabric:
        fit(task, checkpoint, fabric, save, progress=False)
    return task.network


def test_a_task_learns_and_its_constant_tables_stay_out_of_the_checkpoint():
    assert_close(train(Regression(), Checkpoint(CONFIG, ""))[1].weight[0], SLOPES, atol=0.05, rtol=0)
    stored = load_checkpoint(Path("3"))
    assert list(stored.weights) == ["1.weight"]
    assert stored.optimizer["1.weight/step"] == 60


def test_a_task_resumes_to_the_same_bytes():
    train(Regression(dropout=0.3), Checkpoint(CONFIG, ""))
    unbroken = Path("3").rename("unbroken")
    train(Regression(dropout=0.3), load_checkpoint(Path("1")))
    assert Path("3").read_bytes() == unbroken.read_bytes()


def test_a_batch_in_parts_takes_the_step_of_the_whole():
    whole, split, rows = Regression(), Regression(), set()
    split.rows_at_once = lambda batch: 3
    split.network.register_forward_pre_hook(lambda network, inputs: rows.add(len(inputs[0])))
    want, got = Checkpoint(CONFIG, ""), Checkpoint(CONFIG, "")
    train(whole, want)
    train(split, got)
    assert rows == {2, 3}
    assert_close((got.weights, got.history), (want.weights, want.history), atol=1e-5, rtol=1e-4)


def test_the_mean_of_the_processes_losses_is_the_loss_of_the_batch_even_with_dropout():
    task = Regression(dropout=0.5)
    batch, losses = next(task.batches(0)), []
    for rank in range(3):
        torch.manual_seed(1)
        with (part := BatchLoss(task, rank, 3)).across_processes():
            losses.append(part(batch))
    torch.manual_seed(1)
    assert_close(sum(losses) / 3, task.loss(batch))
    with pytest.raises(InputError, match="only 5 rows"):
        BatchLoss(task, 0, 6)(batch)
