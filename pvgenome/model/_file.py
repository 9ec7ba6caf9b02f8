"""The model file."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import torch
from pydantic import ValidationError
from torch import Tensor

from pvgenome._errors import InputError, quoted
from pvgenome.datasets import NO_DIGESTS, Digests
from pvgenome.labels import LabelScheme
from pvgenome.model._archive import damaged, digest, read_archive, write_archive
from pvgenome.model._familiarity import Familiarity
from pvgenome.model._locator import Locator
from pvgenome.model._network import Network
from pvgenome.model._own_module import NetworkInput, own_network
from pvgenome.stored import (
    FIRST_FORMAT_WITH_HEADER_CHECKSUM,
    FORMAT,
    Header,
    read_header,
    unlisted_digests,
    with_all_tables,
)

if TYPE_CHECKING:
    from pvgenome.features import Tables

_KEY = "pvgenome"
_LOCATOR, _TABLES = "locator.", "tables."
_TRAINING_KMERS, _LEARNED = "familiarity.gaps", "learned"


class Trained(NamedTuple):
    """What a model file holds."""

    header: Header
    network: Network
    locator: Locator | None

    @property
    def scheme(self) -> LabelScheme:
        """What its classes mean."""
        return self.header.scheme


def weights_of(network: Network, locator: Locator | None) -> dict[str, Tensor]:
    """The tensors of a model file."""
    kmers = {_TRAINING_KMERS: torch.from_numpy(network.familiarity.gaps)} if network.familiarity else {}
    return network.state_dict() | kmers | (locator.state_dict(prefix=_LOCATOR) if locator else {})


def save_model(
    path: Path,
    header: Header,
    weights: Mapping[str, Tensor],
    tables: "Tables | None" = None,
    learned: Digests = NO_DIGESTS,
) -> None:
    """Write the header, the weights, any look-up tables, and the digests of the records that those have learned."""
    records = {_LEARNED: torch.tensor(learned)} if len(learned) else {}
    write_archive(path, _KEY, header.model_dump(), {**weights, **_tensors(tables), **records})


def save_trained(path: Path, model: Trained) -> None:
    """Write a model that is in memory."""
    header, network, locator = model
    tables = network.evidence.tables if network.evidence else None
    weights = weights_of(network, locator)
    if not header.config.model.module:  # pvgenome's own layers are loaded in float32
        weights = {name: own.float() if own.is_floating_point() else own for name, own in weights.items()}
    save_model(path, header, weights, tables, network.learned)


def weight_sums(network: Network) -> list[int]:
    """Numbers that change with its weights, but not with their names or their device."""
    tensors = (*network.parameters(), *network.buffers())
    sums = [tensor.detach().float().flatten().view(torch.int32).sum() for tensor in tensors]
    return sorted(torch.stack(sums).tolist())


def model_digest(model: Trained) -> str:
    """A hash of the model as it is in memory, which its file may no longer be."""
    header, network, _ = model
    tensors = network.state_dict() | _tensors(network.evidence.tables if network.evidence else None)
    return digest({**header.model_dump(), "temperature": network.temperature}, tensors)


def _tensors(tables: "Tables | None") -> dict[str, Tensor]:
    return {_TABLES + name: torch.from_numpy(array) for name, array in (tables.arrays() if tables else {}).items()}


def load_model(path: Path, device: torch.device | str = "cpu", own: NetworkInput | None = None) -> Trained:
    """The header, and the networks in evaluation mode. The file holds no code: the user gives their ``own``."""
    document, weights = read_archive(path, _KEY, "model", FORMAT, checked_from=FIRST_FORMAT_WITH_HEADER_CHECKSUM)
    try:
        header = read_header(document)
    except ValidationError as error:
        first = error.errors()[0]
        raise damaged(path, "model", f"in its header, {'.'.join(map(str, first['loc']))}: {first['msg']}") from None

    # A network without storage first, so that the header alone can never make us allocate.
    with torch.device("meta"):
        network = Network(header.config.model, len(header.classes), len(header.scheme.nodes))
        locator = Locator(header.locator) if header.locator else None
    if header.config.model.module and own is None:
        cure = "Load it in Python, and give its class or function: pvgenome.load(path, network=...)."
        raise InputError(f"{path} holds the weights of {quoted(header.config.model.module)}, but no code. {cure}")
    own = own if header.config.model.module else None
    if own is not None:
        with torch.random.fork_rng([]):
            network = own_network(own, Network(header.config.model, len(header.classes), len(header.scheme.nodes)))
    learned = weights.pop(_LEARNED) if _LEARNED in weights else torch.tensor(unlisted_digests(header))
    if (learned.dtype, learned.dim()) != (torch.int64, 1):
        raise damaged(path, "model", "the digests of its training records are not a list")
    network.learned = learned.numpy()
    if network.evidence:
        from pvgenome.features import Tables

        stored = {name.removeprefix(_TABLES): weights.pop(name) for name in list(weights) if name.startswith(_TABLES)}
        try:
            arrays = {name: tensor.numpy() for name, tensor in stored.items()}
            network.evidence.tables = Tables.from_arrays(with_all_tables(arrays), network.evidence.labels)
        except (ValueError, TypeError) as error:
            raise damaged(path, "model", str(error)) from None
    if header.familiarity:
        try:
            network.familiarity = Familiarity(header.familiarity, weights[_TRAINING_KMERS].numpy(), header.scheme)
        except (KeyError, ValueError, TypeError):
            raise damaged(path, "model", "its training k-mers do not fit its header") from None
    if differing := _layout(weights_of(network, locator)).items() ^ _layout(weights).items():
        if own is not None:
            key = quoted(min(name for name, _ in differing))
            raise InputError(f"The weights of {path} do not fit that network, at {key}. Give the one that was saved.")
        raise damaged(path, "model", "its weights do not fit the network that its header describes")
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise damaged(path, "model", "its weights are not finite")
    network.load_state_dict(weights, strict=False, assign=own is None)  # assigning would untie shared weights
    network.temperature, network.target = header.temperature, header.target
    network.calibrate_for(header.scheme)
    if locator:
        its = {name.removeprefix(_LOCATOR): tensor for name, tensor in weights.items() if name.startswith(_LOCATOR)}
        locator.eval().load_state_dict(its, assign=True)
    return Trained(header, network.eval().to(device), locator and locator.to(device))


def _layout(tensors: Mapping[str, Tensor]) -> dict[str, tuple[torch.Size, torch.dtype]]:
    return {name: (tensor.shape, tensor.dtype) for name, tensor in tensors.items()}
