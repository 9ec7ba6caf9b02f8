"""Scoring records with a trained network: predict, relabel, embed, variants and export. Internal."""

from pvgenome.prediction._embed import embed, embedding_tables
from pvgenome.prediction._export import export
from pvgenome.prediction._inputs import SequenceInput, as_contigs, as_records
from pvgenome.prediction._predict import library_predictor, predict, tables, warning_of_duplicates
from pvgenome.prediction._relabel import Relabelled, relabel
from pvgenome.prediction._score import Scores, Tiles, evaluation_mode, probabilities, score, window_starts
from pvgenome.prediction._variants import variant_tables

__all__ = [
    "Relabelled",
    "Scores",
    "SequenceInput",
    "Tiles",
    "as_contigs",
    "as_records",
    "embed",
    "embedding_tables",
    "evaluation_mode",
    "export",
    "library_predictor",
    "predict",
    "probabilities",
    "relabel",
    "score",
    "tables",
    "variant_tables",
    "warning_of_duplicates",
    "window_starts",
]
