"""Invented data for the tests."""

import random
import sys
from pathlib import Path

FILES = Path(__file__).parent / "files"
INPUTS = FILES / "inputs"
COMMAND = [sys.executable, "-m", "pvgenome"]

MOTIF = "GATTACAGGCTC"
TINY = {"widths": [16, 8], "kernels": [9, 3], "pools": [4, 2], "fc_width": 8, "batch_size": 16, "crop": 0.0}
TINY |= {"learning_rate": 0.015}
TINY_FLAGS = [part for key, value in TINY.items() for part in ("--set", f"{key}={value}")]


def dna(length, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def with_motif(length, seed):
    text, at = dna(length - len(MOTIF), seed), random.Random(seed).randrange(length - len(MOTIF))
    return text[:at] + MOTIF + text[at:]


def write_table(path, rows, header="sequence,label"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n", encoding="utf-8")
    return path


def write_set(folder, train, valid, test):
    for split, rows in {"train": train, "valid": valid, "test": test}.items():
        write_table(folder / f"{split}.csv", rows)
    return folder


def motif_rows(seeds, labels=("plain", "motif")):
    return [((with_motif if seed % 2 else dna)(40 + seed % 21, seed), labels[seed % 2]) for seed in seeds]


def write_motif_set(folder, labels=("plain", "motif"), train=240):
    """Random DNA of 40 to 60 bases, half of it with a planted motif."""
    splits = range(train), range(1000, 1060), range(2000, 2060)
    return write_set(folder, *(motif_rows(seeds, labels) for seeds in splits))
