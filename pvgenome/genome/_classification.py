"""Gives classes to a library's families, and to a genome's segments."""

import logging
from itertools import compress
from pathlib import Path

import numpy as np

from pvgenome._errors import listed
from pvgenome.features import Support, strongest_support
from pvgenome.genome._evidence import Evidence, means_over
from pvgenome.genome._rows import new_rows
from pvgenome.jit import Array
from pvgenome.labels import (
    HOST_GENE_NOTE,
    SATELLITE,
    SIMPLE_REPEAT,
    UNKNOWN_LABEL,
    Calls,
    LabelScheme,
    is_within,
    translation,
)
from pvgenome.library import Library
from pvgenome.model import Network
from pvgenome.prediction import Scores, score
from pvgenome.sequence import Codes

_log = logging.getLogger(__name__)

LTR = "LTR"

_SHORT_ELEMENT, _DOUBTFUL, _DOUBTFUL_WITH_PROTEIN = 300, 0.78, 0.72


class Classifier:
    """A model with evidence, and the user's library if there is one.

    Attributes:
        library: With classes in RepeatMasker's names, and without its likely host genes.
        evidence: For each of its families, what gave the class: ``library``, or the kind of match that the model found.
        codes: The number by which a row names each label.
    """

    def __init__(self, network: Network, scheme: LabelScheme, library: Path | None) -> None:
        self.network, self.scheme = network, scheme
        self.library, self.evidence = self._classified(Library.read(library)) if library else (Library.unnamed([]), [])
        labels = dict.fromkeys([UNKNOWN_LABEL, SIMPLE_REPEAT, SATELLITE, LTR, *scheme.nodes, *self.library.labels])
        self.codes = {label: code for code, label in enumerate(labels)}

    def may_be_element(self, label: str) -> bool:
        """Whether the label is an element's, or Unknown."""
        return label == UNKNOWN_LABEL or self.scheme.is_element(label)

    def labelled(self, segments: Array, bases: Codes, probabilities: Array, evidence: Evidence) -> Array:
        """The segments' rows. Likely host genes are left out, and so are doubtful ones that seem to code."""
        calls, support = self.calls([bases[start:end] for start, end in evidence.telling_parts(segments).tolist()])
        rows = new_rows(segments, [self.codes[label] for label in calls.labels], means_over(segments, probabilities))
        rows["strand"] = support.strand * (calls.labels != UNKNOWN_LABEL)
        least = np.where(evidence.in_element_proteins(segments), _DOUBTFUL_WITH_PROTEIN, _DOUBTFUL)
        genes = evidence.in_frames(segments) & (rows["score"] < least)
        return rows[~genes & (np.array(calls.notes, dtype=object) != HOST_GENE_NOTE)]

    def calls(self, sequences: list[Codes]) -> tuple[Calls, Support]:
        """The call of each, and the strongest match that speaks for its order."""
        scores, scheme = self._scores(sequences), self.scheme
        calls = scheme.calls(scores.known())
        orders = np.array([scheme.nodes.index(scheme.top_level(node)) for node in calls.nodes], np.int64)
        return calls, strongest_support(scores.matches, orders)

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

    def _classified(self, library: Library) -> tuple[Library, list[str]]:
        """The model classifies the Unknown families, and refines those that have only an order."""
        labels, genes = [translation(label).name for label in library.labels], []
        unknown, evidence = labels.count(""), ["library"] * len(labels)
        unsure = [at for at, own in enumerate(labels) if not own or self.scheme.has_children(own)]
        calls, support = self.calls([library.sequences[at] for at in unsure])
        for at, call, note, kind in zip(unsure, calls.labels, calls.notes, evidence_of(calls, support), strict=True):
            if not labels[at] and note == HOST_GENE_NOTE:
                genes.append(library.names[at])
            elif not labels[at] or (call != labels[at] and is_within(call, labels[at])):
                labels[at], evidence[at] = call, kind
        classified = unknown - labels.count(UNKNOWN_LABEL) - len(genes)
        _log.info(
            f"Library: {len(labels):,} families. Of the {unknown:,} without a class, {classified:,} got one, "
            f"and {len(genes):,} are likely host genes, which are not masked."
        )
        if genes:
            _log.info(f"The likely host genes: {listed(genes, len(genes))}.")
        return library.relabelled(labels), list(compress(evidence, labels))


def evidence_of(calls: Calls, support: Support) -> Array:
    """What each call rests on: ``DNA``, ``protein``, ``composition`` or, for Unknown, nothing."""
    return np.where(calls.labels == UNKNOWN_LABEL, "", np.where(support.kind == "", "composition", support.kind))
