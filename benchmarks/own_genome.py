"""`data build`, `train` and `scan` in turn: learn from three quarters of an annotated contig, and scan the rest."""

import argparse
import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import measure
from overlap import boundary_error, fraction_overlapped, read_bed


def main() -> None:
    """Print recall and precision, by element and by base, for each seed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder with Chr3_2Mb.fa.gz and Chr3_2Mb.out")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    header, *lines = gzip.decompress((options.data / "Chr3_2Mb.fa.gz").read_bytes()).decode().splitlines()
    contig = "".join(lines)
    cut = len(contig) * 3 // 4
    rows = [line.split() for line in (options.data / "Chr3_2Mb.out").read_text().splitlines()[3:]]
    later = [row for row in rows if int(row[6]) > cut and row[10] not in ("Simple_repeat", "Low_complexity")]
    places = [(row[4], max(int(row[5]) - 1 - cut, 0), int(row[6]) - cut) for row in later]
    truth = pd.DataFrame(places, columns=["contig", "start", "end"])
    annotated = np.zeros(len(contig) - cut, bool)
    for _, start, end in places:
        annotated[start:end] = True

    with tempfile.TemporaryDirectory() as scratch:
        seen, unseen, annotation, data = (Path(scratch, name) for name in ("seen.fa", "unseen.fa", "seen.out", "set"))
        seen.write_text(f"{header}\n{contig[:cut]}\n")
        unseen.write_text(f"{header}\n{contig[cut:]}\n")
        clipped = ([*row[:6], str(min(int(row[6]), cut)), *row[7:]] for row in rows if int(row[5]) <= cut)
        annotation.write_text("".join(" ".join(row) + "\n" for row in clipped))
        measure("data", "build", "--genome", seen, "--annotation", annotation, "--out", data)
        for seed in options.seeds:
            run = Path(scratch, f"run{seed}")
            cost = measure("train", "--dataset", data, "--seed", seed, "--out", run)
            measure("scan", unseen, "--model", run, "-o", run / "hits.bed")
            hits = read_bed(run / "hits.bed")
            right = sum(annotated[start:end].sum() for start, end in zip(hits.start, hits.end, strict=True))
            print(
                f"seed {seed}: {len(truth)} elements, recall {fraction_overlapped(truth, hits):.3f}; "
                f"{len(hits)} hits, precision {fraction_overlapped(hits, truth):.3f}; "
                f"by base, recall {right / annotated.sum():.3f}, "
                f"precision {right / (hits.end - hits.start).sum():.3f}, "
                f"annotated {annotated.mean():.3f}; boundary error {boundary_error(truth, hits):.0f}; "
                f"training {cost.seconds:.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
