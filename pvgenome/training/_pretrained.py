"""Starts a classifier from the weights of a trained one."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from pvgenome._errors import InputError
from pvgenome.model import Network, load_model
from pvgenome.planning import Plan, Pretrained
from pvgenome.stored import model_name

if TYPE_CHECKING:
    from pvgenome.features import Tables

_log = logging.getLogger(__name__)


def read_pretrained(path: Path) -> Pretrained:
    """What planning needs to know of the model in that file."""
    header, network, _ = load_model(path)
    return Pretrained(path, header.config, header.scheme, network.learned)


def inherit_weights(network: Network, plan: Plan) -> "Tables | None":
    """Copy the body of the plan's pretrained model, and its head's rows for the classes of the same name.

    Returns that model's look-up tables, if it has any.
    """
    assert plan.pretrained is not None
    header, trained, _ = load_model(plan.pretrained.path)
    classes, name = list(plan.classes.values()), model_name(plan.pretrained.path)
    kept = [own for own in classes if own in header.classes]
    new_rows, old_rows = [classes.index(own) for own in kept], [header.classes.index(own) for own in kept]
    new, old = network.state_dict(), trained.state_dict()
    for key in sorted(new.keys() | old.keys()):
        by_class = key.startswith("head.") and "curvature" not in key
        if key not in new or key not in old or new[key].shape[by_class:] != old[key].shape[by_class:]:
            raise InputError(
                f"The weights of {name} do not fit this network, at {key}. "
                "Leave out --config and the settings that change the network's layers or sizes."
            )
        if by_class:
            new[key][new_rows] = old[key][old_rows]
        else:
            new[key].copy_(old[key])
    _log.info("Starting from %s: its body, and its head for %d of the %d classes.", name, len(kept), len(classes))
    return trained.evidence.tables if trained.evidence else None
