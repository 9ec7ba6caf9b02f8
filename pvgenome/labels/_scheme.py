"""The label scheme: what the classes of a model mean, and how its probabilities become labels."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from pvgenome.labels._paths import BACKGROUND, UNKNOWN_LABEL, lineage
from pvgenome.labels._superfamilies import superfamily
from pvgenome.labels._vocabulary import known_part, translation

TREE_THRESHOLD = 0.7

_HOST_GENE, ORGANELLE = "Gene", "Organelle"
SIMPLE_REPEAT, SATELLITE = "Simple_repeat", "Satellite"
_RNAS = "tRNA", "rRNA", "snRNA", "scRNA", "srpRNA", "RNA"
_NON_ELEMENTS = frozenset({*_RNAS, SATELLITE, SIMPLE_REPEAT, "Low_complexity", _HOST_GENE, ORGANELLE})
# The classes that can be simulated: as random DNA, or as tandem repeats of a unit of so many bases.
_DECOY_UNITS = {BACKGROUND: None, SIMPLE_REPEAT: (1, 8), SATELLITE: (15, 400)}
HOST_GENE_NOTE = "likely host gene"
_NOTES = {BACKGROUND: "more like background than like any class", _HOST_GENE: HOST_GENE_NOTE}


class Calls(NamedTuple):
    """One entry for each record.

    Attributes:
        labels: What users are told: a class, an ancestor of classes, or ``Unknown``.
        probabilities: The probability of ``nodes``.
        notes: Why a class is reported as ``Unknown``, or an empty string.
        nodes: The class or ancestor behind the label. It differs from the label where that is ``Unknown``: it is then
            the class that is reported so, or the likeliest top-level node, which missed the threshold.
    """

    labels: NDArray[np.object_]
    probabilities: NDArray[np.float64]
    notes: list[str]
    nodes: NDArray[np.object_]


class LabelScheme(BaseModel):
    """What a model's classes mean. The model file stores it, and other code asks it and never parses a label.

    Attributes:
        classes: The class names, in the order of the logits.
        tree: Whether a name is a path, such as ``LTR/Gypsy`` under ``LTR``. If not, a slash means nothing.
        threshold: The probability that a label must reach unless the user gives another.
        non_elements: The classes that are not transposable elements.
        reported_as_unknown: The classes that users see as ``Unknown``, each with the note that says why.
        vocabulary: ``repeatmasker`` if the training labels were translated to RepeatMasker's names.
        partial_labels: Whether a label such as ``LTR`` stands for any class under it, so that ``LTR/Gypsy`` is a right
            call. If not, it is the class of the LTR elements that are of no other.

    Example:
        >>> scheme = LabelScheme.for_classes(["LTR", "LTR/Copia", "LTR/Gypsy", "Gene"], tree=True, library=True)
        >>> calls = scheme.calls(np.array([[0.1, 0.4, 0.4, 0.1], [0.0, 0.1, 0.0, 0.9]]))
        >>> calls.labels.tolist(), calls.notes
        (['LTR', 'Unknown'], ['', 'likely host gene'])
        >>> scheme.membership(["LTR", "LTR/Gypsy"])
        array([[1., 1., 1., 0.],
               [0., 0., 1., 0.]])
        >>> scheme.distance("LTR/Copia", "LTR/Gypsy")
        2
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    classes: list[str]
    tree: bool = False
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.0
    non_elements: list[str] = []
    reported_as_unknown: dict[str, str] = {}
    vocabulary: Literal["own", "repeatmasker"] = "own"
    partial_labels: bool = False

    @model_validator(mode="after")
    def _names_only_its_classes(self) -> Self:
        if not {*self.non_elements, *self.reported_as_unknown} <= set(self.classes):
            raise ValueError("it describes a class that the model does not have")
        return self

    @classmethod
    def for_classes(cls, classes: Sequence[str], *, tree: bool, library: bool, translated: bool = False) -> Self:
        """The scheme of a new model. A ``library`` model reports background and host genes as ``Unknown``."""
        top = {name: lineage(name)[0] if tree else name for name in classes}
        repeats = tree or library
        return cls(
            classes=list(classes),
            tree=tree,
            threshold=TREE_THRESHOLD if repeats else 0.0,
            non_elements=[name for name in classes if name == BACKGROUND or (repeats and top[name] in _NON_ELEMENTS)],
            reported_as_unknown={name: _NOTES[name] for name in classes if library and name in _NOTES},
            vocabulary="repeatmasker" if translated else "own",
        )

    @property
    def background(self) -> int | None:
        """The index of the class of DNA that holds no element, if there is one."""
        return self.classes.index(BACKGROUND) if BACKGROUND in self.classes else None

    @cached_property
    def nodes(self) -> list[str]:
        """The classes and their ancestors, each after its parent."""
        return list(dict.fromkeys(node for name in self.classes for node in self.lineage(name)))

    def lineage(self, label: str) -> list[str]:
        """The label's ancestors from the top level down, ending with the label itself."""
        return lineage(label) if self.tree else [label]

    def top_level(self, label: str) -> str:
        """The label's highest ancestor: its order, for a transposable element."""
        return self.lineage(label)[0]

    def has_children(self, label: str) -> bool:
        """Whether the scheme could make the label more precise."""
        return any(label in self.lineage(node)[:-1] for node in self.nodes)

    def nearest_class(self, label: str) -> str:
        """The label if it is a class, else its closest ancestor that is one, else the label."""
        if self.partial_labels:
            label = self.node_for(label) or label
        return next((node for node in reversed(self.lineage(label)) if node in self.classes), label)

    def node_for(self, label: str) -> str:
        """The deepest node that a label in any vocabulary belongs to, or an empty string if there is none."""
        name = translation(label).name
        names = [known_part(label), name, superfamily(name)] if self.tree else [label, name, lineage(name)[0]]
        found = [node for name in names for node in self.lineage(name) if node in self.nodes]
        return max(found, key=lambda node: len(self.lineage(node)), default="")

    def credited(self, calls: NDArray[np.int64], truth: NDArray[np.int64]) -> NDArray[np.int64]:
        """Indices of classes as called, but as ``truth`` has it wherever a call lies under a partial label."""
        if not self.partial_labels:
            return calls
        under = np.pad(self.membership(self.classes), (0, 1))  # the last row and column are for every other index
        return np.where(under[truth.clip(max=len(self.classes)), calls.clip(max=len(self.classes))] > 0, truth, calls)

    def decoy_classes(self) -> dict[int, tuple[int, int] | None]:
        """The classes that can be simulated, by index: the range of a tandem repeat's unit, or None for random DNA."""
        return {index: _DECOY_UNITS[name] for index, name in enumerate(self.classes) if name in _DECOY_UNITS}

    @property
    def classifies_libraries(self) -> bool:
        """Whether it tells several kinds of element apart, and knows DNA that is none."""
        orders = {self.top_level(name) for name in self.classes if self.is_element(name)}
        return len(orders) > 1 and bool(self.non_elements)

    def is_element(self, label: str) -> bool:
        """Whether the label names a transposable element, as far as the scheme knows."""
        others = {UNKNOWN_LABEL, *map(self.top_level, self.non_elements)}
        return bool(label) and self.top_level(label) not in others

    def membership(self, labels: Sequence[str]) -> NDArray[np.float64]:
        """(labels, classes): 1 where the class is the label or lies under it, and otherwise 0.

        ``probabilities @ membership(labels).T`` is the probability of each label, however partial.
        """
        under: dict[str, list[int]] = {}
        for index, name in enumerate(self.classes):
            for node in self.lineage(name):
                under.setdefault(node, []).append(index)
        matrix = np.zeros((len(labels), len(self.classes)))
        for row, label in enumerate(labels):
            matrix[row, under.get(label, [])] = 1
        return matrix

    def distance(self, first: str, second: str) -> int:
        """The number of edges between two labels, in the tree whose root joins the top-level labels."""
        return len(set(self.lineage(first)) ^ set(self.lineage(second)))

    def reportable(self) -> tuple[list[int], "LabelScheme"]:
        """The indices of the classes that can label a hit in a genome, and the scheme of those classes alone."""
        hidden = {BACKGROUND, *self.reported_as_unknown}
        kept = [index for index, name in enumerate(self.classes) if name not in hidden]
        return kept, LabelScheme(
            classes=[self.classes[index] for index in kept],
            tree=self.tree,
            threshold=self.threshold,
            non_elements=[name for name in self.non_elements if name not in hidden],
            vocabulary=self.vocabulary,
        )

    def calls(self, probabilities: NDArray[np.float64], threshold: float | None = None) -> Calls:
        """Label each row of (records, classes) as precisely as the threshold allows.

        The label is the likeliest class if that reaches the threshold. Otherwise it backs off to the deepest node
        whose classes together reach it, and at last to ``Unknown``.
        """
        threshold = self.threshold if threshold is None else threshold
        nodes, best = np.array(self.classes, dtype=object)[probabilities.argmax(1)], probabilities.max(1)
        if len(unsure := np.flatnonzero(best < threshold)):
            summed = probabilities[unsure] @ self.membership(self.nodes).T
            depths = np.array([len(self.lineage(node)) for node in self.nodes])
            chosen = (summed + 2 * depths * (summed >= threshold)).argmax(1)
            nodes[unsure] = np.array(self.nodes, dtype=object)[chosen]
            best[unsure] = summed[np.arange(len(unsure)), chosen]

        labels, notes = np.where(best < threshold, UNKNOWN_LABEL, nodes), np.full(len(best), "", dtype=object)
        for name, note in self.reported_as_unknown.items():
            hidden = (nodes == name) & (best >= threshold)
            labels[hidden], notes[hidden] = UNKNOWN_LABEL, note
        return Calls(labels, best, notes.tolist(), nodes)
