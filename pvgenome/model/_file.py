"""The model file."""

from collections.abc import Mapping
from pathlib import Path

import torch
from pydantic import ValidationError
from torch import Tensor

from pvgenome.model._archive import damaged, read_archive, write_archive
from pvgenome.model._header import FORMAT, Header
from pvgenome.model._network import Network

_KEY = "pvgenome"


def save_model(path: Path, header: Header, weights: Mapping[str, Tensor]) -> None:
    """Write a network's ``state_dict`` with its header."""
    write_archive(path, _KEY, header.model_dump(), weights)


def load_model(path: Path) -> tuple[Header, Network]:
    """The header, and the network on the CPU in evaluation mode."""
    document, weights = read_archive(path, _KEY, "model", FORMAT)
    try:
        header = Header.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        raise damaged(path, "model", f"in its header, {'.'.join(map(str, first['loc']))}: {first['msg']}") from None

    # A network without storage first, so that the header alone can never make us allocate.
    with torch.device("meta"):
        network = Network(header.config.model, len(header.classes))
    if _layout(network.state_dict()) != _layout(weights):
        raise damaged(path, "model", "its weights do not fit the network that its header describes")
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise damaged(path, "model", "its weights are not finite")
    network.load_state_dict(weights, assign=True)
    return header, network.eval()


def _layout(tensors: Mapping[str, Tensor]) -> dict[str, tuple[torch.Size, torch.dtype]]:
    return {name: (tensor.shape, tensor.dtype) for name, tensor in tensors.items()}
