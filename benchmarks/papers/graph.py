"""A graph's file, and the ways to scale and split its nodes."""

from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
import torch
from sklearn.model_selection import train_test_split
from torch import Tensor

from pvgenome import InputError

GRAPHS = ["disease_lp", "airport", "pubmed", "cora"]
CITATIONS = {"pubmed", "cora"}


class Graph(NamedTuple):
    """Features (nodes, n), labels, edges (edges, 2), each once, and the file's train, valid and test nodes, if any."""

    name: str
    features: Tensor
    labels: Tensor
    edges: Tensor
    splits: list[Tensor]


def find_graph(folder: Path, name: str) -> Path:
    """The file NAME.npz in the folder, or below it."""
    if not (found := sorted(folder.rglob(f"{name}.npz"))):
        others = ", ".join(sorted(file.stem for file in folder.glob("*.npz")))
        cure = f"It has {others}" if others else "Give --data the folder with the graphs"
        raise InputError(f"There is no {name}.npz in {folder}. {cure}.")
    return found[0]


def read_graph(path: Path) -> Graph:
    """The arrays ``features``, ``labels`` and ``edges``, and perhaps ``train``, ``valid`` and ``test``."""
    try:
        with np.load(path) as file:
            features = torch.from_numpy(file["features"].astype(np.float32))
            names = ["labels", "edges", *(["train", "valid", "test"] if "train" in file else [])]
            labels, edges, *splits = (torch.from_numpy(file[name].astype(np.int64)) for name in names)
    except (KeyError, ValueError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} must hold the numeric arrays features, labels and edges: {error}") from error
    if features.dim() != 2 or labels.shape != features.shape[:1] or not features.isfinite().all():
        raise InputError(f"{path} needs a row of finite features and one label for each node.")
    if edges.shape[1:] != (2,) or any(((nodes < 0) | (nodes >= len(labels))).any() for nodes in (edges, *splits)):
        raise InputError(f"{path}: edges must have two columns, and they and the splits must number nodes from 0.")
    # An edge that is listed both ways could otherwise be both trained and tested on.
    edges = edges[edges[:, 0] != edges[:, 1]].sort(dim=1).values.unique(dim=0)
    return Graph(path.stem, features, labels.unique(return_inverse=True)[1], edges, splits)


def summing_to_one(features: Tensor) -> Tensor:
    """Divide each row by the sum of its absolute values."""
    return torch.nn.functional.normalize(features, p=1)


def standardised(features: Tensor) -> Tensor:
    """Standardise each column, and clip it at 10 standard deviations."""
    return ((features - features.mean(0)) / features.std(0).clamp_min(1e-8)).clamp(-10, 10)


def split_off(nodes: Tensor, labels: Tensor, fraction: float, seed: int) -> tuple[Tensor, Tensor]:
    """A stratified split: the remaining nodes, and that fraction of each class."""
    try:
        rest, part = train_test_split(
            nodes.numpy(), test_size=fraction, stratify=labels[nodes].numpy(), random_state=seed
        )
    except ValueError as error:
        raise InputError(f"There are too few rows to set {fraction:.0%} of each class aside: {error}") from error
    return torch.from_numpy(rest), torch.from_numpy(part)
