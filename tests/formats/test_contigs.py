from pathlib import Path

import pytest
from samples import INPUTS, dna

from pvgenome import InputError
from pvgenome.formats import _contigs
from pvgenome.formats._genome import open_genome
from pvgenome.formats._reader import read_records


def plain(records):
    return [(record.id, record.codes.tobytes()) for record in records]


@pytest.mark.parametrize("block", [1, 7, 2**20])
@pytest.mark.parametrize(
    "name", ["p_bom_crlf.fa", "p_gzip.fa.gz", "p_ragged_blank.fa", "p_preamble.fa", "04_iupac.fa", "p_empty_record.fa"]
)
def test_a_genome_reads_as_any_fasta_whatever_the_blocks(monkeypatch, name, block):
    monkeypatch.setattr(_contigs, "_BLOCK", block)
    assert plain(_contigs.read_contigs(INPUTS / name)) == plain(read_records(INPUTS / name))


def test_lines_longer_than_a_block_comments_and_joined_files(monkeypatch):
    monkeypatch.setattr(_contigs, "_BLOCK", 1000)
    Path("genome.fa").write_text(f">a x\n{dna(250_000)}\n; ACGT\n#x\nAC\n\ufeff> b\n{dna(30)}", encoding="utf-8")
    assert plain(_contigs.read_contigs(Path("genome.fa"))) == plain(read_records(Path("genome.fa")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (f"{dna(40)}\n>a\nACGT", "no header above"),
        (f"@read\n{dna(40)}\n+\n", "as FASTA"),
        (">a\nACGT>b\nACGT", "'a' has a stray '>'"),
        (">a\nACGT\nAC!T", "'!' at position 7"),
        (">a\nAC\n>a x\nGT", "duplicate contig name, 'a'"),
        (">\nACGT", "record 1 has no name"),
    ],
)
def test_a_faulty_genome_is_refused(text, message):
    Path("genome.fa").write_text(text)
    with pytest.raises(InputError, match=message):
        list(_contigs.read_contigs(Path("genome.fa")))


def test_intervals_at_a_contigs_ends_are_whole():
    with open_genome(INPUTS / "genome.fa") as genome:
        assert (genome.fetch("chrA", 0, 10), genome.fetch("chrA", 70, 80)) == ("ACGTTGCAAC", "GGATCCTTAG")
