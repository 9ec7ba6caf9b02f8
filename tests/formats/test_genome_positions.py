"""Every command counts a genome's positions as samtools does, in whatever form the genome comes."""

import shutil
import struct
from pathlib import Path

import pandas as pd
import pytest
from samples import dna, planted_genome, write_bed, write_fasta

import pvgenome

((_, TEXT),), ROWS = planted_genome({"chr1": 12}, 3)
PLAIN = TEXT[:50] + "N" * 90 + TEXT[140:]


def write_two_bit(path, contigs):
    """By UCSC's description of the format. Each contig has one run of N, and its first ten bases are masked."""
    index, bodies, offset = b"", b"", 16 + sum(len(name) + 5 for name in contigs)
    for name, text in contigs.items():
        index += bytes([len(name)]) + name.encode() + struct.pack("<I", offset + len(bodies))
        bodies += struct.pack("<8I", len(text), 1, text.index("N"), text.count("N"), 1, 0, 10, 0)
        digits = text.translate(str.maketrans("TCAGN", "01230")) + "000"
        bodies += bytes(int(digits[at : at + 4], 4) for at in range(0, len(text), 4))
    Path(path).write_bytes(struct.pack("<4I", 0x1A412743, 0, len(contigs), 0) + index + bodies)
    return path


@pytest.fixture(params=["gaps", "2bit"])
def genomes(request):
    write_fasta("plain.fa", [("chr1", PLAIN), ("short", "ACGTACGTACNT")])
    if request.param == "2bit":
        return "plain.fa", write_two_bit("genome.2bit", {"chr1": PLAIN, "short": "ACGTACGTACNT"})
    return "plain.fa", write_fasta("gaps.fa", [("chr1", PLAIN.replace("NNN", "-.~")), ("short", "ACGTACGTAC-T")])


def test_regions_and_variants(cli, genomes):
    lines = "##fileformat=VCFv4.2", "#CHROM POS ID REF ALT QUAL FILTER INFO", f"chr1 900 . {TEXT[899]} AA . . ."
    Path("calls.vcf").write_text("\n".join(lines).replace(" ", "\t"))
    for command in (("predict", "--regions", write_bed("at.bed", ROWS)), ("variants", "calls.vcf", "--genome")):
        expected, found = (cli(*command, genome, "--model", "SINEs") for genome in genomes)
        assert found.rows == expected.rows
        assert {row["note"] for row in found.rows} == {""}


def test_a_built_set_has_the_bases_of_its_sources(genomes):
    folder = pvgenome.build_dataset(genomes[1], write_bed("at.bed", ROWS), "set")
    table = pd.concat(map(pd.read_csv, folder.glob("*.csv")))
    places = table.source.str.extract(r":(\d+)-(\d+)").astype(int).to_numpy()
    assert table.sequence.tolist() == [PLAIN[start - 1 : end] for start, end in places]


def test_scan(scanner, genomes):
    expected = scanner.scan(genomes[0])
    assert [*expected.start, *expected.end] == pytest.approx([row[end] for end in (1, 2) for row in ROWS], abs=30)
    for genome in (genomes[1], {"chr1": PLAIN.replace("N", "-")}):
        pd.testing.assert_frame_equal(scanner.scan(genome), expected, atol=1e-5)


@pytest.mark.slow
def test_annotate_reads_2bit():
    model, contigs = pvgenome.load("TEs"), {"chr1": PLAIN + "CA" * 50, "short": "ACGTACGTACNT"}
    model.annotate(write_fasta("genome.fa", contigs.items()), "a")
    assert len(model.annotate(write_two_bit("genome.2bit", contigs), "b").repeats)
    for name in ("masked.fa", "repeats.gff3"):
        assert Path("a", name).read_text() == Path("b", name).read_text()


def test_a_cut_off_2bit_file_is_refused(cli):
    whole = Path(write_two_bit("genome.2bit", {"chr1": PLAIN})).read_bytes()
    for length in (10, 20, 40, len(whole) - 9):
        Path("genome.2bit").write_bytes(whole[:length])
        assert cli("scan", "genome.2bit", "--model", "SINEs").refused("genome.2bit", "2bit file")


@pytest.mark.parametrize(
    "content", [b"BAM\1" + bytes(range(256)), bytes(999), b"\x89HDF\r\n\x1a\n\0\0\0\0\0\x08", None]
)
def test_any_other_binary_file_is_named_as_one(cli, content):
    write_fasta("genome.fa", [("a", dna(50))])
    Path("file").write_bytes(content or Path(shutil.make_archive("zipped", "zip", base_dir="genome.fa")).read_bytes())
    commands = [("scan", "file"), ("variants", "file", "--genome", "genome.fa")] + [("predict", "file")] * bool(content)
    for command in commands:
        outcome = cli(*command, "--model", "SINEs")
        assert outcome.refused("file is a binary file")
        assert "spreadsheet" not in outcome.err
