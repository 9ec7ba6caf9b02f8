"""The network that a run starts with: new or the user's own, and with the weights of a trained one."""

from collections.abc import Mapping

import numpy as np
from torch import nn

from pvgenome._errors import InputError
from pvgenome.datasets import NO_DIGESTS
from pvgenome.model import Network, NetworkInput, Trained, check_outputs, name_of, own_network
from pvgenome.planning import OwnModule, Plan, Pretrained
from pvgenome.training._classifier_task import new_network
from pvgenome.training._freezing import freeze

_NEW_HEAD_SCALE = 0.01  # as the low rate of fine-tuning could not undo a random head of the usual size
_OF_ITS_DATA = {"regression", "library", "label_tree", "class_odds"}


def as_pretrained(name: str, model: Trained) -> Pretrained:
    """What planning needs to know of the model."""
    return Pretrained(name, model.header.config, model.scheme, model.network.learned, model.network)


def as_own_module(given: NetworkInput) -> OwnModule:
    """What planning needs to know of the user's module, class or function."""
    if not callable(given):
        raise InputError(f"network= takes a torch module, its class, or a function that makes it, not {given!r}.")
    inner = [part for part in given.modules() if isinstance(part, Network)] if isinstance(given, nn.Module) else []
    settings: Mapping[str, object] = given.config.model_dump(exclude=_OF_ITS_DATA) if isinstance(given, Network) else {}
    return OwnModule(given, name_of(given), np.concatenate([NO_DIGESTS, *(part.learned for part in inner)]), settings)


def initial_network(plan: Plan) -> Network:
    """The user's function changes a pretrained network of pvgenome's layers after it has got its weights."""
    network, pretrained = new_network(plan.config, len(plan.classes), len(plan.scheme.nodes)), plan.pretrained
    if pretrained and not pretrained.config.model.module:
        _inherit_weights(network, plan, pretrained)
    if plan.own:
        network = own_network(plan.own.module, network)
        if not network.evidence:
            check_outputs(network)
    if pretrained and pretrained.config.model.module:
        _inherit_weights(network, plan, pretrained)
    freeze(network, plan.config.training.freeze)
    return network


def _inherit_weights(network: Network, plan: Plan, pretrained: Pretrained) -> None:
    """Copy the body and, if the head is of the same family, its rows for the classes of the same name."""
    classes, old_classes = list(plan.classes.values()), pretrained.scheme.classes
    kept = plan.kept_classes
    new_rows, old_rows = [classes.index(own) for own in kept], [old_classes.index(own) for own in kept]
    new, old = network.state_dict(), {key: value.cpu() for key, value in pretrained.network.state_dict().items()}
    for key in sorted(new.keys() | old.keys()):
        in_head = key.removeprefix("module.").startswith(("head.", "head_lift."))
        if in_head and not plan.keeps_head:
            if key in new and (new[key].dim() > 1 or key.endswith("bias")):
                new[key].mul_(_NEW_HEAD_SCALE)
            continue
        is_in_both = key in new and key in old
        row = new[key].shape[1:] if is_in_both and in_head else None
        if row is not None and (new[key].shape, old[key].shape) == ((len(classes), *row), (len(old_classes), *row)):
            new[key][new_rows] = old[key][old_rows]
        elif is_in_both and new[key].shape == old[key].shape:
            new[key].copy_(old[key])
        else:
            raise InputError(
                f"The weights of {pretrained.name} do not fit this network, at {key}. "
                "Leave out --config and the settings that change the sizes of its layers, or any layer but the head."
            )
