"""The optimiser, and its learning rate as a function of the step alone, so that a resume needs no schedule state."""

import math

import torch
from torch import nn

from pvgenome.config import TrainingConfig
from pvgenome.nn import Curvature

_WARM_UP = 0.2


def make_optimizer(network: nn.Module, config: TrainingConfig) -> torch.optim.Optimizer:
    """Adam decays every weight, as the paper does, and AdamW only matrices and filters. Neither decays a curvature."""
    assert config.learning_rate is not None
    curvatures = {module.raw for module in network.modules() if isinstance(module, Curvature)}
    decayed: list[nn.Parameter] = []
    free: list[nn.Parameter] = []
    for parameter in network.parameters():
        exempt = parameter in curvatures or (config.optimizer == "adamw" and parameter.dim() < 2)
        (free if exempt else decayed).append(parameter)
    groups = [{"params": decayed, "weight_decay": config.weight_decay}, {"params": free, "weight_decay": 0.0}]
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
