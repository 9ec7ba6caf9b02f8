"""The heads on a ResNet-18: trained with it from scratch, or alone on its frozen features."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import Linear, Module, Sequential
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader

from papers.graph import split_off
from papers.image_sets import SMALL, ImageSet, Squares
from papers.parts import BALL, Lift
from papers.resnet import FEATURES, ResNet18
from papers.rows import BATCH, Rows, fit_rows
from papers.stopping import Best, Budget
from pvgenome import NotFiniteError, nn

FROZEN_SIDE = 128


def _clipped(head: Callable[..., Module], stretch: float, classes: int, c: float = 1.0) -> Module:
    """Exp0 of a ResNet's unclipped features lies so far out that the logits jump at each class's boundary."""
    return Sequential(Lift(c, stretch, longest=1.0), head(FEATURES, classes, curvature=c))


HEADS: dict[str, Callable[[int], Module]] = {
    "plain": partial(Linear, FEATURES),
    "Ganea": partial(_clipped, nn.GaneaMLR, BALL),
    "Shimizu": partial(_clipped, nn.ShimizuMLR, BALL),
    "pseudo-Busemann": partial(_clipped, nn.PseudoBusemannMLR, BALL),
    "BMLR-P": partial(_clipped, nn.BusemannMLR, BALL),
    "Lorentz": partial(_clipped, nn.LorentzMLR, 1.0),
    "BMLR-L": partial(_clipped, nn.BusemannMLR, 1.0),
    "PV": partial(_clipped, nn.PVMLR, 1.0, c=0.5),
    "PV without Exp0": partial(nn.PVMLR, FEATURES, curvature=0.5),
}


class Machine(NamedTuple):
    """Where to compute, and how many processes prepare the images."""

    device: torch.device
    workers: int

    def batches(self, images: Squares) -> DataLoader[tuple[Tensor, int]]:
        """Training images come in a new order each time."""
        lone = images.training and len(images) % BATCH == 1  # one image has no spread for a norm to divide by
        pinned = self.device.type == "cuda"
        return DataLoader(images, BATCH, images.training, num_workers=self.workers, pin_memory=pinned, drop_last=lone)

    @torch.no_grad()
    def outputs(self, network: Module, images: Squares) -> Tensor:
        """The network's outputs for every image, moved to the CPU."""
        return torch.cat([network.eval()(batch.to(self.device)).cpu() for batch, _ in self.batches(images)])


def learning_rate(epoch: int, epochs: int) -> float:
    """0.1, and a fifth of that after each of epochs 60, 120 and 160 of 200, or the same fractions of another run."""
    return 0.1 * 0.2 ** sum(200 * epoch >= milestone * epochs for milestone in (60, 120, 160))


def from_scratch(data: ImageSet, head: str, seed: int, epochs: int, machine: Machine, checkpoint: Path) -> Best:
    """The PV paper's recipe, scored after its last epoch. It goes on from the checkpoint, if there is one."""
    torch.manual_seed(seed)
    network = Sequential(ResNet18(small=data.side <= SMALL), HEADS[head](data.classes)).to(machine.device)
    optimizer = torch.optim.SGD(network.parameters(), momentum=0.9, weight_decay=5e-4, nesterov=True)
    done = 0
    if checkpoint.exists():
        weights, state, done = torch.load(checkpoint, machine.device, weights_only=True)
        network.load_state_dict(weights)
        optimizer.load_state_dict(state)
    for epoch in range(done, epochs):
        torch.manual_seed(seed * 100_003 + epoch + 1)  # so that a resumed run draws the same crops
        optimizer.param_groups[0]["lr"], losses = learning_rate(epoch, epochs), []
        for images, labels in machine.batches(Squares(data.train, data.side, training=True)):
            loss = cross_entropy(network(images.to(machine.device)), labels.to(machine.device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())
        if not (mean := torch.stack(losses).mean()).isfinite():
            raise NotFiniteError(f"With the {head} head and seed {seed}, the loss is not finite in epoch {epoch + 1}.")
        print(f"{data.name}, {head}, seed {seed}, epoch {epoch + 1} of {epochs}: loss {mean:.3f}", file=sys.stderr)
        torch.save(
            (network.state_dict(), optimizer.state_dict(), epoch + 1), unfinished := checkpoint.with_suffix(".part")
        )
        unfinished.replace(checkpoint)
    right = machine.outputs(network, Squares(data.test, data.side)).argmax(1).numpy() == data.test.labels
    return Best(right.mean(), right.mean(), epochs)


def frozen_features(data: ImageSet, weights: Path, machine: Machine) -> Tensor:
    """The features of the training images, followed by those of the test images."""
    network = ResNet18(small=False)
    network.load_state_dict({key: value for key, value in load_file(weights).items() if not key.startswith("fc.")})
    network.to(machine.device)
    return torch.cat([machine.outputs(network, Squares(split, FROZEN_SIDE)) for split in (data.train, data.test)])


def on_frozen(data: ImageSet, features: Tensor, head: str, seeds: list[int], budget: Budget) -> list[Best]:
    """A tenth of the training images chooses the rate and epoch. Features are centred, at a mean length of 1."""
    labels = torch.cat([torch.from_numpy(split.labels).long() for split in (data.train, data.test)])
    known, test = torch.arange(len(labels)).tensor_split([len(data.train.labels)])
    train, valid = split_off(known, labels, 0.1, seed=0)
    features = features - features[train].mean(0)
    rows = Rows(features / features[train].norm(dim=1).mean(), labels, train, valid, test)
    build = partial(HEADS[head], data.classes)
    tries = [fit_rows(build, rows, seeds, budget, rate=rate, decay=0.0, every=1) for rate in (0.002, 0.01)]
    return [max(bests, key=lambda best: best.chosen_by) for bests in zip(*tries, strict=True)]
