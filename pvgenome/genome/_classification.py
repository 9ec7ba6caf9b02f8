"""Gives classes to a library's families, and to a genome's segments."""

import logging
from pathlib import Path

import numpy as np

from pvgenome._errors import listed
from pvgenome._track_layout import GENOME_BIN_SIZE as BIN
from pvgenome.features import strongest_support
from pvgenome.genome._rows import new_rows
from pvgenome.jit import Array
from pvgenome.labels import HOST_GENE_NOTE, SATELLITE, SIMPLE_REPEAT, UNKNOWN_LABEL, LabelScheme, is_within, translation
from pvgenome.library import Library
from pvgenome.model import Network
from pvgenome.prediction import Scores, score
from pvgenome.sequence import Codes

_log = logging.getLogger(__name__)

_LONGEST_CLASSIFIED = 2**13  # bases in the middle of a longer segment
_SHORT_ELEMENT, _DOUBTFUL = 300, 0.65


class Classifier:
    """A model with evidence, and the user's library if there is one.

    Attributes:
        library: With classes in RepeatMasker's names, and without its likely host genes.
        codes: The number by which a row names each label.
    """

    def __init__(self, network: Network, scheme: LabelScheme, library: Path | None) -> None:
        self.network, self.scheme = network, scheme
        self.library = self._classified(Library.read(library)) if library else None
        own = self.library.labels if self.library else []
        labels = dict.fromkeys([UNKNOWN_LABEL, SIMPLE_REPEAT, SATELLITE, *scheme.nodes, *own])
        self.codes = {label: code for code, label in enumerate(labels)}
        self._family_labels = np.array([self.codes[label] for label in [*own, UNKNOWN_LABEL]])  # -1 is no family

    def labelled(self, segments: Array, bases: Codes, probabilities: Array, coding: Array) -> Array:
        """The segments' rows, with their family's label, or else the model's.

        Likely host genes are left out, and so are the doubtful ``coding`` segments that get no class.
        """
        firsts, lasts = segments[:, 0] // BIN, -(-segments[:, 1] // BIN)
        sums = np.append(0, probabilities.cumsum(dtype=float))
        rows = new_rows(segments, self._family_labels[segments[:, 2]], (sums[lasts] - sums[firsts]) / (lasts - firsts))
        rows["family"], rows["strand"] = segments[:, 2:].T

        unlabelled = np.flatnonzero(rows["label"] == self.codes[UNKNOWN_LABEL])
        excess = (segments[:, 1] - segments[:, 0] - _LONGEST_CLASSIFIED).clip(0) // 2
        spans = (segments[:, :2] + excess[:, None] * [1, -1])[unlabelled].tolist()
        scores = self._scores([bases[start:end] for start, end in spans])
        calls, scheme = self.scheme.calls(scores.known()), self.scheme
        rows["label"][unlabelled] = [self.codes[label] for label in calls.labels]
        orders = np.array([scheme.nodes.index(scheme.top_level(node)) for node in calls.nodes], np.int64)
        strands = strongest_support(scores.matches, orders).strand * (calls.labels != UNKNOWN_LABEL)
        rows["strand"][unlabelled] = np.where(strands, strands, rows["strand"][unlabelled])
        doubtful = coding & (rows["score"] < _DOUBTFUL) & (rows["family"] < 0)
        genes = doubtful[unlabelled] & (calls.labels == UNKNOWN_LABEL)
        return np.delete(rows, unlabelled[genes | (np.array(calls.notes, dtype=object) == HOST_GENE_NOTE)])

    def _scores(self, segments: list[Codes]) -> Scores:
        """The model takes elements that lie side by side for a satellite, so it reads the middle of that again."""
        scores = score(self.network, segments)
        calls = self.scheme.calls(scores.known())
        if rows := np.flatnonzero(calls.nodes == SATELLITE).tolist():
            again = score(
                self.network,
                [segments[row][max(len(segments[row]) - _SHORT_ELEMENT, 0) // 2 :][:_SHORT_ELEMENT] for row in rows],
            )
            assert scores.matches is not None
            scores.probabilities[rows], scores.matches[rows] = again.probabilities, again.matches
        return scores

    def _classified(self, library: Library) -> Library:
        """The model classifies the Unknown families, and refines those that have only an order."""
        labels, genes = [translation(label).name for label in library.labels], []
        unknown, unsure = (
            labels.count(""),
            [at for at, own in enumerate(labels) if not own or self.scheme.has_children(own)],
        )
        calls = self.scheme.calls(score(self.network, [library.sequences[at] for at in unsure]).known())
        for at, call, note in zip(unsure, calls.labels, calls.notes, strict=True):
            if not labels[at] and note == HOST_GENE_NOTE:
                genes.append(library.names[at])
            elif not labels[at] or is_within(call, labels[at]):
                labels[at] = call
        classified = unknown - labels.count(UNKNOWN_LABEL) - len(genes)
        _log.info(
            f"Library: {len(labels):,} families. Of the {unknown:,} without a class, {classified:,} got one, "
            f"and {len(genes):,} are likely host genes, which are not masked."
        )
        if genes:
            _log.info(f"The likely host genes: {listed(genes, len(genes))}.")
        return library.relabelled(labels)
