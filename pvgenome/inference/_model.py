"""A trained model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from torch import nn

from pvgenome._errors import InputError, checked_shard
from pvgenome.datasets._locate import locate_split
from pvgenome.datasets._open import open_dataset
from pvgenome.inference._baseline import length_gc_mcc
from pvgenome.inference._evaluate import make_exam, match_classes, sit
from pvgenome.inference._find import model_name
from pvgenome.inference._predict import SequenceInput, as_records, tables
from pvgenome.model._device import pick_device
from pvgenome.model._file import load_model

_TREE_THRESHOLD = 0.7


class Model:
    """A trained network with its class names. Get one from ``pvgenome.load`` or ``pvgenome.train``."""

    def __init__(self, path: str | Path, device: str = "auto") -> None:
        self._path = Path(path)
        self._header, network = load_model(self._path)
        self._network = network.to(pick_device(device))

    @property
    def path(self) -> Path:
        """The model file."""
        return self._path

    @property
    def classes(self) -> list[str]:
        """The class names, in the order of the network's logits."""
        return list(self._header.classes)

    @property
    def network(self) -> nn.Module:
        """The torch module, from one-hot (batch, 4, length) with channels A, C, G, T to logits (batch, classes)."""
        return self._network

    @property
    def info(self) -> dict[str, Any]:
        """What the file says of itself: format, config, classes, labels, data, epoch and scores."""
        return self._header.model_dump()

    def predict(
        self, sequences: SequenceInput, *, threshold: float | None = None, shard: tuple[int, int] = (1, 1)
    ) -> pd.DataFrame:
        """A row for each record: id, length, label, probability, a ``p_<class>`` for each class, and note.

        ``sequences`` is the path of a FASTA file or table, a dict by id, or a list of strings or SeqRecords.
        A record whose probability is below ``threshold`` is labelled ``Unknown``. The default is 0.7
        if the class names form a tree (``LTR/Copia``), and otherwise there is none.
        ``shard=(i, n)`` takes only the records i, i + n, i + 2n and so on, counted from 1.
        """
        return pd.concat(self.predict_chunks(sequences, threshold=threshold, shard=shard), ignore_index=True)

    def predict_chunks(
        self, sequences: SequenceInput, *, threshold: float | None = None, shard: tuple[int, int] = (1, 1)
    ) -> Iterator[pd.DataFrame]:
        """The table of ``predict`` in consecutive pieces, so that any number of records fits in memory."""
        if threshold is None:
            threshold = _TREE_THRESHOLD if any("/" in name for name in self.classes) else 0.0
        if not 0 <= threshold <= 1:
            raise InputError(f"The threshold is a probability, from 0 to 1, not {threshold}.")
        return tables(self._network.eval(), self.classes, as_records(sequences), threshold, checked_shard(*shard))

    def evaluate(
        self, dataset: str | Path, *, split: str = "test", data_dir: str | Path | None = None
    ) -> dict[str, Any]:
        """The scores on one split of a data set, or on one labelled table, as in a run's ``metrics.json``."""
        source, split = locate_split(dataset, split, data_dir)
        data = open_dataset(source)
        exam = make_exam(data, split, match_classes(self._header, data, split))
        baseline = length_gc_mcc(data)[split] if "train" in data.splits else None
        return sit(self._network.eval(), exam, baseline)

    def __str__(self) -> str:
        unfinished = "" if "test" in self._header.scores else f" (epoch {self._header.epoch} of an unfinished run)"
        return f"{model_name(self._path)}{unfinished}, trained on {self._header.data}"

    def __repr__(self) -> str:
        return f"<pvgenome.Model: {self}>"
