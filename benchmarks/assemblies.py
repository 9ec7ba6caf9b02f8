"""Measures how much host sequence ``annotate`` masks in ordinary assemblies: biased, polyploid, or with organelles.

python benchmarks/assemblies.py DATA tes.fa WORK --plasmodium genome_1.fa.gz --page docs/annotation.md

DATA holds the folder genomes. WORK holds the TEs models of te_model.py's folds, for the host sequence that they lack.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from annotate import annotator_of, repeats_of
from genomes import GENOMES, Genome, Truth
from numpy.typing import NDArray
from pages import markdown_table, show_tables
from simulated_genomes import mutated, random_codes
from te_groups import FOLDS, ORDERS, host_folds, read_corpus

from pvgenome.formats import read_contigs
from pvgenome.genome._pipeline import Annotator
from pvgenome.model import SHIPPED_SEGMENTER
from pvgenome.sequence import Codes, Record, encode, other_strand, painted
from pvgenome.stored import MODEL_FILE, shipped_model

CLASSIFIED = [*ORDERS, "Retroposon"]
INTERSPERSED = [*CLASSIFIED, "Unknown"]
ARF_GENES = "AT1G34310", "AT1G34390"
HOST = slice(0, 5_000_000)  # of the Arabidopsis chromosome: an arm that is rich in genes

Rows = Iterator[tuple[str, str]]


class Result:
    """An annotation, as arrays over the contigs end to end."""

    def __init__(self, contigs: Sequence[Codes], annotator: Annotator) -> None:
        repeats = repeats_of([Record(str(number), codes) for number, codes in enumerate(contigs)], annotator)
        self.depth, self.organelles, table = repeats.detected.survey.depth, repeats.detected.organelles, repeats.table
        starts = np.cumsum([0, *map(len, contigs)])
        self.size, offsets = int(starts[-1]), starts[table.contig.to_numpy(int)]
        self.rows = table.assign(
            start=table.start + offsets, end=table.end + offsets, order=table.label.str.split("/").str[0]
        )

    def mask(self, orders: Sequence[str] | None = None) -> NDArray[np.bool_]:
        """The bases of those orders, or of any repeat."""
        return self.painted(self.rows if orders is None else self.rows[self.rows.order.isin(orders)])

    def painted(self, rows: pd.DataFrame) -> NDArray[np.bool_]:
        """The bases of some of the rows."""
        return painted(rows[["start", "end"]].to_numpy(int), self.size)


class Bench:
    """Each part gives rows of an input and its result."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.rng = options, np.random.default_rng(0)
        self._annotator, self.truth = cache(self._new_annotator), cache(self._truth)

    def _new_annotator(self, fold: str) -> Annotator:
        model = self.options.work / fold / MODEL_FILE if fold else self.options.model
        return replace(annotator_of(model, self.options.segmenter), fast=self.options.fast)

    def _truth(self, name: str) -> Truth:
        return Truth(_genome(name), self.options.data)

    def annotated(self, contigs: Sequence[Codes], fold: str = "") -> Result:
        """By the shipped model, or by that of a fold."""
        return Result(contigs, self._annotator(fold))

    def table(self, name: str, file: str) -> pd.DataFrame:
        """A genome's BED file, with places in its contigs end to end."""
        table = pd.read_csv(self.options.data / _genome(name).folder / file, sep="\t", header=None, dtype={0: str})
        offsets = table[0].map(self.truth(name).starts)
        return table.assign(start=table[1] + offsets, end=table[2] + offsets)

    def masked_genes(self, name: str, mask: NDArray[np.bool_]) -> list[str]:
        """The genes whose coding bases are mostly masked, outside annotated elements."""
        exons, sums = self.table(name, "genes.bed.gz"), np.r_[0, (mask & self.truth(name).coding).cumsum()]
        exons = exons.assign(masked=sums[exons.end] - sums[exons.start], bases=exons.end - exons.start)
        genes = exons.groupby(3)[["masked", "bases"]].sum()
        return list(genes.index[2 * genes.masked > genes.bases])

    @cached_property
    def haploid(self) -> Result:
        """That of the Arabidopsis chromosome."""
        return self.annotated([self.truth("Arabidopsis 1").codes])

    def composition(self) -> Rows:
        """Random DNA."""
        shares = [
            self.annotated([random_codes(self.rng, 3_000_000, gc / 100)]).mask(INTERSPERSED).mean()
            for gc in range(15, 86, 10)
        ]
        yield "random DNA of 15, 25 ... 85% GC", f"at most {max(shares):.2%} as elements"
        short = self.annotated([random_codes(self.rng, 100) for _ in range(10_000)])
        yield "random contigs of 100 bases", f"{short.mask().mean():.2%} masked"

    def plasmodium(self) -> Rows:
        """A genome of 81% AT that has no elements."""
        result = self.annotated([contig.codes for contig in read_contigs(self.options.plasmodium)])
        kinds = {"as elements": INTERSPERSED, "with a class": CLASSIFIED, "as simple repeats": ["Simple_repeat"]}
        yield (
            "*Plasmodium falciparum*",
            ", ".join(f"{result.mask(own).mean():.1%} {name}" for name, own in kinds.items()),
        )

    def haplotypes(self) -> Rows:
        """The first haplotype is the real chromosome, whose genes are counted."""
        name = "Arabidopsis 1"
        codes = self.truth(name).codes
        cases = {
            "*Arabidopsis* chromosome 1": [codes],
            "with a second haplotype, 1% apart": [codes, mutated(self.rng, codes, 0.01)],
            "with three more, 0.5, 2 and 5% apart": [
                codes,
                *(mutated(self.rng, codes, d) for d in (0.005, 0.02, 0.05)),
            ],
        }
        whole = [codes, *(mutated(self.rng, codes, 0.01) for _ in range(3))]
        pieces = [
            piece for own in whole for piece in np.split(own, np.sort(self.rng.choice(len(own), 1500, replace=False)))
        ]
        order = self.rng.permutation(len(pieces))
        for case, contigs in (
            cases | {"with three more, 1% apart, all in contigs of 20 kb": [pieces[at] for at in order]}
        ).items():
            result = self.annotated(contigs) if len(contigs) > 1 else self.haploid
            mask = result.mask()
            masks = np.split(mask, np.cumsum(list(map(len, contigs)))[:-1])
            first = np.concatenate([masks[at] for at in order.argsort()]) if len(masks) == len(order) else mask
            genes = len(self.masked_genes(name, first[: len(codes)]))
            yield case, f"{mask.mean():.1%} masked, {genes} genes; depth {result.depth:.1f}"
        exons, mask = self.table(name, "genes.bed.gz"), self.haploid.mask()
        masked = np.concatenate(
            [mask[start:end] for start, end in exons[exons[3].isin(ARF_GENES)][["start", "end"]].to_numpy()]
        )
        yield "two genes of its ARF cluster", f"{masked.mean():.0%} masked"

    def organelles(self) -> Rows:
        """Beside 5 Mb of Arabidopsis, by the models that lack the genus."""
        corpus, host = read_corpus(self.options.corpus), self.truth("Arabidopsis 1").codes[HOST]
        corpus, plastids, arrays = corpus.assign(fold=host_folds(corpus)), [], []
        for fold in FOLDS:
            own = corpus[corpus.fold == fold]
            pieces = own[own.source == "organelle_plastids"]
            plastid = encode("".join(pieces.sequence[pieces.species == pieces.species.iloc[0]]))
            contigs = [
                mutated(self.rng, np.roll(plastid, at)[:length], 0.002)
                for at, length in self.rng.integers(20_000, len(plastid), (20, 2))
            ]
            units = own.sequence[own.source == "rdna_getorganelle"]
            unit = np.r_[encode(max(units, key=len)), random_codes(self.rng, 3000, 0.5)]
            array = np.concatenate([mutated(self.rng, unit, 0.005, flips=False) for _ in range(20)])
            result = self.annotated([np.r_[array, host], *contigs], fold)
            plastids.append((result.mask(INTERSPERSED)[len(array) + len(host) :].mean(), len(result.organelles)))
            arrays.append([result.mask(orders)[: len(array)].mean() for orders in (["rRNA"], INTERSPERSED)])
        elements, named = np.mean(plastids, 0)[0], sum(count for _, count in plastids)
        rrna, as_elements = np.mean(arrays, 0)
        yield "20 contigs of each of three plastids", f"{elements:.1%} as elements; {named} taken for organelles"
        yield "three rDNA arrays", f"{rrna:.0%} as `rRNA`, {as_elements:.0%} as elements"

    def duplications(self) -> Rows:
        """Copies of real stretches, 1% apart, put into 5 Mb of Arabidopsis. Annotated elements in them do not count."""
        truth = self.truth("Arabidopsis 1")
        host, genes = (
            truth.codes[HOST],
            self.table("Arabidopsis 1", "genes.bed.gz").groupby(3).agg({"start": "min", "end": "max"}),
        )
        genes = genes[(genes.end < HOST.stop) & (genes.start > 500)].sample(10, random_state=0)
        cases = {
            "ten tandem arrays of 20 genes": ([(start - 300, end + 300) for start, end in genes.to_numpy()], 20, True),
            "ten duplications of 10 to 100 kb, in 5 copies": (
                [(400_000 * n, 400_000 * n + 10_000 * n) for n in range(1, 11)],
                4,
                False,
            ),
        }
        for case, (spans, copies, tandem) in cases.items():
            units = [(span, copy) for span in spans for copy in range(copies)]
            units = units if tandem else sorted(units, key=lambda unit: unit[1])
            blocks = [_substituted(self.rng, host[start:end], 0.01) for (start, end), _ in units]
            scored = np.concatenate([truth.orders[start:end] == 0 for (start, end), _ in units])
            middle = len(host) // 2
            result = self.annotated([np.concatenate([host[:middle], *blocks, host[middle:]])])
            yield case, f"{result.mask([*INTERSPERSED, 'Satellite'])[middle:][: len(scored)][scored].mean():.1%} masked"

    def yeast(self) -> Rows:
        """Its only elements are LTR retrotransposons."""
        truth = self.truth("yeast")
        result = self.annotated(np.split(truth.codes, list(truth.starts.values())[1:]))
        others, genes = (
            result.mask(list(set(CLASSIFIED) - {"LTR"})).sum(),
            self.masked_genes("yeast", result.mask(INTERSPERSED)),
        )
        classified = self.masked_genes("yeast", result.mask(CLASSIFIED))
        yield (
            "yeast",
            f"{others / 1000:.1f} kb not LTR; {len(genes)} genes masked, {len(classified)} with a class",
        )

    def sines(self) -> Rows:
        """Alus in the real genome, and the same ones set 0 to 50 bases apart."""
        codes, table = self.truth("human 21").codes, self.table("human 21", "repeats.bed.gz")
        alus, result = table[table[6] == "SINE/Alu"], self.annotated([codes])
        signs = sum(
            sign * result.painted(result.rows[result.rows.strand == strand]).astype(int)
            for strand, sign in (("+", 1), ("-", -1))
        )
        called = np.asarray(signs)[(alus.start + alus.end) // 2] * np.where(alus[5] == "+", 1, -1)
        wrong = (called < 0).sum() / (called != 0).sum()
        yield (
            "Alus on human 21",
            f"{(called != 0).mean():.0%} have a strand, {wrong:.1%} of those the wrong one",
        )
        whole = alus[(alus.end - alus.start > 280) & (alus[5] == "+")][["start", "end"]].to_numpy()
        cluster = np.concatenate(
            [np.r_[codes[start:end], random_codes(self.rng, int(self.rng.integers(50)))] for start, end in whole]
        )
        close = self.annotated([np.r_[random_codes(self.rng, 500_000), cluster, random_codes(self.rng, 500_000)]])
        sine, satellite = (close.mask([order])[500_000:-500_000].mean() for order in ("SINE", "Satellite"))
        yield "Alus that lie close together", f"{sine:.0%} as SINE, {satellite:.0%} as `Satellite`"

    def symmetry(self) -> Rows:
        """The Jaccard index of the masks."""
        found = []
        for name in ("Arabidopsis 1", "fly 4", "human 21"):
            codes = self.truth(name).codes
            mask = (self.haploid if name == "Arabidopsis 1" else self.annotated([codes])).mask()
            reverse, shifted = self.annotated([other_strand(codes)]), self.annotated([codes[13:]])
            pairs = (mask, reverse.mask()[::-1]), (mask[13:], shifted.mask())
            found.append([(a & b).sum() / (a | b).sum() for a, b in pairs])
        for case, values in zip(("reverse-complemented", "shifted by 13 bases"), np.transpose(found), strict=True):
            yield (
                f"*Arabidopsis* 1, fly 4 and human 21, {case}",
                "the masks agree at Jaccard " + ", ".join(f"{value:.3f}" for value in values),
            )


def _genome(name: str) -> Genome:
    return next(genome for genome in GENOMES if genome.name == name)


def _substituted(rng: np.random.Generator, codes: Codes, rate: float) -> Codes:
    changed: Codes = np.where(rng.random(len(codes)) < rate, random_codes(rng, len(codes)), codes)
    return changed


def main() -> None:
    """Print the table."""
    parts = "composition", "plasmodium", "haplotypes", "organelles", "duplications", "yeast", "sines", "symmetry"
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds genomes")
    parser.add_argument("corpus", type=Path, help="the file that data/build_tes.py wrote")
    parser.add_argument("work", type=Path, help="the folder with the models of the folds")
    parser.add_argument("--plasmodium", type=Path, required=True, help="genome_1.fa.gz of Debian's smalt-examples")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--model", type=Path, default=shipped_model("TEs"), help="another than the shipped one")
    parser.add_argument("--segmenter", type=Path, default=SHIPPED_SEGMENTER, help="likewise")
    parser.add_argument("--fast", action="store_true", help="without families")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--page", type=Path, help="a page of the docs, whose marked table is replaced")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    bench = Bench(options)
    rows = []
    for row in (row for part in options.parts for row in getattr(bench, part)()):
        print(*row, sep=": ", file=sys.stderr)
        rows.append(list(row))
    show_tables({"assemblies": markdown_table(["input", "result"], rows)}, options.page)


if __name__ == "__main__":
    main()
