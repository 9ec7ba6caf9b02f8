"""The tracks of a record's own structure, on planted features."""

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from element_samples import STOPS, homologue, protein, searched, table_builder
from samples import dna, mutated

from pvgenome._track_layout import BIN_SIZE, STRUCTURE_TRACKS, TRACK_SCALE

pytestmark = pytest.mark.slow

BINS = 16
PLAIN = dna(BINS * BIN_SIZE)
REPEATS = ["simple repeat", "tandem repeat", "direct repeat", "hairpin", "inverted repeat", "long terminal repeat"]


@pytest.fixture(scope="module")
def tracks():
    tables = table_builder([dna(100, 1)], [0], [0]).tables(np.ones(1, bool))

    def of(text):
        values = searched(tables, [text]).tracks[:, -len(STRUCTURE_TRACKS) :]
        return dict(zip(STRUCTURE_TRACKS, values.T / TRACK_SCALE, strict=True))

    return of


def planted(*parts):
    """PLAIN with each (start, text) written over it."""
    whole = PLAIN
    for start, text in parts:
        whole = whole[:start] + text + whole[start + len(text) :]
    return whole


UNIT, ARM, LAST = dna(BIN_SIZE, "unit"), dna(30, "arm"), BINS - 1
LTRS = planted((0, UNIT), (LAST * BIN_SIZE, mutated(UNIT, 0.03, 0)))
CASES = {
    "simple repeat": (planted((3 * BIN_SIZE, ("CAG" * BIN_SIZE)[:BIN_SIZE])), [3]),
    "tandem repeat": (planted((4 * BIN_SIZE, (UNIT[:37] * BIN_SIZE)[: 3 * BIN_SIZE])), [4, 5, 6]),
    "direct repeat": (planted((2 * BIN_SIZE, UNIT), (9 * BIN_SIZE, UNIT)), [2, 9]),
    "inverted repeat": (planted((2 * BIN_SIZE, UNIT), (9 * BIN_SIZE, reverse_complement(UNIT))), [2, 9]),
    "hairpin": (planted((5 * BIN_SIZE + 20, UNIT[:45] + "GAAA" + reverse_complement(UNIT[:45]))), [5]),
    "long terminal repeat": (LTRS, [0, LAST]),
    "terminal inverted repeat": (planted((3, ARM), (len(PLAIN) - 37, reverse_complement(ARM))), [0, LAST]),
    "poly-A tail": (planted((len(PLAIN) - 25, "A" * 20)), [LAST]),
}


@pytest.mark.parametrize("name", CASES)
def test_a_planted_feature_shows_in_its_own_bins_on_either_strand(tracks, name):
    text, bins = CASES[name]
    assert np.flatnonzero(tracks(text)[name] > 0.5).tolist() == bins
    assert np.flatnonzero(tracks(reverse_complement(text))[name][::-1] > 0.5).tolist() == bins
    assert tracks(PLAIN)[name].max() < 0.35


def test_a_repeat_within_one_half_is_no_long_terminal_repeat(tracks):
    assert not tracks(CASES["direct repeat"][0])["long terminal repeat"].any()


def test_a_reading_frame_and_the_gc_fraction_are_measured(tracks):
    text = planted((4 * BIN_SIZE + 30, STOPS + homologue(protein(BIN_SIZE * 2, 0), 0) + STOPS))
    found, fraction = tracks(text), pytest.approx(6 / BINS, abs=0.02)
    assert found["fraction of the record in the open reading frame"][4:11].tolist() == [fraction] * 7
    bins = [text[at : at + BIN_SIZE] for at in range(0, len(text), BIN_SIZE)]
    gc = [(bases.count("G") + bases.count("C")) / BIN_SIZE for bases in bins]
    assert found["GC fraction"] == pytest.approx(gc, abs=0.03)


@pytest.mark.parametrize("length", [0, 1, 2, 3, 15, 59, BIN_SIZE, BIN_SIZE + 1])
def test_a_short_record_has_its_bins_and_no_repeats(tracks, length):
    found = tracks(PLAIN[:length])
    assert np.array([found[name] for name in REPEATS]).tolist() == [[0] * (1 + (length > BIN_SIZE))] * len(REPEATS)
