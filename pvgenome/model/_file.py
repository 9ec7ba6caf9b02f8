"""The model file."""

from collections.abc import Mapping
from pathlib import Path

import torch
from pydantic import ValidationError
from torch import Tensor

from pvgenome.model._archive import damaged, read_archive, write_archive
from pvgenome.model._header import FIRST_FORMAT_WITH_HEADER_CHECKSUM, FORMAT, Header
from pvgenome.model._locator import Locator
from pvgenome.model._network import Network

_KEY = "pvgenome"
_LOCATOR = "locator."


def weights_of(network: Network, locator: Locator | None) -> dict[str, Tensor]:
    """The tensors of a model file."""
    return network.state_dict() | (locator.state_dict(prefix=_LOCATOR) if locator else {})


def save_model(path: Path, header: Header, weights: Mapping[str, Tensor]) -> None:
    """Write the weights with their header."""
    write_archive(path, _KEY, header.model_dump(), weights)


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
        network = Network(header.config.model, len(header.classes))
        locator = Locator(header.locator) if header.locator else None
    if _layout(weights_of(network, locator)) != _layout(weights):
        raise damaged(path, "model", "its weights do not fit the network that its header describes")
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise damaged(path, "model", "its weights are not finite")
    network.load_state_dict(weights, strict=False, assign=True)
    network.temperature = header.temperature
    if locator:
        own = {name.removeprefix(_LOCATOR): tensor for name, tensor in weights.items() if name.startswith(_LOCATOR)}
        locator.eval().load_state_dict(own, assign=True)
    return header, network.eval(), locator


def _layout(tensors: Mapping[str, Tensor]) -> dict[str, tuple[torch.Size, torch.dtype]]:
    return {name: (tensor.shape, tensor.dtype) for name, tensor in tensors.items()}
