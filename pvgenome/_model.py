"""A trained model."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from torch import nn

from pvgenome._choices import checked_chart, checked_method
from pvgenome._errors import InputError, checked_shard, unknown
from pvgenome.analysis import Floats
from pvgenome.annotation import SCAN_THRESHOLD, Scanner, ScanPart, hit_table
from pvgenome.datasets import checked_split, locate
from pvgenome.evaluation import baselines, evaluate_network, evaluation_dataset, labelled_sequences, match_classes
from pvgenome.explain import columns, explanations, filter_motifs, meme_text
from pvgenome.formats import read_contigs
from pvgenome.labels import TREE_THRESHOLD
from pvgenome.model import load_model, pick_device
from pvgenome.prediction import (
    Relabelled,
    SequenceInput,
    as_records,
    embedding_tables,
    evaluation_mode,
    export,
    region_records,
    relabel,
    tables,
    warning_of_duplicates,
)
from pvgenome.runs import model_name
from pvgenome.sequence import is_dna


class Model:
    """A trained network with its class names. Get one from ``pvgenome.load`` or ``pvgenome.train``."""

    def __init__(self, path: str | Path, device: str = "auto") -> None:
        self._path = Path(path)
        self._header, network, locator = load_model(self._path)
        self._scheme = self._header.scheme
        self._network = network.to(pick_device(device))
        self._locator = locator.to(self._network.device) if locator else None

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
        """What the file says of itself: format, config, classes, labels, data, epoch, scores and more."""
        return self._header.model_dump()

    def predict(
        self,
        sequences: SequenceInput,
        *,
        threshold: float | None = None,
        shard: tuple[int, int] = (1, 1),
        regions: str | Path | None = None,
    ) -> pd.DataFrame:
        """A row for each record: id, length, label, probability, a ``p_<class>`` for each class, and note.

        ``sequences`` is the path of a FASTA file or table, a dict by id, or a list of strings or SeqRecords. With the
        path of a BED file as ``regions``, it is a genome's path and the records are those intervals.
        Below ``threshold`` a label backs off to its parent (``LTR/Copia`` to ``LTR``), and at last to ``Unknown``.
        The default is 0.7 for a library's model or a tree of labels, and otherwise there is none.
        ``shard=(i, n)`` takes only the records i, i + n, i + 2n and so on, counted from 1.
        """
        chunks = self.predict_chunks(sequences, threshold=threshold, shard=shard, regions=regions)
        return pd.concat(chunks, ignore_index=True)

    def predict_chunks(
        self,
        sequences: SequenceInput,
        *,
        threshold: float | None = None,
        shard: tuple[int, int] = (1, 1),
        regions: str | Path | None = None,
    ) -> Iterator[pd.DataFrame]:
        """The table of ``predict`` in consecutive pieces, so that any number of records fits in memory."""
        threshold = self._scheme.threshold if threshold is None else threshold
        if regions is None:
            records = as_records(sequences)
        elif isinstance(sequences, str | Path):
            records = region_records(Path(sequences), Path(regions))
        else:
            raise TypeError("with regions, pass the path of the genome's FASTA file")
        return tables(self._network, self._scheme, records, _checked(threshold), checked_shard(*shard))

    def embed(self, sequences: SequenceInput, *, chart: str = "pv") -> pd.DataFrame:
        """A row for each record, with the point at which the head sees it.

        The columns are id; label and probability, as from ``predict``; given, the input's own label; length; gc;
        curvature, which is K; the coordinates ``<chart>_1`` and on; and note. ``chart`` is ``pv``, ``poincare``,
        ``hyperboloid`` or ``tangent``. ``pvgenome.analysis.points`` turns the table into an array.
        """
        return pd.concat(self.embed_chunks(sequences, chart=chart), ignore_index=True)

    def embed_chunks(self, sequences: SequenceInput, *, chart: str = "pv") -> Iterator[pd.DataFrame]:
        """The table of ``embed`` in consecutive pieces."""
        chart, records = checked_chart(chart), as_records(sequences)
        return embedding_tables(self._network, self._scheme, records, self._scheme.threshold, chart)

    def explain(self, sequences: SequenceInput, *, method: str = "ism", target: str | None = None) -> pd.DataFrame:
        """A row for each base: id, position from 1, base, class, its importance for that class's logit, and note.

        ``target`` names the class; by default it is each record's likeliest. With ``method="ism"``, in-silico
        mutagenesis, the columns A, C, G and T hold the logit's change if the base is replaced so, and the importance is
        minus their mean. With ``"ig"``, integrated gradients, the importances sum to the logit less that of all N.
        """
        tables = list(self.explain_chunks(sequences, method=method, target=target))
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns(checked_method(method)))

    def explain_chunks(
        self, sequences: SequenceInput, *, method: str = "ism", target: str | None = None
    ) -> Iterator[pd.DataFrame]:
        """The table of ``explain``, in one piece for each record."""
        if target is not None and target not in self.classes:
            raise InputError(unknown("class", str(target), self.classes))
        records = warning_of_duplicates(as_records(sequences))
        return self._in_evaluation_mode(
            explanations(self._network, self.classes, records, checked_method(method), target)
        )

    def motifs(self) -> Floats:
        """(filters, width, 4): for each filter of the first layer, the shares of A, C, G and T in what it matches."""
        return filter_motifs(self._network)

    def meme(self) -> str:
        """The ``motifs`` in MEME's minimal format."""
        return meme_text(self.motifs(), both_strands=self._header.config.model.strand == "both")

    def export(self, path: str | Path) -> float:
        """Write the network as one ONNX file, and give the largest difference of its logits from PyTorch's."""
        if Path(path).exists() and Path(path).samefile(self._path):
            raise InputError(f"{path} is the model itself, and would be overwritten. Choose another name.")
        with evaluation_mode(self._network):
            return export(self._network, self._header, Path(path))

    def relabel(self, library: str | Path, *, threshold: float = TREE_THRESHOLD, translate: bool = False) -> Relabelled:
        """The FASTA library with a class for each Unknown record that reaches ``threshold``, and a table of the calls.

        ``translate`` also rewrites all labels in RepeatMasker's words.
        """
        pieces = list(self.relabel_chunks(library, threshold=threshold, translate=translate))
        table = pd.concat([piece.table for piece in pieces], ignore_index=True)
        return Relabelled("".join(piece.fasta for piece in pieces), table)

    def relabel_chunks(
        self, library: str | Path, *, threshold: float = TREE_THRESHOLD, translate: bool = False
    ) -> Iterator[Relabelled]:
        """The result of ``relabel`` in consecutive pieces."""
        predict = partial(tables, self._network, self._scheme, threshold=_checked(threshold), shard=(1, 1))
        return relabel(Path(library), predict, translate=translate)

    def scan(
        self, genome: SequenceInput, *, threshold: float = SCAN_THRESHOLD, shard: tuple[int, int] = (1, 1)
    ) -> pd.DataFrame:
        """The elements in a genome: contig, start and end as in BED, label, and a score of ``threshold`` or more.

        ``genome`` is the path of a FASTA file, or sequences as for ``predict``. ``shard`` counts contigs.
        """
        hits = [part.hits for part in self.scan_chunks(genome, threshold=threshold, shard=shard)]
        return pd.concat(hits, ignore_index=True) if hits else hit_table([])

    def scan_chunks(
        self,
        genome: SequenceInput,
        *,
        threshold: float = SCAN_THRESHOLD,
        shard: tuple[int, int] = (1, 1),
        advance: Callable[[int], object] = lambda bases: None,
    ) -> Iterator[ScanPart]:
        """``scan`` for a few contigs at a time, with their tracks. ``advance`` is told of each further run of bases."""
        if not self._locator:
            raise InputError(
                f"{model_name(self._path)} has not learned to scan. Train one on a set from `pvgenome data build`, "
                "on one with a class named 'background', or with --background FASTA, and let the run finish."
            )
        index, count = checked_shard(*shard)
        is_path = isinstance(genome, Path) or (isinstance(genome, str) and not is_dna(genome))
        contigs = read_contigs(Path(str(genome))) if is_path else as_records(genome)
        scanner = Scanner(self._locator, self._network, self._scheme, _checked(threshold))
        return scanner.parts(islice(contigs, index - 1, None, count), advance)

    def evaluate(
        self, dataset: str | Path, *, split: str = "test", data_dir: str | Path | None = None
    ) -> dict[str, Any]:
        """The scores on one split of a data set, or on one labelled file, as in a run's ``metrics.json``."""
        split, both_strands = checked_split(split), self._header.config.model.strand == "both"
        data = evaluation_dataset(self._header, locate(dataset, data_dir), split)
        rows = labelled_sequences(data, split, match_classes(self._header, data, split))
        beside = (
            baselines(data, self._scheme, [split], both_strands=both_strands)[split] if "train" in data.splits else {}
        )
        return evaluate_network(self._network, self._scheme, rows, beside)

    def _in_evaluation_mode(self, pieces: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """Compute each piece in evaluation mode. Between pieces, the network is in the caller's mode."""
        while True:
            with evaluation_mode(self._network):
                piece = next(pieces, None)
            if piece is None:
                return
            yield piece

    def __str__(self) -> str:
        unfinished = "" if "test" in self._header.scores else f" (epoch {self._header.epoch} of an unfinished run)"
        return f"{model_name(self._path)}{unfinished}, trained on {self._header.data}"

    def __repr__(self) -> str:
        return f"<pvgenome.Model: {self}>"


def _checked(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold is a probability, from 0 to 1, not {threshold}.")
    return threshold
