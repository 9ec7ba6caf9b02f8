"""Tensors and one JSON document in a safetensors file, which holds no code: the form of models and checkpoints."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from pvgenome._atomic import write_atomically
from pvgenome._errors import InputError, NotFiniteError

_LONGEST_DOCUMENT = 20_000_000
_HEADER_CHECKSUM = "header_checksum"


def write_archive(path: Path, key: str, document: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
    """Write the file whole, with the document and the checksums of both under ``key`` in its metadata."""
    # Copies, because safetensors refuses tensors that share memory, as a shared curvature's do.
    copies = {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    if not all(tensor.isfinite().all() for tensor in copies.values()):
        raise NotFiniteError(f"The weights are not finite, so {path} was not written. Lower training.learning_rate.")
    header = json.loads(json.dumps({**document, "checksum": _checksum(copies)}, allow_nan=False))
    text = json.dumps({**header, _HEADER_CHECKSUM: _header_checksum(header)})
    write_atomically(path, safetensors.torch.save(copies, {key: text}))


def read_archive(
    path: Path, key: str, kind: str, newest: int, *, checked_from: int | None = None
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The document and tensors of a ``kind`` of file, whose format may be at most ``newest``.

    The header's checksum is verified wherever there is one, and is required from the format ``checked_from`` on.
    """
    try:
        with safe_open(path, framework="pt") as file:
            text = (file.metadata() or {}).get(key)
            if text is None:
                raise InputError(f"{path} is a safetensors file, but not a pvgenome {kind}. Check the path.")
            if len(text) > _LONGEST_DOCUMENT:
                raise damaged(path, kind, "its header is too long")
            document = json.loads(text)
            if document["format"] > newest:
                raise InputError(
                    f"{path} has the newer {kind} format {document['format']}, and this pvgenome reads up to "
                    f"format {newest}. Upgrade pvgenome."
                )
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (SafetensorError, json.JSONDecodeError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is not a pvgenome {kind}, or is damaged. Check the path, or copy it again.") from None
    stored = document.pop(_HEADER_CHECKSUM, None)
    required = checked_from is not None and document["format"] >= checked_from
    if (required or stored is not None) and stored != _header_checksum(document):
        raise damaged(path, kind, "its header does not match its checksum")
    if document.pop("checksum", None) != _checksum(tensors):
        raise damaged(path, kind, "its weights do not match their checksum")
    return document, tensors


def digest(document: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> str:
    """One hash of both."""
    return _header_checksum({**document, "checksum": _checksum({name: x.cpu() for name, x in tensors.items()})})


def damaged(path: Path, kind: str, why: str) -> InputError:
    """The refusal of a file that is ours but cannot be trusted."""
    return InputError(f"{path} is a damaged {kind}: {why}. Copy it again, or train anew.")


def _header_checksum(document: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].flatten().view(torch.uint8).numpy().data if tensors[name].numel() else b"")
    return digest.hexdigest()
