"""Invented transposable elements, for the tests of models with evidence."""

import random

import numpy as np
import pytest
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import reverse_complement
from samples import dna, mutated

from pvgenome._shipped import presets
from pvgenome.config import resolve
from pvgenome.sequence import Sequences, encode

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
CODONS = {
    acid: [codon for codon, own in standard_dna_table.forward_table.items() if own == acid] for acid in AMINO_ACIDS
}
CONSERVATIVE = str.maketrans("IVLMFYKRDNEQST", "VIMLYFRKNDQETS")
STOPS = "TTAATTAATTAA"  # a stop codon in each of the six frames

SMALL = {"widths": [8], "evidence_width": 16, "fc_width": 16, "batch_size": 32, "epochs": 2, "decoys": 0.15}
SMALL |= {"learning_rate": 0.02, "refit_tables": True}
SMALL_FLAGS = ["--config", "TEs", "--device", "cpu"]
SMALL_FLAGS += [part for key, value in SMALL.items() for part in ("--set", f"{key}={value}")]

EVIDENCE_PRESETS = [preset for preset in presets() if resolve(preset, {}).model.evidence]
PLAIN_PRESETS = [preset for preset in presets() if preset not in EVIDENCE_PRESETS]
EVIDENCE_VARIANTS = [pytest.param(preset, {}, marks=pytest.mark.slow) for preset in EVIDENCE_PRESETS]


def protein(length, seed):
    return "".join(random.Random(seed).choices(AMINO_ACIDS, k=length))


def homologue(ancestor, seed, radical=0.15):
    """DNA that codes for a relative of the protein: random codons, many conservative changes and some others."""
    rng = random.Random(seed)
    acids = (acid.translate(CONSERVATIVE) if rng.random() < 0.3 else acid for acid in ancestor)
    return "".join(rng.choice(CODONS[rng.choice(AMINO_ACIDS) if rng.random() < radical else acid]) for acid in acids)


PROTEINS = {label: protein(160, seed) for seed, label in enumerate(["LTR/Copia", "LTR/Gypsy", "DNA/hAT", "Gene"])}
SINE = dna(200, 903)
LABELS = [*PROTEINS, "SINE/tRNA"]


def element(label, seed, before=60, after=90):
    """A member of the label's family. Its protein starts at base ``before`` and has 480 bases."""
    if label not in PROTEINS:
        return mutated(SINE, 0.16, seed)
    left, right = dna(before - len(STOPS), f"left{seed}"), dna(after - len(STOPS), f"right{seed}")
    return left + STOPS + homologue(PROTEINS[label], seed) + STOPS + right


def element_records(count):
    """A library of three clades, with records on either strand. A quarter of the LTR elements have only that label."""
    rng, records = random.Random(0), []
    for number in range(count):
        label = LABELS[number % len(LABELS)]
        text = element(label, number, rng.randrange(20, 200), rng.randrange(20, 200))
        label = "LTR" if label.startswith("LTR") and number % 4 == 0 else label
        header = f"te{number}#{label} clade={('fish', 'fern', 'fly')[number % 3]}"
        records.append((header, rng.choice([text, reverse_complement(text)])))
    return records


def stored(texts):
    return Sequences(encode(text) for text in texts)


def table_builder(texts, labels, tops, training=None, threads=1, oriented=False, domains=""):
    from pvgenome.features import Known, TableBuilder

    count = len(texts)
    known = Known(np.array(labels), np.ones(count), np.full(count, oriented), np.full(count, domains, object))
    return TableBuilder(stored(texts), count if training is None else training, known, np.array(tops), threads, int)


def searched(tables, texts, gapped=True):
    from pvgenome.features import search

    rows = stored(texts)
    return search(tables, rows.codes, rows.starts, rows.lengths, 1, gapped=gapped)


def support(tables, texts, labels, gapped=True):
    from pvgenome.features import strongest_support

    return strongest_support(searched(tables, texts, gapped).matches, np.full(len(texts), labels))


def with_tables(network, texts):
    """The network, with look-up tables of those texts if it reads evidence."""
    if network.evidence:
        labels = network.evidence.labels
        builder = table_builder(texts, np.arange(len(texts)) % labels, range(labels))
        network.evidence.tables = builder.tables(np.ones(len(texts), bool))
    return network
