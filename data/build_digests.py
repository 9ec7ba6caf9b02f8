"""Lists the records that the shipped models of format 3 and earlier have learned. Later files hold that list.

python data/build_digests.py
"""

import numpy as np

import pvgenome
from pvgenome.datasets import digests
from pvgenome.sequence import encode


def main() -> None:
    """Write a file for each training set, named by the start of its fingerprint."""
    for name in ("SINEs", "SINE-families"):
        model, rows = pvgenome.load(name), pvgenome.load_dataset(f"bundled:{name}", split="train")
        path = model.path.parent / "learned" / model.info["data"]["fingerprint"][:16]
        np.save(path, np.unique(digests(map(encode, rows.sequence))))


if __name__ == "__main__":
    main()
