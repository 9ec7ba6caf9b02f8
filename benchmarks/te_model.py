"""Measures the TEs model: on known clades, on groups left out of training, beside MMseqs2, and its speed.

python benchmarks/te_model.py tes.fa WORK known unseen mmseqs speed --fly fruit_fly.fa.gz --page docs/te-model.md

Models that WORK lacks are trained first: one for "known", and three for "unseen" and "mmseqs".
"""

import argparse
import random
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from measure import measure, random_dna
from pages import markdown_table, show_tables
from te_groups import (
    FLY,
    FOLDS,
    FURTHER,
    ORDERS,
    SPECIES,
    elements_of,
    read_corpus,
    read_table,
    training_file,
    write_fasta,
)

import pvgenome
from pvgenome.labels import repeat_order

MMSEQS_SAMPLE = 300  # records of each group
POINTS = Path(__file__).parent.parent / "notebooks" / "te_points.npz"
BUNDLED = "plant_sines"  # genomic copies, whose families are in every split
NON_ELEMENTS = ["Organelle", "Gene", "tRNA", "rRNA", "snRNA", "Satellite"]


def trained(dataset: Path, run: Path, **settings: object) -> pvgenome.Model:
    """The model of a run, which is finished first if need be."""
    if not (run / "metrics.json").exists():
        pvgenome.train(dataset, config="TEs", overrides=settings, out=run, resume=True, report=False)
    return pvgenome.load(run)


def predicted(model: pvgenome.Model, records: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """The records with the model's ``call``, its ``called_order``, ``probability``, ``evidence`` and ``note``."""
    table = model.predict(records.sequence.tolist(), **options).set_axis(records.index)
    calls = table.label.replace("unclassified", "Unknown")
    more = {name: table[name] for name in ("probability", "evidence", "note")}
    return records.assign(call=calls, called_order=calls.str.split("/").str[0], **more)


def order_rates(rows: pd.DataFrame) -> tuple[float, float]:
    """The percentage of records that get any class, and of those the percentage in the right order."""
    calls = rows[rows.call != "Unknown"]
    return 100 * len(calls) / len(rows), 100 * float((calls.called_order == calls.order).mean())


def superfamily_rates(rows: pd.DataFrame) -> tuple[float, float]:
    """The same for superfamilies, among the records whose label names one."""
    rows = rows[rows.label.str.contains("/")]
    calls = rows[rows.call.str.contains("/")]
    return 100 * len(calls) / len(rows), 100 * float((calls.call == calls.label).mean())


def pair(rates: Any) -> str:
    """Classified / right."""
    return f"{rates[0]:.1f} / {rates[1]:.1f}"


def mutated_piece(sequence: str, rng: random.Random) -> str:
    """500 bases from anywhere in the record, or all of a shorter one, with a tenth of them replaced by others."""
    start = rng.randrange(max(len(sequence) - 500, 0) + 1)
    piece = sequence[start : start + 500]
    return "".join(rng.choice("ACGT".replace(base, "")) if rng.random() < 0.1 else base for base in piece)


def known(corpus: pd.DataFrame, options: argparse.Namespace) -> dict[str, str]:
    """The test split of a run on the whole corpus, with the tables of its training split."""
    model, rng = trained(options.corpus, options.work / "known"), random.Random(0)
    split = pd.read_csv(options.work / "known" / "split.tsv", sep="\t").split.to_numpy()
    test = predicted(model, corpus[(split == "test") & (corpus.source != BUNDLED)])
    elements = test[test.order.isin(ORDERS)]
    pieces = predicted(model, elements.assign(sequence=[mutated_piece(text, rng) for text in elements.sequence]))
    trimmed = predicted(model, elements.assign(sequence=elements.sequence.str[20:-20]))

    def row(name: str, rows: pd.DataFrame, rates: Callable[[pd.DataFrame], tuple[float, float]]) -> list[str]:
        curated = rows.reliability == "1"
        return [name, *(pair(rates(part)) for part in (rows, rows[curated], rows[~curated]))]

    rows = [
        ["records", *(f"{n:,}" for n in (len(elements), *elements.reliability.value_counts()[["1", "0"]]))],
        row("order", elements, order_rates),
        row("superfamily", elements, superfamily_rates),
        row("order, without 20 bases at each end", trimmed, order_rates),
        row("order, pieces of 500 bases with 10% changed", pieces, order_rates),
    ]
    noise = [random_dna(rng, round(50 * 200 ** rng.random())) for _ in range(1000)]
    random_rows = predicted(model, pd.DataFrame({"sequence": noise, "label": "random DNA", "reliability": "1"}))
    others = []
    for kind, part in pd.concat([test[test.label.isin(NON_ELEMENTS)], random_rows]).groupby("label"):
        spared = ~part.called_order.isin([*ORDERS, "Retroposon"])
        subsets = (spared, spared[part.reliability == "1"], spared[part.reliability == "0"])
        others.append([str(kind), *(f"{100 * s.mean():.1f} of {len(s):,}" if len(s) else "" for s in subsets)])
    header = ["", "all", "curated labels", "a program's labels"]
    return {"known": markdown_table(header, rows), "others": markdown_table(header, others)}


def points(corpus: pd.DataFrame, options: argparse.Namespace) -> dict[str, str]:
    """Write the embeddings of 20 test records of each superfamily, for the notebook."""
    model = trained(options.corpus, options.work / "known")
    test = corpus[pd.read_csv(options.work / "known" / "split.tsv", sep="\t").split.to_numpy() == "test"]
    test = test[test.label.str.contains("/") | (test.label == "PLE")]
    sample = test.sample(frac=1, random_state=0).groupby("label").head(20).sort_values("label")
    x, c = pvgenome.analysis.points(model.embed(sample.sequence.tolist()))
    np.savez_compressed(POINTS, points=x.astype(np.float16), c=c, labels=sample.label.to_numpy(str))
    return {"points": f"{len(x):,} points are in {POINTS}."}


def _elements(corpus: pd.DataFrame, group: str) -> pd.DataFrame:
    """Those of the group's libraries. A cluster that was joined is its contigs again."""
    rows = corpus[(corpus.group == group) & corpus.order.isin(ORDERS) & (corpus.source != BUNDLED) & ~corpus.is_protein]
    if group != "Solanales":
        return rows
    return rows.assign(sequence=rows.sequence.str.split("N" * 30)).explode("sequence", ignore_index=True)


def relabelled(model: pvgenome.Model, records: pd.DataFrame, work: Path) -> pd.DataFrame:
    """As ``predicted``, by ``relabel`` on a library of those records, all Unknown."""
    path = write_fasta(
        work / "library.fa", (f"family{number}#Unknown" for number in range(len(records))), records.sequence
    )
    calls = model.relabel(path).table.call.set_axis(records.index)
    return records.assign(call=calls, called_order=calls.str.split("/").str[0])


def unseen_groups(corpus: pd.DataFrame, work: Path) -> list[tuple[str, str, pvgenome.Model, pd.DataFrame]]:
    """Each group's fold, name, model and elements."""
    found = []
    for fold, groups in FOLDS.items():
        model = trained(training_file(corpus, fold, work), work / fold, refit_tables=True)
        found += [(fold, group, model, _elements(corpus, group)) for group in groups]
    return found


def unseen(corpus: pd.DataFrame, options: argparse.Namespace) -> dict[str, str]:
    """Every element of each group, by the model that never saw it; and half of them with the rest as --reference."""
    rows, further, figures, tables = list[list[str]](), list[list[str]](), [], {}
    for _, group, model, records in unseen_groups(corpus, options.work):
        if group == FLY:
            fly = read_table(options.fly)
            fly = predicted(model, fly.assign(order=fly.label.map(repeat_order)))
            tables["fly"] = markdown_table(["records", "order"], [[str(len(fly)), pair(order_rates(fly))]])
        if group in SPECIES:
            continue
        scored = predicted(model, records)
        half = records.sample(frac=0.5, random_state=0)
        reference = write_fasta(options.work / "reference.fa", half.header, half.sequence)
        own = [
            order_rates(relabelled(model, records, options.work)),
            order_rates(scored),
            superfamily_rates(scored),
            order_rates(scored[scored.evidence == "composition"]),
            order_rates(predicted(model, records.drop(half.index), reference=reference)),
        ]
        (further if group in FURTHER else rows).append([group, f"{len(records):,}", *map(pair, own)])
        figures += [own] * (group not in FURTHER)
    rows += [["**mean**", "", *(f"**{pair(rates)}**" for rates in np.mean(figures, axis=0))], *further]
    header = ["group", "records", "order, by `relabel`", "order", "superfamily", "no match", "with `--reference`"]
    return tables | {"unseen": markdown_table(header, rows)}


def mmseqs_calls(records: pd.DataFrame, training: Path, cache: Path) -> pd.DataFrame:
    """The order of each record's best translated hit, and the search's CPU time without that of building the index."""
    if not cache.exists():
        with tempfile.TemporaryDirectory() as folder:

            def run(*arguments: object) -> float:
                before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
                subprocess.run(["mmseqs", *map(str, arguments), "-v", "1"], cwd=folder, check=True)
                return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

            shared = ["--search-type", 2, "--threads", 1]
            run("createdb", training.resolve(), "target")
            run("createdb", write_fasta(Path(folder, "query.fa"), records.index, records.sequence), "query")
            run("createindex", "target", "tmp", *shared)
            seconds = run("search", "query", "target", "hits", "tmp", "-e", 1e-5, "--db-load-mode", 2, *shared)
            run("convertalis", "query", "target", "hits", "hits.tsv", "--format-output", "query,target,bits", *shared)
            hits = pd.read_csv(Path(folder, "hits.tsv"), sep="\t", names=["query", "target", "bits"])
        best = hits.sort_values("bits", ascending=False, kind="stable").drop_duplicates("query").set_index("query")
        orders = best.target.str.rpartition("#")[2].str.split("/").str[0].reindex(records.index)
        pd.DataFrame({"hit": orders, "seconds": seconds}).to_csv(cache)
    return pd.read_csv(cache, index_col=0)


def mmseqs(corpus: pd.DataFrame, options: argparse.Namespace) -> dict[str, str]:
    """A sample of each group, searched against the training file of the model that never saw it."""
    groups = [entry for entry in unseen_groups(corpus, options.work) if entry[1] not in {*SPECIES, *FURTHER}]
    rows, figures, seconds, bases = [], [], np.zeros(2), 0
    for fold in FOLDS:
        model = next(model for own, _, model, _ in groups if own == fold)
        sample = pd.concat(rows.sample(MMSEQS_SAMPLE, random_state=0) for own, _, _, rows in groups if own == fold)
        hits = mmseqs_calls(sample, training_file(corpus, fold, options.work), options.work / f"mmseqs_{fold}.csv")
        predicted(model, sample[:5])  # which loads the compiled loops, and builds the seed index
        start = time.process_time()
        sample = predicted(model, sample).assign(hit=hits.hit)
        seconds += time.process_time() - start, hits.seconds.iloc[0]
        bases += int(sample.sequence.str.len().sum())
        for group, part in sample.groupby("group"):
            theirs = part.hit.replace("Gene", None).fillna("Unknown")
            ratio = 100 * (part.called_order == part.order).sum() / (theirs == part.order).sum()
            left = part[part.hit.isna()]
            rates = order_rates(part), order_rates(part.assign(call=theirs, called_order=theirs)), order_rates(left)
            figures.append([*rates, (ratio, len(left))])
            rows.append(
                [str(group), pair(rates[0]), pair(rates[1]), f"{ratio:.0f}%", f"{pair(rates[2])} of {len(left)}"]
            )
    ours, theirs_, left_, (ratio, _) = np.mean(figures, axis=0)
    rows.append(["**mean**", f"**{pair(ours)}**", f"**{pair(theirs_)}**", f"**{ratio:.0f}%**", f"**{pair(left_)}**"])
    rows.append(["Mb a CPU-second", *(f"{bases / 1e6 / value:.3g}" for value in seconds), "", ""])
    header = ["group", "`TEs`", "MMseqs2", "right calls, against MMseqs2's", "`TEs`, where MMseqs2 has no hit"]
    return {"mmseqs": markdown_table(header, rows)}


def speed(corpus: pd.DataFrame, options: argparse.Namespace) -> dict[str, str]:
    """``relabel`` with the shipped model on two threads. A run on five records gives the start-up time."""
    sample = elements_of(corpus).sample(15_000, random_state=0)
    headers = [f"family{number}#Unknown" for number in range(len(sample))]
    small = write_fasta(options.work / "five.fa", headers[:5], sample.sequence[:5])
    large = write_fasta(options.work / "many.fa", headers, sample.sequence)
    outputs = ["--model", "TEs", "--threads", 2, "-o", options.work / "out.fa", "--report", options.work / "out.tsv"]
    measure("relabel", small, *outputs)  # compiles, if nothing has yet
    start_up, whole = np.median([[measure("relabel", path, *outputs) for path in (small, large)] for _ in range(3)], 0)
    megabases = sample.sequence.str.len().sum() / 1e6
    cells = [f"{megabases:.0f} Mb", f"{start_up[0]:.1f} s", f"{megabases / (whole[0] - start_up[0]):.1f} Mb a second"]
    return {"speed": markdown_table(["library", "start-up", "then", "peak memory"], [[*cells, f"{whole[1]:.0f} MB"]])}


def main() -> None:
    """Print the tables of the chosen parts."""
    parts = {part.__name__: part for part in (known, points, unseen, mmseqs, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="the file that data/build_tes.py wrote")
    parser.add_argument("work", type=Path, help="a folder for the models and their training files")
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--fly", type=Path, help="for unseen: a curated library of Drosophila melanogaster")
    parser.add_argument("--page", type=Path, help="a page of the docs, whose marked tables are replaced")
    options = parser.parse_args()
    if "unseen" in options.parts and not options.fly:
        parser.error("unseen needs --fly")
    options.work.mkdir(parents=True, exist_ok=True)
    corpus = read_corpus(options.corpus)
    for name in options.parts:
        show_tables(parts[name](corpus, options), options.page)


if __name__ == "__main__":
    main()
