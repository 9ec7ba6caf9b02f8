"""Genomes of mutated copies in random DNA, whose truth is known."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pvgenome.sequence import UNKNOWN, Codes


def random_codes(rng: np.random.Generator, length: int, gc: float = 0.4) -> Codes:
    """Independent bases."""
    return np.searchsorted([(1 - gc) / 2, 0.5, (1 + gc) / 2], rng.random(length, np.float32)).astype(np.uint8)


def host_codes(rng: np.random.Generator, length: int, gc: float, slippage: float) -> Codes:
    """DNA whose GC content and strand bias vary from stretch to stretch, and of which slippage has made that fraction.

    Slippage leaves short tandem repeats, most of them decayed.
    """
    sizes = rng.integers(50, 1500, length // 50 + 1)
    stretch = np.searchsorted(sizes.cumsum(), np.arange(length), "right")
    odds = gc / (1 - gc) * np.exp(rng.normal(0, 0.4, len(sizes)))
    strong, purine = (rng.random(length) < p[stretch] for p in (odds / (1 + odds), rng.beta(12, 12, len(sizes))))
    codes: Codes = (np.where(purine, 0, 3) ^ 2 * strong).astype(np.uint8)
    for start in rng.integers(length, size=round(slippage * length / 30)).tolist():
        own = codes[start : start + 8 + int(rng.exponential(22))]
        unit = own[: rng.choice([1, 1, 1, 2, 2, 2, 3, 3, 4, 6, 9, 12, 18])].copy()
        own[:] = np.where(rng.random(len(own)) < 0.15 * rng.random(), own, np.resize(unit, len(own)))
    return codes


def mutated(
    rng: np.random.Generator, codes: Codes, divergence: float, transitions: int = 3, *, flips: bool = True
) -> Codes:
    """A copy with so many transitions for 2 transversions, and an indel for 12 substitutions.

    If it ``flips``, it is on either strand.
    """
    codes = np.where(codes == UNKNOWN, random_codes(rng, len(codes)), codes)
    places = rng.integers(len(codes), size=rng.poisson(divergence * len(codes)))
    codes[places] ^= rng.choice(np.array([2] * transitions + [1, 3], np.uint8), len(places))
    copies = np.ones(len(codes), np.int64)
    copies[places[: len(places) // 12]] = rng.choice([0, 0, 0, 2, 2, 4], len(places) // 12)
    codes = codes.repeat(copies)
    return codes if not flips or rng.random() < 0.5 else 3 - codes[::-1]


def copies_of(rng: np.random.Generator, families: Sequence[Codes], oldest: float) -> Iterator[Codes]:
    """Endless copies. Families differ in age, and a hundredfold in how common they are. Half of the copies are cut."""
    odds, ages = np.cumsum(100 ** rng.random(len(families))), oldest * rng.random(len(families))
    while True:
        family = int(np.searchsorted(odds, odds[-1] * rng.random()))
        codes = families[family]
        if rng.random() < 0.5 and len(codes) > 100:
            length = rng.integers(100, len(codes))
            codes = codes[rng.integers(len(codes) - length) :][:length]
        yield mutated(rng, codes, ages[family] * rng.uniform(0.5, 1.5))


def simulated(
    rng: np.random.Generator,
    size: int,
    elements: Iterator[Codes],
    fraction: float,
    genes: Iterator[Codes] | None = None,
) -> tuple[Codes, NDArray[np.bool_]]:
    """The bases, and which are element: that fraction of them, apart from the genes. Half of the genes have introns."""
    parts: list[tuple[Codes, bool]] = []
    total = owed = 0
    gc = rng.uniform(0.3, 0.5)
    while total < size:
        new = [(next(elements), True)]
        owed += round(len(new[0][0]) * (1 - fraction) / fraction)
        if rng.random() < 0.7:
            new.append((random_codes(rng, length := int(owed * rng.random()), gc), False))
            owed -= length
        if genes and rng.random() < 0.5:
            gene = next(genes)
            for exon in np.split(gene, np.sort(rng.integers(len(gene), size=rng.integers(2) * len(gene) // 250))):
                new += [(exon, False), (random_codes(rng, int(rng.integers(60, 400)), gc), False)]
        parts += new
        total += sum(len(codes) for codes, _ in new)
    pieces, kinds = zip(*parts, strict=True)
    return np.concatenate(pieces)[:size], np.repeat(kinds, list(map(len, pieces)))[:size]
