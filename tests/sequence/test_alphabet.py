import pytest
from Bio.Seq import reverse_complement
from samples import dna

from pvgenome.sequence import encode, kmers


@pytest.mark.parametrize("size", [1, 2, 6, 14, 16, 17, 31])
def test_kmers_are_the_runs_of_known_bases_read_in_base_4(size):
    def number(kmer):
        return int(kmer.translate(str.maketrans("ACGT", "0123")), 4)

    text = dna(70) + "N" + dna(40, 1)
    runs = [run for at in range(len(text) - size + 1) if "N" not in (run := text[at : at + size])]
    assert kmers(encode(text), size, both_strands=False).tolist() == list(map(number, runs))
    smaller = [number(min(run, reverse_complement(run))) for run in runs]
    assert kmers(encode(text), size, both_strands=True).tolist() == smaller
