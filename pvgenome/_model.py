"""A trained model: the documented front of the packages that do its work."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from torch import nn

from pvgenome import evaluation, explain, prediction
from pvgenome._choices import MUTATION_RATE, REPEAT_THRESHOLD, checked_chart, checked_method, checked_threshold
from pvgenome._errors import InputError, checked_shard
from pvgenome.analysis import Floats
from pvgenome.config import resolve
from pvgenome.datasets import checked_split, locate
from pvgenome.labels import TREE_THRESHOLD
from pvgenome.model import (
    NetworkInput,
    Trained,
    has_standard_layers,
    load_model,
    name_of,
    pick_device,
    save_trained,
    weight_sums,
)
from pvgenome.prediction import Relabelled, SequenceInput
from pvgenome.stored import model_name, shipped_model

if TYPE_CHECKING:
    from pvgenome.genome import Annotation, ScanPart

_log = logging.getLogger(__name__)


class Model:
    """A trained classifier or regression: a network, its classes, and what they mean.

    Get one from ``pvgenome.load`` or ``pvgenome.train``. Its methods compute in evaluation mode, and leave
    ``network`` in the mode it was in.

    Args:
        path: A model file.
        device: ``cpu``, ``cuda``, or ``auto`` for CUDA when it is present.
        network: As for ``pvgenome.load``.

    Example:
        >>> import pvgenome
        >>> model = pvgenome.load("SINEs")
        >>> model
        <pvgenome.Model: ...SINEs..., trained on the bundled SINEs set (not TEB)>
    """

    def __init__(self, path: str | Path, device: str = "auto", network: NetworkInput | None = None) -> None:
        self._path, self._given = Path(path), network
        self._loaded = load_model(self._path, pick_device(device), network)
        self._weight_sums, self._is_changed = weight_sums(self._loaded.network), False

    @property
    def _trained(self) -> Trained:
        """The model as it is now. Its temperature and scores were those of its weights, and go if these change."""
        header, network, _ = self._loaded
        if (sums := weight_sums(network)) != self._weight_sums:
            if network.temperature == header.temperature != 1:
                _log.info("The network's weights have changed, so its temperature is 1 again. calibrate() fits one.")
                network.temperature = 1.0
            self._weight_sums, self._is_changed = sums, True
        changes: dict[str, object] = {"temperature": network.temperature} | ({"scores": {}} if self._is_changed else {})
        self._loaded = self._loaded._replace(header=header.model_copy(update=changes))
        return self._loaded

    @property
    def _described(self) -> Trained:
        """With a config that says whether the layers are now the user's own."""
        header, network, _ = trained = self._trained
        module = None if has_standard_layers(network) else header.config.model.module or name_of(network)
        return trained._replace(header=header.model_copy(update={"config": resolve(header.config, {"module": module})}))

    @property
    def path(self) -> Path:
        """The model file. For a model that you trained, its parent is the run folder.

        Example:
            >>> import pvgenome
            >>> pvgenome.load("SINEs").path.name
            'SINEs.safetensors'
        """
        return self._path

    @property
    def classes(self) -> list[str]:
        """The class names, in the order of the network's logits.

        Example:
            >>> import pvgenome
            >>> pvgenome.load("SINEs").classes
            ['background', 'SINE']
        """
        return list(self._loaded.header.classes)

    @property
    def network(self) -> nn.Module:
        """The torch module, from one-hot DNA (batch, 4, length) to logits (batch, classes).

        The channels are A, C, G and T, and an unknown base is zero in all four.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> import torch
            >>> one_hot = torch.eye(4).repeat(3, 1, 25)
            >>> model.network.cpu()(one_hot).shape
            torch.Size([3, 2])
        """
        return self._loaded.network

    @property
    def info(self) -> dict[str, Any]:
        """The model file's header, as a dict.

        Its keys include ``format``, ``config``, ``classes``, ``labels`` (as the training files wrote them), ``scheme``
        (what the classes mean), ``data``, ``epoch`` and ``scores`` (each scored split's MCC or Pearson's r).

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> model.info["config"]["model"]["strand"], sorted(model.info["scores"])
            ('both', ['test', 'valid'])
        """
        return self._trained.header.model_dump()

    def predict(
        self,
        sequences: SequenceInput,
        *,
        threshold: float | None = None,
        shard: tuple[int, int] = (1, 1),
        regions: str | Path | None = None,
        reference: str | Path | None = None,
        coordinates: str | None = None,
    ) -> pd.DataFrame:
        """Classify sequences.

        Args:
            sequences: The path of a FASTA file or a table, one sequence, a dict of sequences by id, or a list of
                strings or SeqRecords.
            threshold: Below this probability a label backs off to its parent (``LTR/Copia`` to ``LTR``), and at last
                to ``Unknown``. The default is 0.7 for a tree of labels, and 0 for flat classes.
            shard: ``(i, n)`` takes only the records i, i + n, i + 2n and so on, counted from 1.
            regions: A file of intervals, such as BED or GFF. ``sequences`` is then the path of a genome, and each
                interval is classified on its strand.
            reference: A labelled library of your own. A record that matches one of its families leans to that class.
            coordinates: ``0-based`` or ``1-based``: how the starts in ``regions`` count, if not as in its format.

        Returns:
            A row for each record, in order: ``id``, ``length``, ``label``, ``probability``, a ``p_<class>`` for each
            class, and ``note``. A record that cannot be scored is ``unclassified``, and its note says why.
            With a model that has evidence, such as ``TEs``, or with a reference, these follow: ``best_guess`` and its
            probability, ``strand``, ``evidence`` with its start and end, and the reference's ``family``.
            With regions, the last are ``contig``, ``start`` and ``end``, as in BED, and ``region_strand``.
            A regression has ``value`` in place of the label and the probabilities.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> sine = pvgenome.load_dataset("bundled:SINEs").query("label == 'SINE'").sequence.iloc[0]
            >>> model.predict({"a": sine, "b": "ACGT"})[["id", "label"]]
              id         label
            0  a          SINE
            1  b  unclassified
        """
        chunks = self.predict_chunks(
            sequences, threshold=threshold, shard=shard, regions=regions, reference=reference, coordinates=coordinates
        )
        return pd.concat(chunks, ignore_index=True)

    def predict_chunks(
        self,
        sequences: SequenceInput,
        *,
        threshold: float | None = None,
        shard: tuple[int, int] = (1, 1),
        regions: str | Path | None = None,
        reference: str | Path | None = None,
        coordinates: str | None = None,
    ) -> Iterator[pd.DataFrame]:
        """``predict`` in pieces, so that any number of records fits in memory.

        It takes the arguments of ``predict``, and returns an iterator. The input is read as the pieces are asked for.

        Example:
            >>> import pvgenome
            >>> [len(table) for table in pvgenome.load("SINEs").predict_chunks(["GATTACA" * 9] * 5000)]
            [4096, 904]
        """
        return prediction.predict(
            self._trained, sequences, threshold, checked_shard(*shard), regions, reference, coordinates
        )

    def embed(self, sequences: SequenceInput, *, chart: str = "pv") -> pd.DataFrame:
        """Place each record in the hyperbolic space where the network classifies it.

        Args:
            sequences: As for ``predict``.
            chart: The coordinate system: ``pv``, ``poincare``, ``hyperboloid`` or ``tangent``.

        Returns:
            A row for each record: ``id``; ``label`` and ``probability``, as from ``predict``; ``given``, the input's
            own label; ``length``; ``gc``; ``curvature``, which is K; the coordinates ``<chart>_1``, ``<chart>_2`` and
            so on; and ``note``. ``pvgenome.analysis.points`` turns it into an array (records, dimensions).

        Example:
            >>> import pvgenome
            >>> pvgenome.load("SINEs").embed(["GATTACA" * 9], chart="poincare").filter(like="poincare_").shape
            (1, 128)
        """
        return pd.concat(self.embed_chunks(sequences, chart=chart), ignore_index=True)

    def embed_chunks(self, sequences: SequenceInput, *, chart: str = "pv") -> Iterator[pd.DataFrame]:
        """``embed`` in pieces, so that any number of records fits in memory.

        It takes the arguments of ``embed``, and returns an iterator. The input is read as the pieces are asked for.

        Example:
            >>> import pvgenome
            >>> next(pvgenome.load("SINEs").embed_chunks({"a": "GATTACA" * 9})).id.tolist()
            ['a']
        """
        return prediction.embedding_tables(self._trained, prediction.as_records(sequences), checked_chart(chart))

    def explain(self, sequences: SequenceInput, *, method: str = "ism", target: str | None = None) -> pd.DataFrame:
        """Score how much each base matters to a class.

        Args:
            sequences: As for ``predict``.
            method: ``ism`` for in-silico mutagenesis, or ``ig`` for integrated gradients.
            target: The class to explain. By default it is each record's likeliest.

        Returns:
            A row for each base: ``id``, ``position`` (from 1), ``base``, ``class``, ``importance`` and ``note``.
            With ``ism``, the columns ``A``, ``C``, ``G`` and ``T`` hold the change in the class's logit if the base is
            replaced by that one, and the importance is minus their mean. With ``ig``, a record's importances sum to its
            logit minus that of a record of only N.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> table = model.explain(["GATTACA" * 4], target="SINE")
            >>> len(table), table["class"][0], table.base[:3].tolist()
            (28, 'SINE', ['G', 'A', 'T'])
        """
        tables = list(self.explain_chunks(sequences, method=method, target=target))
        return pd.concat(tables, ignore_index=True) if tables else explain.no_explanations(checked_method(method))

    def explain_chunks(
        self, sequences: SequenceInput, *, method: str = "ism", target: str | None = None
    ) -> Iterator[pd.DataFrame]:
        """``explain`` for one record at a time.

        It takes the arguments of ``explain``, and returns an iterator. The input is read as the pieces are asked for.

        Example:
            >>> import pvgenome
            >>> [len(table) for table in pvgenome.load("SINEs").explain_chunks(["GATTACA" * 3, "GATTACA" * 4])]
            [21, 28]
        """
        return explain.explanations(self._trained, prediction.as_records(sequences), checked_method(method), target)

    def variants(self, vcf: str | Path, genome: str | Path, *, window: int | None = None) -> pd.DataFrame:
        """Score how each variant changes the log-odds of each class, or a regression's value.

        Args:
            vcf: A VCF or BCF file, plain or compressed.
            genome: The FASTA or 2bit file that its positions refer to.
            window: How many bases the model sees, with the variant in their middle. The default is the model's own
                window, up to 2,048 unless the model is bound to positions.

        Returns:
            A row for each alternative allele, in order: ``contig``, ``position``, ``id``, ``ref``, ``alt``, a
            ``delta_<class>`` for each class, and ``note``. A delta is the natural log-odds with the allele less those
            with the reference. An allele that cannot be scored has NaN, and its note says why.

        Example:
            >>> import pvgenome
            >>> from pathlib import Path
            >>> _ = Path("genome.fa").write_text(">chr1\\n" + "GATTACA" * 40)
            >>> lines = "##fileformat=VCFv4.2", "#CHROM POS ID REF ALT QUAL FILTER INFO", "chr1 99 . G T,<DEL> . . ."
            >>> _ = Path("calls.vcf").write_text("\\n".join(lines).replace(" ", "\\t"))
            >>> table = pvgenome.load("SINEs").variants("calls.vcf", "genome.fa")
            >>> table.alt.tolist(), table.delta_SINE.notna().tolist()
            (['T', '<DEL>'], [True, False])
        """
        return pd.concat(self.variants_chunks(vcf, genome, window=window), ignore_index=True)

    def variants_chunks(
        self, vcf: str | Path, genome: str | Path, *, window: int | None = None
    ) -> Iterator[pd.DataFrame]:
        """``variants`` in pieces, so that any number of them fits in memory.

        It takes the arguments of ``variants``, and returns an iterator. The input is read as the pieces are asked for.

        Example:
            >>> import pvgenome
            >>> pieces = pvgenome.load("SINEs").variants_chunks("calls.vcf", "genome.fa")  # nothing is read yet
        """
        return prediction.variant_tables(self._trained.network, self.classes, Path(vcf), Path(genome), window)

    def motifs(self) -> Floats:
        """The motif that each filter of the first layer matches.

        Returns:
            (filters, width, 4): the frequencies of A, C, G and T at each position.

        Example:
            >>> import pvgenome
            >>> pvgenome.load("SINEs").motifs().shape
            (1024, 27, 4)
        """
        return explain.filter_motifs(self._trained.network)

    def meme(self) -> str:
        """The ``motifs`` as text, for Tomtom and other tools of the MEME Suite.

        Returns:
            A file's content, in MEME's minimal format.

        Example:
            >>> import pvgenome
            >>> pvgenome.load("SINEs").meme().splitlines()[0]
            'MEME version 4'
        """
        return explain.meme_text(self.motifs(), both_strands=self._trained.network.config.strand == "both")

    def calibrate(self, dataset: str | Path, *, data_dir: str | Path | None = None) -> float:
        """Fit the temperature anew, as is needed after you have changed the network's weights.

        Args:
            dataset: As for ``evaluate``. Its validation split is used, or all of one file.
            data_dir: The folder of downloaded data sets.

        Returns:
            The temperature, by which the logits are divided from now on.

        Example:
            >>> import pvgenome
            >>> 0.25 <= pvgenome.load("SINEs").calibrate("bundled:SINEs") <= 4
            True
        """
        from pvgenome.training import best_temperature

        network = (trained := self._trained).network
        rows = evaluation.calibration_rows(trained, locate(dataset, data_dir))
        with prediction.evaluation_mode(network):
            network.temperature = 1.0
            network.temperature = best_temperature(network, rows)
        return self._trained.header.temperature

    def save(self, path: str | Path) -> Path:
        """Write the model as it is now, with any weights and layers that you have changed.

        Args:
            path: The file to write, usually ``*.safetensors``. It holds no code, so if the layers are your own,
                ``pvgenome.load`` needs them as its ``network``.

        Returns:
            That path.

        Example:
            >>> import pvgenome
            >>> pvgenome.load(pvgenome.load("SINEs").save("mine.safetensors")).classes
            ['background', 'SINE']
        """
        if Path(path).is_dir() or (Path(path).exists() and Path(path).samefile(self._path)):
            raise InputError(f"{path} is a folder, or the file that the model came from. Choose another name.")
        save_trained(Path(path), self._described)
        return Path(path)

    def export(self, path: str | Path) -> float:
        """Write the network as one ONNX file. This needs the ``onnx`` extra.

        Args:
            path: The file to write. Its input ``one_hot`` is (batch, 4, length), and its output ``logits`` is
                (batch, classes).

        Returns:
            The largest difference between the logits of ONNX Runtime and PyTorch, on random DNA.

        Example:
            >>> import pvgenome
            >>> pvgenome.load("SINEs").export("sines.onnx") < 1e-3
            True
        """
        if Path(path).exists() and Path(path).samefile(self._path):
            raise InputError(f"{path} is the model itself, and would be overwritten. Choose another name.")
        return prediction.export(self._trained, Path(path))

    def relabel(
        self,
        library: str | Path,
        *,
        threshold: float = TREE_THRESHOLD,
        translate: bool = False,
        reference: str | Path | None = None,
        drop_genes: bool = True,
    ) -> Relabelled:
        """Classify the Unknown records of a repeat library. Existing classes, sequences and line ends are kept.

        Args:
            library: A FASTA file with headers such as ``>name#Class/Superfamily``.
            threshold: The probability that a new label must reach.
            translate: Whether to rewrite all labels in RepeatMasker's names.
            reference: A labelled library of your own. A record that matches one of its families leans to that class.
            drop_genes: Whether to leave out the Unknown records that are likely host genes.

        Returns:
            The new library, the genes that were left out, and a table with a row for each record.

        Example:
            >>> import pvgenome
            >>> with open("families.fa", "w") as file:
            ...     print(">family1#Unknown", file=file)
            ...     print("TTAGGG" * 50, file=file)
            >>> result = pvgenome.load("TEs").relabel("families.fa")
            >>> result.fasta.split()[0], result.table.outcome.tolist()
            ('>family1#Simple_repeat', ['labelled'])
        """
        pieces = self.relabel_chunks(
            library, threshold=threshold, translate=translate, reference=reference, drop_genes=drop_genes
        )
        return Relabelled.joined(pieces)

    def relabel_chunks(
        self,
        library: str | Path,
        *,
        threshold: float = TREE_THRESHOLD,
        translate: bool = False,
        reference: str | Path | None = None,
        drop_genes: bool = True,
    ) -> Iterator[Relabelled]:
        """``relabel`` in pieces, so that a library of any size fits in memory.

        It takes the arguments of ``relabel``, and returns an iterator. The input is read as the pieces are asked for.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("TEs")
            >>> with open("families.fa", "w") as file:
            ...     print(">family1#RLG", file=file)
            ...     print("GATTACA" * 9, file=file)
            >>> [piece.table.new.tolist() for piece in model.relabel_chunks("families.fa", translate=True)]
            [['LTR/Gypsy']]
        """
        predict = prediction.library_predictor(self._trained, checked_threshold(threshold), reference)
        return prediction.relabel(Path(library), predict, translate=translate, drop_genes=drop_genes)

    def annotate(
        self,
        genome: str | Path,
        out: str | Path,
        *,
        library: str | Path | None = None,
        library_only: bool = False,
        fast: bool = False,
        threshold: float = REPEAT_THRESHOLD,
        mutation_rate: float = MUTATION_RATE,
        resume: bool = False,
        force: bool = False,
        shard: tuple[int, int] = (1, 1),
        progress: bool = True,
    ) -> Annotation | None:
        """Build a genome's repeat families, and annotate and mask every copy. It needs a model such as ``TEs``.

        Args:
            genome: The path of a FASTA file, plain or compressed, or of a 2bit file.
            out: The folder for ``masked.fa``, ``repeats.gff3``, ``families.fa``, ``report.html`` and the other files.
            library: A FASTA file of your own families, with headers such as ``>name#Class/Superfamily``.
            library_only: Whether to align only those, as RepeatMasker does, and build none.
            fast: Whether to give only the mask and the classes, with no families.
            threshold: The probability from which a base counts as repeat.
            mutation_rate: Substitutions a site a year, for the ages of LTR elements. The default is rice's.
            resume: Whether to go on with an unfinished run in ``out``.
            force: Whether to replace files in ``out`` that this run did not write, and unfinished work on other inputs.
            shard: ``(i, n)`` does one nth of the work. After all n, a call with ``resume`` writes the files.
            progress: Whether to show progress bars in a terminal or notebook.

        Returns:
            The files and their tables or, for one of several shards, None.

        Example:
            >>> import pvgenome
            >>> with open("genome.fa", "w") as file:
            ...     print(">chr1", "TTAGGG" * 100, sep="\\n", file=file)
            >>> pvgenome.load("TEs").annotate("genome.fa", "out").repeats[["contig", "start", "end", "label"]]
              contig  start  end          label
            0   chr1      0  600  Simple_repeat
        """
        from pvgenome.genome import Request, annotate  # numba loads slowly

        own = None if library is None else Path(library)
        name = "TEs" if self._path == shipped_model("TEs") else self._path.name
        request = Request(Path(genome), own, name, checked_threshold(threshold), mutation_rate, fast, library_only)
        shard = checked_shard(*shard)
        return annotate(self._trained, request, Path(out), shard, resume=resume, force=force, progress=progress)

    def scan(
        self, genome: SequenceInput, *, threshold: float = REPEAT_THRESHOLD, shard: tuple[int, int] = (1, 1)
    ) -> pd.DataFrame:
        """Find elements in a genome.

        Args:
            genome: The path of a FASTA file, or sequences as for ``predict``.
            threshold: The lowest score of a hit, from 0 to 1.
            shard: ``(i, n)`` takes only the contigs i, i + n, i + 2n and so on, counted from 1.

        Returns:
            A row for each hit: ``contig``, ``start`` and ``end`` (0-based and half-open, as in BED), ``label`` and
            ``score``. A model with evidence, such as ``TEs``, gives the rows of ``annotate``, with their ``strand`` and
            an empty ``family``.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> sine = pvgenome.load_dataset("bundled:SINEs").query("label == 'SINE'").sequence.iloc[0]
            >>> model.scan({"chr1": "GATTACA" * 99 + sine + "GATTACA" * 99})[["contig", "label"]]
              contig label
            0   chr1  SINE
        """
        from pvgenome.genome import all_hits

        return all_hits(self.scan_chunks(genome, threshold=threshold, shard=shard))

    def scan_chunks(
        self,
        genome: SequenceInput,
        *,
        threshold: float = REPEAT_THRESHOLD,
        shard: tuple[int, int] = (1, 1),
        advance: Callable[[int], object] = lambda bases: None,
    ) -> Iterator[ScanPart]:
        """``scan`` for a few contigs at a time, with the score of every bin.

        The arguments are those of ``scan``, and one more.

        Args:
            advance: Called with the number of bases scanned since its last call, for a progress bar.

        Returns:
            An iterator over consecutive parts of the result.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> part = next(model.scan_chunks({"chr1": "GATTACA" * 99}))
            >>> len(part.hits), next(part.track()).columns.tolist()
            (0, ['contig', 'start', 'end', 'value'])
        """
        from pvgenome.genome import scan

        return scan(
            self._trained, prediction.as_contigs(genome), checked_threshold(threshold), checked_shard(*shard), advance
        )

    def evaluate(
        self, dataset: str | Path, *, split: str = "test", data_dir: str | Path | None = None
    ) -> dict[str, Any]:
        """Score the model on labelled data. Records that it was trained on count only in the split ``train``.

        Args:
            dataset: A name from ``pvgenome data list``, a data set folder, or one labelled file. The file that the
                model was trained on is split as it was then; any other file is all one test split.
            split: ``train``, ``valid`` or ``test``.
            data_dir: The folder of downloaded data sets.

        Returns:
            The scores, as for one split in a run's ``metrics.json``: ``mcc``, ``mcc_interval``, ``accuracy``, ``rows``,
            ``classes``, ``confusion``, ``calibration_error``, ``auroc``, ``average_precision``, and the baselines
            ``baseline_mcc`` and ``kmer_mcc``.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> pvgenome.load_dataset("bundled:SINEs").head(50).to_csv("mine.csv", index=False)
            >>> scores = model.evaluate("mine.csv")
            >>> scores["rows"], scores["accuracy"] > 0.9
            (50, True)
        """
        return evaluation.evaluate(self._trained, locate(dataset, data_dir), checked_split(split))

    def compare(
        self, other: Model, dataset: str | Path, *, split: str = "test", data_dir: str | Path | None = None
    ) -> dict[str, Any]:
        """Score this model and another on the same rows, without those that either was trained on.

        Args:
            other: The second model.
            dataset: As for ``evaluate``. A file that either model was trained on is split as it was then.
            split: ``train``, ``valid`` or ``test``.
            data_dir: The folder of downloaded data sets.

        Returns:
            ``mcc`` and ``other_mcc``; their ``difference``, and its 95% ``difference_interval`` from a paired
            bootstrap; the counts ``only_this_right`` and ``only_other_right``; and ``rows``.

        Example:
            >>> import pvgenome
            >>> pvgenome.load_dataset("SINE-families").head(50).to_csv("mine.csv", index=False)
            >>> model, twin = pvgenome.load("SINE-families"), pvgenome.load("SINE-families-euclidean")
            >>> result = model.compare(twin, "mine.csv")
            >>> low, high = result["difference_interval"]
            >>> low <= result["difference"] <= high
            True
        """
        return evaluation.compare(self._trained, other._trained, locate(dataset, data_dir), checked_split(split))

    def __str__(self) -> str:
        header = self._trained.header
        unfinished = "" if "test" in header.scores else f" (epoch {header.epoch} of an unfinished run)"
        unfinished = unfinished if header.scores else " (changed since)"
        is_tes = self._path == shipped_model("TEs")
        data = "public repeat libraries of animals, fungi and plants" if is_tes else header.data
        return f"{model_name(self._path)}{unfinished}, trained on {data}"

    def __repr__(self) -> str:
        return f"<pvgenome.Model: {self}>"
