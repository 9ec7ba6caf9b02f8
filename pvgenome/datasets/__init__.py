"""Labelled data sets: finding, splitting, building and checking them. No torch. Internal."""

from pvgenome.datasets._audit import audit
from pvgenome.datasets._background import BACKGROUND_FILE, elements_and_background, with_background
from pvgenome.datasets._build import build
from pvgenome.datasets._catalogue import BUNDLED, TEB, data_folder
from pvgenome.datasets._dataset import Dataset, Origin, Split, announce, describe
from pvgenome.datasets._download import download, teb_state
from pvgenome.datasets._folds import Folds
from pvgenome.datasets._label_checks import VALUE, check_labels
from pvgenome.datasets._leakage import NO_DIGESTS, Digests, digests, without_leaks
from pvgenome.datasets._locate import Source, checked_split, locate
from pvgenome.datasets._one_file import LabelledFile
from pvgenome.datasets._reading import read_dataset
from pvgenome.datasets._similarity import capped, connected_groups, similar_pairs

__all__ = [
    "BACKGROUND_FILE",
    "BUNDLED",
    "NO_DIGESTS",
    "TEB",
    "VALUE",
    "Dataset",
    "Digests",
    "Folds",
    "LabelledFile",
    "Origin",
    "Source",
    "Split",
    "announce",
    "audit",
    "build",
    "capped",
    "check_labels",
    "checked_split",
    "connected_groups",
    "data_folder",
    "describe",
    "digests",
    "download",
    "elements_and_background",
    "locate",
    "read_dataset",
    "similar_pairs",
    "teb_state",
    "with_background",
    "without_leaks",
]
