"""The model file."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from pydantic import ValidationError
from torch import Tensor

from pvgenome.model._archive import damaged, read_archive, write_archive
from pvgenome.model._familiarity import Familiarity
from pvgenome.model._header import FIRST_FORMAT_WITH_HEADER_CHECKSUM, FORMAT, Header
from pvgenome.model._locator import Locator
from pvgenome.model._network import Network

if TYPE_CHECKING:
    from pvgenome.evidence import Tables

_KEY = "pvgenome"
_LOCATOR, _TABLES = "locator.", "tables."
_TRAINING_KMERS = "familiarity.gaps"


def weights_of(network: Network, locator: Locator | None) -> dict[str, Tensor]:
    """The tensors of a model file."""
    kmers = {_TRAINING_KMERS: torch.from_numpy(network.familiarity.gaps)} if network.familiarity else {}
    return network.state_dict() | kmers | (locator.state_dict(prefix=_LOCATOR) if locator else {})


def save_model(path: Path, header: Header, weights: Mapping[str, Tensor], tables: "Tables | None" = None) -> None:
    """Write the weights, and the look-up tables of a network with evidence, with their header."""
    arrays = {_TABLES + name: torch.from_numpy(array) for name, array in (tables.arrays() if tables else {}).items()}
    write_archive(path, _KEY, header.model_dump(), {**weights, **arrays})


def load_model(path: Path) -> tuple[Header, Network, Locator | None]:
    """The header, and the networks on the CPU in evaluation mode."""
    document, weights = read_archive(path, _KEY, "model", FORMAT, checked_from=FIRST_FORMAT_WITH_HEADER_CHECKSUM)
    try:
        header = Header.from_document(document)
    except ValidationError as error:
        first = error.errors()[0]
        raise damaged(path, "model", f"in its header, {'.'.join(map(str, first['loc']))}: {first['msg']}") from None

    # A network without storage first, so that the header alone can never make us allocate.
    with torch.device("meta"):
        network = Network(header.config.model, len(header.classes), len(header.scheme.nodes))
        locator = Locator(header.locator) if header.locator else None
    if network.evidence:
        from pvgenome.evidence import Tables

        stored = {name.removeprefix(_TABLES): weights.pop(name) for name in list(weights) if name.startswith(_TABLES)}
        try:
            arrays = {name: tensor.numpy() for name, tensor in stored.items()}
            network.evidence.tables = Tables.from_arrays(arrays, network.evidence.labels)
        except (ValueError, TypeError) as error:
            raise damaged(path, "model", str(error)) from None
    if header.familiarity:
        try:
            network.familiarity = Familiarity(header.familiarity, weights[_TRAINING_KMERS].numpy(), header.scheme)
        except (KeyError, ValueError, TypeError):
            raise damaged(path, "model", "its training k-mers do not fit its header") from None
    if _layout(weights_of(network, locator)) != _layout(weights):
        raise damaged(path, "model", "its weights do not fit the network that its header describes")
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise damaged(path, "model", "its weights are not finite")
    network.load_state_dict(weights, strict=False, assign=True)
    network.temperature = header.temperature
    network.apply_class_odds(header.classes)
    if locator:
        own = {name.removeprefix(_LOCATOR): tensor for name, tensor in weights.items() if name.startswith(_LOCATOR)}
        locator.eval().load_state_dict(own, assign=True)
    return header, network.eval(), locator


def _layout(tensors: Mapping[str, Tensor]) -> dict[str, tuple[torch.Size, torch.dtype]]:
    return {name: (tensor.shape, tensor.dtype) for name, tensor in tensors.items()}
