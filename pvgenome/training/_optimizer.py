"""The optimiser and its schedule. The learning rate depends only on the step, so a checkpoint need not store it."""

import math

import torch
from torch import nn

from pvgenome.config import TrainingConfig
from pvgenome.nn import Curvature

_WARM_UP = 0.2  # the fraction of the steps in which the one-cycle rate rises


def make_optimizer(network: nn.Module, config: TrainingConfig) -> torch.optim.Optimizer:
    """Adam with weight decay on every weight, as in the paper, or AdamW with decay only on matrices and filters.

    Neither decays a curvature, which would drift to a constant that looks learned.
    """
    assert config.learning_rate is not None
    curvatures = {module.raw for module in network.modules() if isinstance(module, Curvature)}
    decayed: list[nn.Parameter] = []
    undecayed: list[nn.Parameter] = []
    for parameter in network.parameters():
        exempt = parameter in curvatures or (config.optimizer == "adamw" and parameter.dim() < 2)
        (undecayed if exempt else decayed).append(parameter)
    groups = [{"params": decayed, "weight_decay": config.weight_decay}, {"params": undecayed, "weight_decay": 0.0}]
    kind = torch.optim.AdamW if config.optimizer == "adamw" else torch.optim.Adam
    return kind(groups, lr=config.learning_rate, fused=True)


def learning_rate(config: TrainingConfig, step: int, steps: int) -> float:
    """The rate for step ``step`` of ``steps``, counted from 0."""
    assert config.learning_rate is not None
    done = (step + 0.5) / steps
    if config.schedule == "steps":
        return config.learning_rate * 0.1 ** sum(done > milestone for milestone in config.milestones)
    if done < _WARM_UP:
        return config.learning_rate * done / _WARM_UP
    return config.learning_rate * (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2
