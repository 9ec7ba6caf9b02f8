"""Lists the records that the shipped models of format 3 and earlier have learned. Later files hold that list.

python data/build_digests.py tes.fa
"""

import argparse
from pathlib import Path

import numpy as np

import pvgenome
from pvgenome.datasets import digests
from pvgenome.formats import read_records
from pvgenome.sequence import encode


def main() -> None:
    """Write a file for each training set, named by the start of its fingerprint."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the file that build_tes.py wrote")
    learned = {"TEs": digests(record.codes for record in read_records(parser.parse_args().corpus))}
    for name in ("SINEs", "SINE-families"):
        learned[name] = digests(map(encode, pvgenome.load_dataset(f"bundled:{name}", split="train").sequence))
    for name, values in learned.items():
        model = pvgenome.load(name)
        np.save(model.path.parent / "learned" / model.info["data"]["fingerprint"][:16], np.unique(values))


if __name__ == "__main__":
    main()
