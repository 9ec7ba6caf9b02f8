"""Layers that a run leaves as they are: their weights, their curvature and their running statistics."""

from fnmatch import fnmatchcase

from torch import nn

from pvgenome._errors import InputError, unknown
from pvgenome.nn import Curvature


def freeze(network: nn.Module, patterns: list[str]) -> None:
    """Stop the gradients of the layers whose names match, as ``blocks``, ``blocks.0.conv`` or ``blocks.*.norm`` do."""
    layers = {name.removeprefix("module."): layer for name, layer in network.named_modules(remove_duplicate=False)}
    for pattern in patterns:
        if not (named := [layer for name, layer in layers.items() if fnmatchcase(name, pattern)]):
            raise InputError(unknown("layer", pattern, [name for name in layers if name]))
        for layer in named:
            layer.requires_grad_(False)
    if not any(parameter.requires_grad for parameter in network.parameters()):
        raise InputError("The network has no weight that is not frozen, so nothing can be learned.")


def set_training_mode(network: nn.Module) -> None:
    """But not in a norm whose weights are frozen, which would go on changing its running statistics."""
    curvatures = {layer.raw for layer in network.train().modules() if isinstance(layer, Curvature)}
    for layer in network.modules():
        weights = [weight for weight in layer.parameters() if weight not in curvatures]
        has_statistics = next(layer.buffers(recurse=False), None) is not None
        if has_statistics and weights and not any(weight.requires_grad for weight in weights):
            layer.eval()
