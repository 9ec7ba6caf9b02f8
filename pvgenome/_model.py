"""A trained model."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from torch import nn

from pvgenome._annotate import Annotation, AnnotationRun
from pvgenome._choices import checked_chart, checked_method
from pvgenome._errors import InputError, checked_shard, unknown
from pvgenome.analysis import Floats
from pvgenome.annotation import SCAN_THRESHOLD, Annotator, InputFile, Scanner, ScanPart, hit_table, read_library
from pvgenome.datasets import Dataset, checked_split, locate
from pvgenome.evaluation import (
    Trained,
    baselines,
    compared,
    labelled_sequences,
    match_classes,
    predict_split,
    scoring_data,
    split_scores,
)
from pvgenome.explain import columns, explanations, filter_motifs, meme_text
from pvgenome.labels import TREE_THRESHOLD
from pvgenome.model import Network, load_model, load_segmenter, model_digest, pick_device
from pvgenome.prediction import (
    ReferenceLibrary,
    Relabelled,
    SequenceInput,
    as_contigs,
    as_records,
    embedding_tables,
    evaluation_mode,
    export,
    region_tables,
    relabel,
    tables,
    variant_tables,
    warning_of_duplicates,
)
from pvgenome.runs import model_name, shipped_model

_log = logging.getLogger(__name__)


class Model:
    """A trained classifier: a network, its classes, and what they mean.

    Get one from ``pvgenome.load`` or ``pvgenome.train``. Its methods compute in evaluation mode, and leave
    ``network`` in the mode it was in.

    Args:
        path: A model file.
        device: ``cpu``, ``cuda``, or ``auto`` for CUDA when it is present.

    Example:
        >>> import pvgenome
        >>> model = pvgenome.load("SINEs")
        >>> model
        <pvgenome.Model: ...SINEs..., trained on the bundled SINEs set (not TEB)>
    """

    def __init__(self, path: str | Path, device: str = "auto") -> None:
        self._path = Path(path)
        self._header, network, locator = load_model(self._path)
        self._scheme = self._header.scheme
        self._network = network.to(pick_device(device))
        self._locator = locator.to(self._network.device) if locator else None

    @property
    def path(self) -> Path:
        """The model file. For a model that you trained, its parent is the run folder.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> model.path.name
            'SINEs.safetensors'
        """
        return self._path

    @property
    def classes(self) -> list[str]:
        """The class names, in the order of the network's logits.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> model.classes
            ['background', 'SINE']
        """
        return list(self._header.classes)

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
        return self._network

    @property
    def info(self) -> dict[str, Any]:
        """The model file's header, as a dict.

        Its keys include ``format``, ``config``, ``classes``, ``labels`` (as the training files wrote them), ``scheme``
        (what the classes mean), ``data``, ``epoch`` and ``scores`` (the MCC of each scored split).

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> model.info["config"]["model"]["strand"], sorted(model.info["scores"])
            ('both', ['test', 'valid'])
        """
        return self._header.model_dump()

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

        The arguments are those of ``predict``.

        Returns:
            An iterator over consecutive pieces of the table. The input is read as the pieces are asked for.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> [len(table) for table in model.predict_chunks(["GATTACA" * 9] * 5000)]
            [4096, 904]
        """
        threshold = self._scheme.threshold if threshold is None else threshold
        threshold, shard = _checked(threshold), checked_shard(*shard)
        predict = partial(
            tables, self._network, self._scheme, threshold=threshold, shard=shard, reference=self._reference(reference)
        )
        if regions is None:
            if coordinates is not None:
                raise InputError("--coordinates is about the file given as --regions. Give that too, or neither.")
            return predict(as_records(sequences))
        if not isinstance(sequences, str | Path):
            raise TypeError("with regions, pass the path of the genome's FASTA file")
        return region_tables(partial(predict, ids_repeat=True), Path(sequences), Path(regions), coordinates, shard)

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
            >>> model = pvgenome.load("SINEs")
            >>> model.embed(["GATTACA" * 9], chart="poincare").filter(like="poincare_").shape
            (1, 128)
        """
        return pd.concat(self.embed_chunks(sequences, chart=chart), ignore_index=True)

    def embed_chunks(self, sequences: SequenceInput, *, chart: str = "pv") -> Iterator[pd.DataFrame]:
        """``embed`` in pieces, so that any number of records fits in memory.

        The arguments are those of ``embed``.

        Returns:
            An iterator over consecutive pieces of the table.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> next(model.embed_chunks({"a": "GATTACA" * 9})).id.tolist()
            ['a']
        """
        chart, records = checked_chart(chart), as_records(sequences)
        return embedding_tables(self._network, self._scheme, records, self._scheme.threshold, chart)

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
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns(checked_method(method)))

    def explain_chunks(
        self, sequences: SequenceInput, *, method: str = "ism", target: str | None = None
    ) -> Iterator[pd.DataFrame]:
        """``explain`` for one record at a time.

        The arguments are those of ``explain``.

        Returns:
            An iterator over the table of each record.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> [len(table) for table in model.explain_chunks(["GATTACA" * 3, "GATTACA" * 4])]
            [21, 28]
        """
        if target is not None and target not in self.classes:
            raise InputError(unknown("class", str(target), self.classes))
        if checked_method(method) == "ig" and self._network.evidence:
            raise InputError("Look-up tables pass no gradient, so this model has no integrated gradients. Use ism.")
        records = warning_of_duplicates(as_records(sequences))
        return self._in_evaluation_mode(
            explanations(self._network, self.classes, records, checked_method(method), target)
        )

    def variants(self, vcf: str | Path, genome: str | Path, *, window: int | None = None) -> pd.DataFrame:
        """Score how each variant changes the log-odds of each class.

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

        The arguments are those of ``variants``.

        Returns:
            An iterator over consecutive pieces of the table.

        Example:
            >>> import pvgenome
            >>> pieces = pvgenome.load("SINEs").variants_chunks("calls.vcf", "genome.fa")  # nothing is read yet
        """
        return variant_tables(self._network, self.classes, Path(vcf), Path(genome), window)

    def motifs(self) -> Floats:
        """The motif that each filter of the first layer matches.

        Returns:
            (filters, width, 4): the frequencies of A, C, G and T at each position.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> model.motifs().shape
            (1024, 27, 4)
        """
        return filter_motifs(self._network)

    def meme(self) -> str:
        """The ``motifs`` as text, for Tomtom and other tools of the MEME Suite.

        Returns:
            A file's content, in MEME's minimal format.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> model.meme().splitlines()[0]
            'MEME version 4'
        """
        return meme_text(self.motifs(), both_strands=self._header.config.model.strand == "both")

    def export(self, path: str | Path) -> float:
        """Write the network as one ONNX file. This needs the ``onnx`` extra.

        Args:
            path: The file to write. Its input ``one_hot`` is (batch, 4, length), and its output ``logits`` is
                (batch, classes).

        Returns:
            The largest difference between the logits of ONNX Runtime and PyTorch, on random DNA.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> model.export("sines.onnx") < 1e-3
            True
        """
        if self._network.evidence:
            raise InputError("This model searches look-up tables, which ONNX cannot express. Export another model.")
        if Path(path).exists() and Path(path).samefile(self._path):
            raise InputError(f"{path} is the model itself, and would be overwritten. Choose another name.")
        with evaluation_mode(self._network):
            return export(self._network, self._header, Path(path))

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
            An object with ``fasta``, the new library's text; ``genes``, that of the records left out; and ``table``,
            which has a row for each record: ``name``, the ``old`` and ``new`` label, the model's ``call``, its
            ``probability``, and the ``outcome``; then the best guess, strand, evidence and family as from ``predict``,
            a ``note``, and the ``id`` that was written.

        Example:
            >>> import pvgenome
            >>> with open("families.fa", "w") as file:
            ...     print(">family1#Unknown", file=file)
            ...     print("TTAGGG" * 50, file=file)
            >>> result = pvgenome.load("TEs").relabel("families.fa")
            >>> result.fasta.split()[0], result.table.outcome.tolist()
            ('>family1#Simple_repeat', ['labelled'])
        """
        pieces = list(
            self.relabel_chunks(
                library, threshold=threshold, translate=translate, reference=reference, drop_genes=drop_genes
            )
        )
        table = pd.concat([piece.table for piece in pieces], ignore_index=True)
        return Relabelled("".join(piece.fasta for piece in pieces), table, "".join(piece.genes for piece in pieces))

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

        The arguments are those of ``relabel``.

        Returns:
            An iterator over consecutive pieces, each with its ``fasta``, ``genes`` and ``table``.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("TEs")
            >>> with open("families.fa", "w") as file:
            ...     print(">family1#RLG", file=file)
            ...     print("GATTACA" * 9, file=file)
            >>> [piece.table.new.tolist() for piece in model.relabel_chunks("families.fa", translate=True)]
            [['LTR/Gypsy']]
        """
        if not self._scheme.classifies_libraries:
            _log.warning(
                "This model cannot classify a repeat library: it knows one kind of element, or gives any DNA a class. "
                "Use --model TEs."
            )
        threshold, families = _checked(threshold), self._reference(reference)
        predict = partial(tables, self._network, self._scheme, threshold=threshold, reference=families, detailed=True)
        return relabel(Path(library), predict, translate=translate, drop_genes=drop_genes)

    def annotate(
        self,
        genome: str | Path,
        out: str | Path,
        *,
        library: str | Path | None = None,
        threshold: float = SCAN_THRESHOLD,
        resume: bool = False,
        force: bool = False,
        shard: tuple[int, int] = (1, 1),
        progress: bool = True,
    ) -> Annotation | None:
        """Find, classify and soft-mask all the repeats of a genome. The model must have evidence, as ``TEs`` has.

        Args:
            genome: The path of a FASTA file, plain or compressed, or of a 2bit file.
            out: The folder for ``masked.fa``, ``repeats.gff3``, ``repeats.bed``, ``summary.tsv`` and ``report.html``.
            library: A FASTA file of your own families, with headers such as ``>name#Class/Superfamily``.
            threshold: The probability from which a base counts as repeat.
            resume: Whether to go on with an unfinished run in ``out``.
            force: Whether to replace files in ``out`` that this run did not write, and unfinished work on other inputs.
            shard: ``(i, n)`` does one nth of the work. After all n, a call with ``resume`` writes the files.
            progress: Whether to show progress bars in a terminal or notebook.

        Returns:
            An object with the ``folder``, and two tables that it reads from there: ``summary``, and ``repeats``, which
            is as from ``scan``. For one of several shards, None.

        Example:
            >>> import pvgenome
            >>> with open("genome.fa", "w") as file:
            ...     print(">chr1", "TTAGGG" * 100, sep="\\n", file=file)
            >>> pvgenome.load("TEs").annotate("genome.fa", "out").repeats[["contig", "start", "end", "label"]]
              contig  start  end          label
            0   chr1      0  600  Simple_repeat
        """
        if not self._network.evidence:
            cure = "Use --model TEs, or one trained with that preset."
            raise InputError(f"{model_name(self._path)} has no look-up tables, so it cannot annotate a genome. {cure}")
        families, threshold = None if library is None else Path(library), _checked(threshold)
        annotator = partial(self._annotator, families, threshold)
        files = InputFile("genome", Path(genome)), Path(out), InputFile("library", families) if families else None
        run = AnnotationRun(*files, model_digest(self._header, self._network), threshold, annotator)
        return run.run(checked_shard(*shard), resume=resume, force=force, progress=progress)

    def scan(
        self, genome: SequenceInput, *, threshold: float = SCAN_THRESHOLD, shard: tuple[int, int] = (1, 1)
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
        """``scan`` for a few contigs at a time, with the score of every bin.

        The arguments are those of ``scan``, and one more.

        Args:
            advance: Called with the number of bases scanned since its last call, for a progress bar.

        Returns:
            An iterator over parts. Each has ``hits``, a table as from ``scan``, and ``track()``, which gives tables of
            ``contig``, ``start``, ``end`` and ``value``, as in bedGraph.

        Example:
            >>> import pvgenome
            >>> model = pvgenome.load("SINEs")
            >>> part = next(model.scan_chunks({"chr1": "GATTACA" * 99}))
            >>> len(part.hits), next(part.track()).columns.tolist()
            (0, ['contig', 'start', 'end', 'value'])
        """
        if not (self._locator or self._network.evidence):
            raise InputError(
                f"{model_name(self._path)} has not learned to scan. Train one on a set from `pvgenome data build`, "
                "on one with a class named 'background', or with --background FASTA, and let the run finish."
            )
        index, count = checked_shard(*shard)
        contigs = as_contigs(genome)
        if not self._locator:
            return self._annotator(None, _checked(threshold)).scan(contigs, (index, count), advance)
        scanner = Scanner(self._locator, self._network, self._scheme, _checked(threshold))
        return scanner.parts(islice(contigs, index - 1, None, count), advance)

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
        split, both_strands = checked_split(split), self._header.config.model.strand == "both"
        data, (network,) = scoring_data([self._trained], locate(dataset, data_dir), split)
        rows = labelled_sequences(data, split, match_classes(self._header, data, split))
        baseline_scores = {}
        if "valid" in data.splits:
            baseline_scores = baselines(data, self._scheme, [split], both_strands=both_strands)[split]
        return split_scores(predict_split(network, self._scheme, rows), self._scheme, rows, baseline_scores)

    def compare(
        self, other: "Model", dataset: str | Path, *, split: str = "test", data_dir: str | Path | None = None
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
        split = checked_split(split)
        data, (own, others) = scoring_data([self._trained, other._trained], locate(dataset, data_dir), split)
        return compared(*self._truth_and_calls(own, data, split), *other._truth_and_calls(others, data, split))

    @property
    def _trained(self) -> Trained:
        return Trained(self._header, self._network)

    def _truth_and_calls(self, network: Network, data: Dataset, split: str) -> tuple[Any, Any]:
        rows = labelled_sequences(data, split, match_classes(self._header, data, split))
        return rows.truth, predict_split(network, self._scheme, rows).calls

    def _annotator(self, library: Path | None, threshold: float) -> Annotator:
        families = read_library(library, self._network, self._scheme) if library else None
        return Annotator(self._network, self._scheme, load_segmenter(), families, threshold)

    def _reference(self, path: str | Path | None) -> ReferenceLibrary | None:
        return None if path is None else ReferenceLibrary(Path(path), self._scheme)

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
        is_tes = self._path == shipped_model("TEs")
        data = "public repeat libraries of animals, fungi and plants" if is_tes else self._header.data
        return f"{model_name(self._path)}{unfinished}, trained on {data}"

    def __repr__(self) -> str:
        return f"<pvgenome.Model: {self}>"


def _checked(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold is a probability, from 0 to 1, not {threshold}.")
    return threshold
