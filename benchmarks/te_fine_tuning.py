"""What 200 labelled records of an unseen clade give: TEs as it is, TEs fine-tuned on them, and a model from scratch.

python benchmarks/te_fine_tuning.py tes.fa WORK --page docs/te-model.md

WORK holds the models of te_model.py's folds.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pages import markdown_table, show_tables
from sklearn.metrics import matthews_corrcoef
from te_groups import FURTHER, SPECIES, near_copies, read_corpus, write_fasta
from te_model import order_rates, pair, unseen_groups

import pvgenome

LABELLED, MOST_SCORED = 200, 1500


def scores(model: pvgenome.Model, records: pd.DataFrame) -> list[float]:
    """The MCC of the likeliest superfamily, over the records whose label names one; and the rates of the order."""
    table, named = model.predict(records.sequence.tolist()).set_axis(records.index), records.label.str.contains("/")
    guesses = table.filter(regex="^p_").fillna(0).idxmax(axis=1).astype(str).str.removeprefix("p_")
    calls = table.label.replace("unclassified", "Unknown")
    rates = order_rates(records.assign(call=calls, called_order=calls.str.split("/").str[0]))
    return [100 * matthews_corrcoef(records.label[named], guesses[named]), *rates]


def compared(model: pvgenome.Model, records: pd.DataFrame, pairs: NDArray[np.int64]) -> list[list[float]]:
    """The scores of the three models, on the group's records that have no near-copy among the labelled ones."""
    labelled = records.sample(LABELLED, random_state=0)
    seen = np.union1d(labelled.index, pairs[:, np.isin(pairs, labelled.index).any(0)])
    others = records.drop(index=list(seen), errors="ignore").sample(frac=1, random_state=0)[:MOST_SCORED]
    with tempfile.TemporaryDirectory() as folder:
        path = write_fasta(Path(folder, "labelled.fa"), labelled.id, labelled.sequence)
        tuned = pvgenome.train(
            path, init=model.path, overrides={"temperature": 1.3}, out=f"{folder}/a", progress=False, report=False
        )
        scratch = pvgenome.train(path, out=f"{folder}/b", progress=False, report=False)
        return [scores(each, others) for each in (model, tuned, scratch)]


def main() -> None:
    """Print a row for each unseen group."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="the file that data/build_tes.py wrote")
    parser.add_argument("work", type=Path, help="the folder with the models of the folds")
    parser.add_argument("--page", type=Path, help="a page of the docs, whose marked table is replaced")
    options = parser.parse_args()
    logging.getLogger("pvgenome").setLevel(logging.ERROR)
    corpus = read_corpus(options.corpus)
    pairs, groups = near_copies(corpus, options.work), unseen_groups(corpus, options.work)
    found = {
        group: compared(model, records, pairs)
        for _, group, model, records in groups
        if group not in {*SPECIES, *FURTHER}
    }
    found["**mean**"] = np.mean(list(found.values()), axis=0).tolist()
    rows = [
        [group, *(f"{own[0]:.1f}" for own in three), *(pair(own[1:]) for own in three)]
        for group, three in found.items()
    ]
    header = [
        "group",
        *(f"{what}, {model}" for what in ("MCC", "order") for model in ("as it is", "fine-tuned", "from scratch")),
    ]
    show_tables({"fine-tuning": markdown_table(header, rows)}, options.page)


if __name__ == "__main__":
    main()
