"""Networks that are the user's: a module of their own, or pvgenome's network with some layers changed."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from pvgenome import nn as pvnn
from pvgenome._errors import InputError
from pvgenome.config import ModelConfig
from pvgenome.model._evidence_search import Tracks
from pvgenome.model._network import Network, head_curvature
from pvgenome.model._rows import one_hot, zero_padding

NetworkInput = nn.Module | Callable[..., nn.Module]

_BASES_AT_ONCE = 2**16


class WrappedModule(Network):
    """Runs the user's ``module``, from one-hot DNA (batch, 4, length) to logits, where a ``Network`` is needed.

    If its ``forward`` takes ``lengths``, it gets them. If not, every row is padded to the window, so that none depends
    on the others in its batch.
    """

    def __init__(self, module: nn.Module, config: ModelConfig, num_classes: int) -> None:
        nn.Module.__init__(self)
        assert config.window is not None
        self._takes_lengths = "lengths" in inspect.signature(module.forward).parameters
        readout = "pool" if self._takes_lengths else "flatten"
        self.config = config.model_copy(update={"strand": "forward", "readout": readout})
        self.module, self.window, self.num_classes = module, config.window, num_classes
        self.spectrum, self.evidence, self._curvatures = None, None, {}

    def forward(self, x: Tensor, lengths: Tensor | None = None, *, tracks: Tracks | None = None) -> Tensor:
        """Logits (batch, classes)."""
        x = zero_padding(one_hot(x, next(self.parameters()).dtype) if x.dtype == torch.uint8 else x, lengths)
        if not self._takes_lengths:
            logits = self.module(nn.functional.pad(x, (0, max(self.window - x.shape[-1], 0))))
        else:
            lengths = torch.full(x.shape[:1], x.shape[-1], device=x.device) if lengths is None else lengths
            logits = self.module(x, lengths=lengths)
        return self._calibrated(logits.unsqueeze(1) if logits.dim() == 1 else logits)

    def points_and_logits(self, x: Tensor, lengths: Tensor | None, tracks: Tracks | None) -> tuple[Tensor, Tensor]:
        """The points are what the module's ``head`` is given."""
        seen: list[Tensor] = []
        with self._head().register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
            logits = self(x, lengths)
        if len(seen) != 1 or seen[0].shape[:-1] != x.shape[:1]:
            raise InputError("To be embedded, each record must give the module's head one point, in one call.")
        return seen[0], logits

    def embed(self, x: Tensor, lengths: Tensor | None = None, **_: Any) -> Tensor:
        """The points (batch, dimensions) that the module's ``head`` is given."""
        return self.points_and_logits(x, lengths, None)[0]

    def classify(self, points: Tensor) -> Tensor:
        """What the module's ``head`` makes of them."""
        return self._calibrated(self._head()(points))

    def embedding_c(self) -> float:
        """A head with no curvature reads the points of the layers before it."""
        curvatures = [layer for layer in self.modules() if isinstance(layer, pvnn.Curvature)]
        return head_curvature(self if hasattr(self, "embedding_curvature") else self.module, self._head(), curvatures)

    def first_filters(self) -> Tensor:
        """Refused, as only the module knows what its weights mean."""
        raise InputError("Motifs are read from pvgenome's own first convolution, which this model lacks.")

    def rows_at_once(self, length: int) -> int:
        """A bound on the bases, as the module's memory is unknown."""
        return max(_BASES_AT_ONCE // (length if self._takes_lengths else self.window), 1)

    def _head(self) -> nn.Module:
        if not isinstance(head := getattr(self.module, "head", None), nn.Module):
            raise InputError("The embedding is what a module gives to its layer 'head', and this module has none.")
        return head


def own_network(given: NetworkInput, standard: Network) -> Network:
    """A new network: a copy of the module, the class called with the number of outputs, or the function's result.

    The function is called with the ``standard`` network, which it may change.
    """
    if isinstance(given, nn.Module):
        module = copy.deepcopy(given).cpu()
    else:
        module = given(standard.num_classes if isinstance(given, type) else standard)
    if not isinstance(module, nn.Module):
        raise InputError(f"{name_of(given)} must return the network, and gave {type(module).__name__}.")
    if not isinstance(module, Network):
        return WrappedModule(module, standard.config, standard.num_classes)
    if module is not standard:
        module.forget_calibration()
        module.num_classes = standard.num_classes
    return module


def check_outputs(network: Network) -> None:
    """Refuse a network whose outputs are not one for each class. It is left in evaluation mode."""
    with torch.no_grad():
        shape = tuple(network.eval()(torch.zeros(2, min(network.window, 2048), dtype=torch.uint8)).shape)
    if shape != (2, network.num_classes):
        raise InputError(
            f"For 2 records the network gives the shape {shape}, and it must be (2, {network.num_classes}): "
            "an output for each class, or one for a regression."
        )


def name_of(given: NetworkInput) -> str:
    """How a model file names it, for messages."""
    if isinstance(given, WrappedModule):
        return name_of(given.module)
    return "a changed pvgenome network" if type(given) is Network else getattr(given, "__name__", type(given).__name__)


def has_standard_layers(network: Network) -> bool:
    """Whether its config describes it, so that it can be loaded without the user's code."""

    def layers(own: nn.Module) -> list[tuple[str, type, str]]:
        return [
            (name, type(layer), "" if isinstance(layer, pvnn.Curvature) else layer.extra_repr())
            for name, layer in own.named_modules()
        ]

    with torch.device("meta"):
        standard = Network(network.config, network.num_classes, network.evidence.labels if network.evidence else 0)
    is_stated = hasattr(network, "embedding_curvature")
    return layers(network) == layers(standard) and [*network.state_dict()] == [*standard.state_dict()] and not is_stated
