"""Trains small classifiers of feature rows, with all seeds side by side, which is about three times as fast."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.func import functional_call, stack_module_state, vmap
from torch.nn.functional import cross_entropy

from papers.stopping import Best, Budget

BATCH = 128

warnings.filterwarnings("ignore", "There is a performance drop")  # of one number a step, in the norms


class Rows(NamedTuple):
    """Features (rows, n), labels, and the numbers of the rows that train, choose the checkpoint, and score it."""

    features: Tensor
    labels: Tensor
    train: Tensor
    choose: Tensor
    test: Tensor

    @property
    def sizes(self) -> tuple[int, int]:
        """The numbers of features and of classes."""
        return self.features.shape[1], int(self.labels.max()) + 1


def fit_rows(
    build: Callable[[], torch.nn.Module],
    rows: Rows,
    seeds: list[int],
    budget: Budget,
    *,
    rate: float,
    decay: float,
    every: int,
) -> list[Best]:
    """Adam on the cross-entropy, with gradients clipped to length 1. A seed's run does not depend on the others."""
    networks = []
    for seed in seeds:
        torch.manual_seed(seed)
        networks.append(build())
    network, (weights, buffers) = networks[0], stack_module_state(networks)
    orders = [torch.Generator().manual_seed(seed) for seed in seeds]
    optimizer = torch.optim.Adam(weights.values(), lr=rate, weight_decay=decay, fused=True)

    def logits(x: Tensor, axis: int | None) -> Tensor:
        run = vmap(lambda state, x: functional_call(network, state, x), in_dims=(0, axis))
        result: Tensor = run((weights, buffers), x)
        return result

    @torch.no_grad()
    def accuracies(chosen: Tensor) -> list[float]:
        return (logits(rows.features[chosen], None).argmax(-1) == rows.labels[chosen]).double().mean(1).tolist()

    bests = [Best() for _ in seeds]
    going = dict(enumerate(bests))
    for epoch in range(1, budget.epochs + 1):
        network.train()
        order = torch.stack([rows.train[torch.randperm(len(rows.train), generator=rng)] for rng in orders])
        for batch in order.split(BATCH, dim=1):
            if batch.shape[1] > 1:  # one row has no spread for a norm to divide by
                optimizer.zero_grad()
                (len(seeds) * cross_entropy(logits(rows.features[batch], 0).mT, rows.labels[batch])).backward()
                _clip_each([weight.grad for weight in weights.values() if weight.grad is not None])
                optimizer.step()
        if budget.checks(epoch, every):
            network.eval()
            test = accuracies(rows.test)
            choice = test if rows.choose is rows.test else accuracies(rows.choose)
            for index, best in going.items():
                best.offer(epoch, choice[index], test[index])
            if not (going := {index: best for index, best in going.items() if not best.stalled(epoch, budget)}):
                break
    return bests


def _clip_each(gradients: list[Tensor]) -> None:
    """The first axis counts the seeds."""
    lengths = torch.cat([gradient.reshape(len(gradient), -1) for gradient in gradients], dim=1).norm(dim=1).clamp_min(1)
    for gradient in gradients:
        gradient.movedim(0, -1).div_(lengths)
