"""Labelled images, from the forms in which the papers' data sets come."""

import csv
import pickle
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from papers.results import fingerprint
from pvgenome import InputError

SMALL = 64
_LARGE_SIDE = 224
_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp"}


class Split(NamedTuple):
    """Bytes (images, height, width, 3), or files that are read when needed, and their classes from 0."""

    images: Any
    labels: Any

    def picture(self, index: int) -> Image.Image:
        """One image, converted to RGB, as ImageNet has some in grey and CMYK."""
        image = self.images[index]
        if not isinstance(image, Path):
            return Image.fromarray(image)
        try:
            with Image.open(image) as file:
                return file.convert("RGB")
        except OSError as error:
            raise InputError(f"{image} is no readable image ({error}). Replace or remove it.") from error


class ImageSet(NamedTuple):
    """``name`` is the papers' if the set has all the classes and images of one of theirs."""

    name: str
    train: Split
    test: Split

    @property
    def classes(self) -> int:
        """The number of classes."""
        return int(self.train.labels.max()) + 1

    @property
    def side(self) -> int:
        """The side of the square input images. Small images keep their size."""
        own = max(self.train.picture(0).size)
        return own if own <= SMALL else _LARGE_SIDE

    @property
    def fingerprint(self) -> str:
        """A hash of the labels and a sample of the images."""
        labels = [split.labels.tobytes() for split in (self.train, self.test)]
        sample = np.linspace(0, len(self.train.labels) - 1, 16, dtype=int)
        return fingerprint(*labels, *(self.train.picture(index).tobytes() for index in sample))


class Squares(torch.utils.data.Dataset[tuple[Tensor, int]]):
    """Images as bytes (side, side, 3), with their classes. Those for training are cropped and flipped at random."""

    def __init__(self, split: Split, side: int, *, training: bool = False) -> None:
        self.split, self.side, self.training = split, side, training

    def __len__(self) -> int:
        return len(self.split.labels)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        picture, size = self.split.picture(index), (self.side, self.side)
        if self.training:
            picture = self._cropped(picture)
            picture = ImageOps.mirror(picture) if torch.rand(()) < 0.5 else picture
        else:
            margin = 1 / 16 if max(picture.size) > SMALL else 0
            picture = ImageOps.fit(picture, size, bleed=margin)
        return torch.from_numpy(np.array(picture)), int(self.split.labels[index])

    def _cropped(self, picture: Image.Image) -> Image.Image:
        """Small images move by up to 4 pixels. Of large ones 8% or more is kept, with an aspect from 3/4 to 4/3."""
        size = self.side, self.side
        if self.side <= SMALL:
            left, top = torch.randint(-4, 5, (2,)).tolist()
            return ImageOps.fit(picture, size).crop((left, top, left + self.side, top + self.side))
        fraction, shape, across, down = torch.rand(4).tolist()
        area, aspect = (0.08 + 0.92 * fraction) * picture.width * picture.height, (4 / 3) ** (2 * shape - 1)
        width, height = min((area * aspect) ** 0.5, picture.width), min((area / aspect) ** 0.5, picture.height)
        left, top = int(across * (picture.width - width)), int(down * (picture.height - height))
        return picture.resize(size, box=(left, top, left + width, top + height))


_FULL_SETS = {
    (10, 50_000): "cifar10",
    (100, 50_000): "cifar100",
    (200, 100_000): "tiny-imagenet",
    (1000, 1_281_167): "imagenet",
}


def read_images(path: Path) -> ImageSet:
    """An .npz file, CIFAR's folder in its Python version, or a folder with ``train`` and ``val`` or ``test``."""
    try:
        if path.is_file():
            with np.load(path) as file:
                train, test = (Split(file[f"{name}_images"], file[f"{name}_labels"]) for name in ("train", "test"))
        elif (path / "batches.meta").exists():
            train, test = _cifar(sorted(path.glob("data_batch_?"))), _cifar([path / "test_batch"])
        elif (path / "meta").exists():
            train, test = _cifar([path / "train"]), _cifar([path / "test"])
        else:
            train, test = _folders(path)
    except (OSError, KeyError, ValueError, TypeError, EOFError, BadZipFile, pickle.UnpicklingError) as error:
        raise InputError(
            f"{path} cannot be read: {error}. Give --data an unpacked folder of CIFAR's Python version, a folder with "
            "train/CLASS and val/CLASS, or an .npz file with train_images, train_labels, test_images and test_labels."
        ) from error
    for images, labels in (train, test):
        if isinstance(images, np.ndarray) and (images.dtype, images.shape[::3]) != (np.uint8, (len(labels), 3)):
            raise InputError(f"{path} must have uint8 images (count, height, width, 3), and a label for each.")
    count, own = len(train.labels), path.resolve().stem
    own = f"{own} ({count:,} images)" if own in _FULL_SETS.values() else own
    return ImageSet(_FULL_SETS.get((len(np.unique(train.labels)), count), own), train, test)


class _ArraysOnly(pickle.Unpickler):
    """A pickle may name any function to call. CIFAR's name only those that build an array."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] != "numpy" or name not in ("_reconstruct", "ndarray", "dtype"):
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is no part of CIFAR")
        return super().find_class(module, name)


def _cifar(paths: list[Path]) -> Split:
    images, labels = [], []
    for path in paths:
        with path.open("rb") as file:
            batch = _ArraysOnly(file, encoding="latin1").load()
        images.append(batch["data"].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1))
        labels += batch["fine_labels" if "fine_labels" in batch else "labels"]
    return Split(np.concatenate(images), np.array(labels))


def _folders(root: Path) -> tuple[Split, Split]:
    """``val`` serves as the test split where there is one, as the ImageNets' ``test`` has no labels."""
    folder = root / "val" if (root / "val").is_dir() else root / "test"
    train, test = _by_folder(root / "train"), _by_folder(folder)
    if (listed := folder / "val_annotations.txt").exists():
        rows = csv.reader(listed.read_text(encoding="utf-8-sig").splitlines(), delimiter="\t")
        if not (test := {folder / "images" / row[0].strip(): row[1].strip() for row in rows if any(row[1:2])}):
            raise ValueError(f"{listed} has no lines with an image and its class, separated by a tab")
    classes = {name: index for index, name in enumerate(sorted(set(train.values())))}
    if stray := next((file for file, name in test.items() if name not in classes), None):
        raise ValueError(f"{stray} is not in the folder of a class that train has")
    first, second = (
        Split(list(files), np.array([classes[name] for name in files.values()])) for files in (train, test)
    )
    return first, second


def _by_folder(root: Path) -> dict[Path, str]:
    """Each image below a class's folder, with that folder's name. Hidden files are passed over."""
    parts = {file: file.relative_to(root).parts for file in sorted(root.glob("*/**/*"))}
    visible = {file: names[0] for file, names in parts.items() if not any(name.startswith(".") for name in names)}
    if not (found := {file: name for file, name in visible.items() if file.suffix.lower() in _SUFFIXES}):
        raise ValueError(f"{root} has no folders of images")
    return found
