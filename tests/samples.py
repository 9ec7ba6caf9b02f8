"""Invented data for the tests."""

import random
import sys
from pathlib import Path

import pytest
import torch
from Bio.Seq import reverse_complement

import pvgenome

FILES = Path(__file__).parent / "files"
INPUTS = FILES / "inputs"
COMMAND = [sys.executable, "-m", "pvgenome"]

MOTIF = "GATTACAGGCTC"
TINY = {"widths": [16, 8], "kernels": [9, 3], "pools": [4, 2], "fc_width": 8, "batch_size": 16, "crop": 0.0}
TINY |= {"learning_rate": 0.015}
TINY_FLAGS = [part for key, value in TINY.items() for part in ("--set", f"{key}={value}")]
MARKUP = "<b>&amp;</script><img src=x>%{x}"
ALU = (  # the consensus of AluY
    "GGCCGGGCGCGGTGGCTCACGCCTGTAATCCCAGCACTTTGGGAGGCCGAGGCGGGCGGATCACGAGGTCAGGAGATCGAGACCATCCTGGCTAACACGG"
    "TGAAACCCCGTCTCTACTAAAAATACAAAAAATTAGCCGGGCGTGGTGGCGGGCGCCTGTAGTCCCAGCTACTCGGGAGGCTGAGGCAGGAGAATGGCGT"
    "GAACCCGGGAGGCGGAGCTTGCAGTGAGCCGAGATCGCGCCACTGCACTCCAGCCTGGGCGACAGAGCGAGACTCCGTCTCAAAAAAAAAAAAAAA"
)


def dna(length, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def onehot(text):
    return torch.tensor([[[base == channel for base in text] for channel in "ACGT"]], dtype=torch.float32)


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


def mutated(text, rate, seed):
    rng = random.Random(seed)
    return "".join(rng.choice("ACGT") if rng.random() < rate else base for base in text)


def diverged(text, divergence, seed):
    """A copy in which exactly that fraction of the bases is another."""
    rng, bases = random.Random(seed), list(text)
    for at in rng.sample(range(len(text)), round(divergence * len(text))):
        bases[at] = rng.choice("ACGT".replace(text[at], ""))
    return "".join(bases)


def write_fasta(path, records, width=60):
    lines = (
        f">{name}\n" + "".join(f"{text[at : at + width]}\n" for at in range(0, len(text), width))
        for name, text in records
    )
    Path(path).write_text("".join(lines), encoding="utf-8")
    return Path(path)


FAMILIES = {"SINE/tRNA": dna(150, 901), "DNA/DTT": dna(230, 902)}


def planted_genome(contigs, seed):
    """Random contigs with decayed copies of two families on either strand, and their rows of a BED file."""
    rng, records, rows = random.Random(seed), [], []
    for name, copies in contigs.items():
        text = dna(rng.randrange(200, 700), rng.random())
        for _ in range(copies):
            label = rng.choice(list(FAMILIES))
            copy = mutated(FAMILIES[label], 0.08, rng.random())
            rows.append((name, len(text), len(text) + len(copy), label))
            text += rng.choice([copy, reverse_complement(copy)]) + dna(rng.randrange(300, 900), rng.random())
        records.append((name, text))
    return records, rows


def write_bed(path, rows):
    Path(path).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return Path(path)


def library_records(count, seed=0):
    """Unrelated records whose class shows in their ends and their superfamily in a few motifs."""
    kinds = {
        "LTR/Copia": ("TGTTGGAATA", "GATTACAGG"),
        "LTR/Gypsy": ("TGTTGGAATA", "CCATGGTTA"),
        "DNAnona/Helitron": ("TCCCTATACG", "AGGCTTCAC"),
    }
    rng, records = random.Random(seed), []
    for number in range(count):
        label = list(kinds)[number % 3]
        end, motif = kinds[label]
        body = motif.join(dna(rng.randrange(30, 60), rng.random()) for _ in range(7))
        records.append((f"te{seed}x{number}#{label}", end + body + reverse_complement(end)))
    return records


def shuffled_negatives(count):
    """Records with a motif, and tangermeme's dinucleotide shuffle of each."""
    from tangermeme.ersatz import dinucleotide_shuffle
    from tangermeme.utils import characters, one_hot_encode

    real = [dna(30, seed) + "TGACTCAGCA" + dna(30, seed + count) for seed in range(count)]
    drawn = (dinucleotide_shuffle(one_hot_encode(text)[None], n=1, random_state=n) for n, text in enumerate(real))
    return real, [characters(shuffles[0, 0]) for shuffles in drawn]


def measured_rows(count, first=0):
    """Each sequence's value is 1000, and 50 more for each time that it holds a motif."""
    rows = []
    for number in range(first, first + count):
        pieces = ["GATTACAG" if piece < number % 5 else dna(8, f"{number} {piece}") for piece in range(7)]
        random.Random(number).shuffle(pieces)
        rows.append(
            (
                "".join(dna(4, f"{number}-{at}") + own for at, own in enumerate(pieces)),
                1000.5 + 50 * (number % 5) + number % 7,
            )
        )
    return rows


def write_measured_table(path, count):
    rows = ((text, value, number) for number, (text, value) in enumerate(measured_rows(count)))
    return write_table(Path(path), rows, "sequence,label,group")


def stop_after_one_epoch(dataset, **options):
    from pvgenome.training._run import _Run

    end_epoch = _Run._end_epoch

    def stop(run):
        end_epoch(run)
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_Run, "_end_epoch", stop)
        with pytest.raises(KeyboardInterrupt):
            pvgenome.train(dataset, **options)
