"""Whether the shipped model's importance falls on the A and B boxes of RNA polymerase III's promoter in real SINEs."""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from Bio.Data.IUPACData import ambiguous_dna_values
from Bio.Seq import reverse_complement
from matplotlib.figure import Figure
from numpy.typing import NDArray

import pvgenome

BOXES = {"A box": "TRGYNNARNNGG", "B box": "GWTCRANNC"}
SPACERS = range(20, 61)
METHODS = {"ism": "mutagenesis", "ig": "integrated gradients"}
FLANK = 15


def mismatches(sequence: str, pattern: str) -> NDArray[np.int64]:
    """The number of mismatches with the pattern at each start position."""
    windows = np.lib.stride_tricks.sliding_window_view(np.array(list(sequence)), len(pattern))
    wrong = [~np.isin(windows[:, at], list(ambiguous_dna_values[code])) for at, code in enumerate(pattern)]
    return np.asarray(np.sum(wrong, axis=0), np.int64)


def find_boxes(sequence: str) -> tuple[str, int, int] | None:
    """The strand that has both boxes, with one mismatch between them at most, and where they start."""
    found = []
    for strand in (sequence, str(reverse_complement(sequence))):
        a, b = (mismatches(strand, pattern) for pattern in BOXES.values())
        pairs = ((i, i + len(BOXES["A box"]) + gap) for i in np.flatnonzero(a <= 1).tolist() for gap in SPACERS)
        found += [(a[i] + b[j], strand, i, j) for i, j in pairs if j < len(b) and a[i] + b[j] <= 1]
    return min(found)[1:] if found else None


def explained(model: pvgenome.Model, copies: list[tuple[str, int, int]], method: str) -> pd.DataFrame:
    """Each base's importance, its place from the start of each box, and the box that it lies in."""
    table = model.explain([strand for strand, _, _ in copies], method=method, target="SINE").assign(part="elsewhere")
    starts = np.array([copy[1:] for copy in copies])[table["id"].astype(int) - 1]
    for (box, pattern), start in zip(BOXES.items(), starts.T, strict=True):
        table[box] = table["position"].astype(int) - 1 - start
        table.loc[table[box].between(0, len(pattern) - 1), "part"] = box
    return table


def summary(table: pd.DataFrame) -> dict[str, dict[str, float]]:
    """For each part: mean importance per base, fraction of the total, and in how many copies it beats the rest."""
    means, parts = table.pivot_table("importance", "id", "part"), table.groupby("part")["importance"]
    return {
        part: {
            "mean": means[part].mean(),
            "standard error": means[part].std() / len(means) ** 0.5,
            "fraction of the bases": parts.size()[part] / len(table),
            "fraction of the importance": parts.sum()[part] / table["importance"].sum(),
            "copies above the rest": (means[part] > means["elsewhere"]).mean(),
        }
        for part in means.columns
    }


def draw(tables: dict[str, pd.DataFrame], path: Path) -> None:
    """The mean importance around each box."""
    figure = Figure((11, 4.6), layout="constrained")
    rows = figure.subplots(len(tables), len(BOXES), sharex="col", sharey="row")
    for axes, (method, table) in zip(rows, tables.items(), strict=True):
        for ax, (box, pattern) in zip(axes, BOXES.items(), strict=True):
            profile = table[table[box].between(-FLANK, len(pattern) + FLANK - 1)].groupby(box)["importance"].mean()
            ax.bar(
                profile.index, profile, color=np.where(profile.index.isin(range(len(pattern))), "#D55E00", "#0072B2")
            )
            rest = table.loc[table["part"] == "elsewhere", "importance"].mean()
            ax.axhline(rest, color="black", linestyle="--", linewidth=1, label="mean outside both boxes")
            ax.set_xticks([-10, *range(len(pattern)), len(pattern) + 9], ["-10", *pattern, "+10"])
            ax.set(xlabel=f"position around the {box}", ylabel=f"mean importance\n({method})")
            ax.label_outer()
    rows[0, 0].legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    """Print the figures as JSON."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=200, help="maximum number of SINE copies to explain")
    parser.add_argument("--figure", type=Path)
    arguments = parser.parse_args()

    sines = pvgenome.load_dataset("bundled:SINEs").query("label == 'SINE'")["sequence"]
    found, model = list(filter(None, map(find_boxes, sines))), pvgenome.load("SINEs")
    copies = [found[index] for index in np.random.default_rng(0).permutation(len(found))[: arguments.copies]]
    tables = {name: explained(model, copies, method) for method, name in METHODS.items()}
    counts = {"SINEs": len(sines), "with both boxes": len(found), "explained": len(copies)}
    print(json.dumps(counts | {name: summary(table) for name, table in tables.items()}, indent=1))
    if arguments.figure:
        draw(tables, arguments.figure)


if __name__ == "__main__":
    main()
