"""One point for each record, in the space where the head classifies it."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd
import torch

from pvgenome.analysis import Floats, point_columns
from pvgenome.datasets import VALUE, digests
from pvgenome.labels import parse_header
from pvgenome.model import Network, Tracks, Trained
from pvgenome.prediction._novelty import Unfamiliar
from pvgenome.prediction._predict import calls, chunks, warning_of_duplicates
from pvgenome.prediction._score import Scores, Tiles, evaluation_mode, outputs
from pvgenome.sequence import Codes, Record, gc_fraction

_log = logging.getLogger(__name__)


def embed(network: Network, rows: Sequence[Codes]) -> tuple[Floats, Scores]:
    """The records' PV points, NaN where there is none, and their scores. A tiled record has its windows' centroid."""
    tiles, c, width = Tiles(network, rows), network.embedding_c(), _dimensions(network)

    def result(codes: torch.Tensor, lengths: torch.Tensor, tracks: Tracks | None = None) -> Floats:
        points, logits = network.points_and_logits(codes, lengths, tracks)
        x = points.to("cpu", torch.float64).numpy()
        return np.column_stack([x, np.sqrt(1 + c * np.square(x).sum(1)), outputs(network, logits)])

    with evaluation_mode(network):
        means = tiles.means(tiles.results(result), width + 1 + network.num_classes)
    space, time, probabilities = np.hsplit(means, [width, width + 1])
    interval = (np.square(time) - c * np.square(space).sum(1, keepdims=True)).clip(min=1)
    scores = tiles.tempered(Scores(probabilities, tiles.notes, tiles.matches()))
    return space / np.sqrt(np.where(tiles.tiled()[:, None], interval, 1)), scores


def _dimensions(network: Network) -> int:
    """By trying, as the user's layers may have changed the config's."""
    codes = torch.zeros(1, min(network.window, 64), dtype=torch.uint8, device=network.device)
    with evaluation_mode(network), torch.no_grad():
        return network.embed(codes).shape[1]


def embedding_tables(model: Trained, records: Iterable[Record], chart: str) -> Iterator[pd.DataFrame]:
    """A row for each record, in order."""
    network, scheme = model.network, model.scheme
    c, pieces, unfamiliar = network.embedding_c(), chunks(warning_of_duplicates(records)), Unfamiliar()
    learned = 0
    for chunk in chain([next(pieces, [])], pieces):
        x, scores = embed(network, [record.codes for record in chunk])
        labels, probabilities, notes, _ = calls(scheme, scores, scheme.threshold)
        learned += int(np.isin(digests(record.codes for record in chunk), network.learned).sum())
        about = {
            "id": [record.id for record in chunk],
            **(
                {VALUE: probabilities} if network.config.regression else {"label": labels, "probability": probabilities}
            ),
            "given": [record.label or parse_header(record.id, record.description).label for record in chunk],
            "length": [len(record.codes) for record in chunk],
            "gc": [gc_fraction(record.codes) for record in chunk],
            "curvature": 0.0 - c,
        }
        table = pd.concat([pd.DataFrame(about), point_columns(chart, x, c), pd.DataFrame({"note": notes})], axis=1)
        if not network.config.regression:
            unfamiliar.count(scheme, table)
        yield table
    unfamiliar.warn()
    if learned:
        _log.info(f"The model was trained on {learned:,} of these records, which lie apart better than new ones will.")
