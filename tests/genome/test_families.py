"""``annotate`` builds the families that were planted in random DNA, and its files say of each copy what is true."""

import math
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio import AlignIO, SeqIO
from Bio.Align import PairwiseAligner
from Bio.Seq import reverse_complement
from samples import ALU, dna, write_fasta

import pvgenome
from pvgenome.formats import read_annotation
from pvgenome.genome import _assembly
from pvgenome.genome._results import FAMILY_OUTPUTS, OUTPUTS
from pvgenome.stored import AnnotationFolder

pytestmark = pytest.mark.slow

REAL = {
    r.id.split("#")[0]: str(r.seq) for r in SeqIO.parse(Path(__file__).parents[2] / "examples/families.fa", "fasta")
}
TIR = "CAGGGTTCGATACCGTAAGC"
MITE, NOVEL = TIR + dna(400, "mite") + reverse_complement(TIR), dna(2500, "novel")
LTR, INSIDE = "TG" + dna(396, "ltr") + "CA", REAL["ATCOPIA78"][600:4300]


def substituted(text, transitions, transversions, seed):
    """With exactly so many of each, and none near an end."""
    bases, places = list(text), random.Random(seed).sample(range(8, len(text) - 8), transitions + transversions)
    for rank, place in enumerate(places):
        bases[place] = "GTAC"["ACGT".index(bases[place])] if rank < transitions else reverse_complement(bases[place])
    return "".join(bases)


# Each is a name, its bases, and the length of its target-site duplication.
COPIES = [("mite", substituted(MITE, 14, 8, seed), 8) for seed in range(16)]
COPIES += [("novel", substituted(NOVEL, 100, 50, seed), 0) for seed in range(14)]
COPIES += [("ltr", LTR + substituted(INSIDE, 20, 10, n) + substituted(LTR, 4 * n, 0, n), 5) for n in (0, 2)]
COPIES += [("nested", NOVEL[:1000] + MITE + NOVEL[1000:], 0)]


def planted():
    contigs, rows = {"one": "", "two#é": "", "three": ""}, []
    for number, (name, text, duplication) in enumerate(random.Random(0).sample(COPIES, len(COPIES))):
        contig, site, strand = list(contigs)[number % 3], dna(duplication, f"site{number}"), "+-"[number % 2]
        contigs[contig] += dna(9000, f"spacer{number}") + site
        rows.append((name, contig, len(contigs[contig]), len(contigs[contig]) + len(text), strand, site))
        contigs[contig] += (text if strand == "+" else reverse_complement(text)) + site
    truth = pd.DataFrame(rows, columns=["name", "contig", "start", "end", "strand", "site"])
    return {name: text + dna(3000, name) for name, text in contigs.items()}, truth


CONTIGS, TRUTH = planted()


@pytest.fixture(scope="module", autouse=True)
def small_parts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_assembly, "_PART_SIZE", 2**15)
        yield


@pytest.fixture(scope="module")
def model():
    return pvgenome.load("TEs", device="cpu")


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    return write_fasta(tmp_path_factory.mktemp("families") / "genome.fa", CONTIGS.items())


@pytest.fixture(scope="module")
def result(model, genome):
    return model.annotate(genome, genome.parent / "out", mutation_rate=1e-8)


def consensuses(result):
    return {record.id.split("#")[0]: str(record.seq) for record in SeqIO.parse(result.folder / "families.fa", "fasta")}


def differences(first, second):
    """The edit distance, on the better strand."""
    aligner = PairwiseAligner(match_score=0, mismatch_score=-1, gap_score=-1)
    return -max(aligner.score(first, second), aligner.score(first, reverse_complement(second)))


def family_of(result, text):
    return min(consensuses(result).items(), key=lambda item: differences(item[1], text))[0]


def out_file(result):
    columns = "score div del ins contig begin end left strand family label first second third id"
    return pd.read_csv(
        result.folder / "repeats.out", sep=r"\s+", skiprows=3, names=columns.split(), dtype=str, na_filter=False
    )


def rows_of(repeats, copy):
    return repeats[(repeats.contig == copy.contig) & (repeats.start < copy.end - 20) & (repeats.end > copy.start + 20)]


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in OUTPUTS + FAMILY_OUTPUTS}


def test_each_family_is_built_once_from_end_to_end(result):
    built = consensuses(result)
    assert list(built) == result.families.family.tolist() == ["family-1", "family-2", "family-3"]
    assert [differences(built[family_of(result, text)], text) <= 2 for text in (MITE, NOVEL)] == [True, True]
    assert (
        built[family_of(result, INSIDE)] == LTR + substituted(INSIDE, 20, 10, 0) + LTR
    )  # youngest, on its sense strand


def test_the_table_describes_them(result):
    table = result.families.set_index("family")
    mite, novel, ltr = (table.loc[family_of(result, text)] for text in (MITE, NOVEL, INSIDE))
    assert (mite["class"], mite.evidence, mite.target_site_duplication) == ("DNA", "structure", "N" * 8)
    assert mite.terminal_repeats.startswith("TIR:2")
    assert (mite.copies, mite.full_length_copies, novel.copies, novel.full_length_copies) == (17, 17, 15, 15)
    assert (novel["class"], novel.terminal_repeats, novel.target_site_duplication) == ("Unknown", "", "")
    kimura = -math.log(1 - 2 * 0.04 - 0.02) / 2 - math.log(1 - 2 * 0.02) / 4
    assert novel.divergence == pytest.approx(100 * kimura * 14 / 15, abs=0.1)
    assert (ltr["class"], ltr.terminal_repeats, "RT:" in ltr.domains) == ("LTR/Copia", "LTR:400", True)
    landscape = result.landscape.query("order == 'Unknown'").set_index("divergence").bases
    assert landscape.to_dict() == pytest.approx({0: 2500, int(100 * kimura): 14 * 2500}, rel=0.01)


def test_every_copy_is_one_row_with_its_ends_and_divergence(result):
    for copy in TRUTH.query("name != 'nested'").itertuples():
        (row,) = rows_of(result.repeats, copy).itertuples()
        assert (row.start, row.end) == pytest.approx((copy.start, copy.end), abs=4)
    assert sorted(out_file(result).query("family == 'family-1'")["div"]) == ["0.0"] * 2 + ["6.0"] * 14


def test_the_fragments_of_an_interrupted_copy_share_an_id(result):
    (copy,) = TRUTH.query("name == 'nested'").itertuples()
    rows = rows_of(result.repeats, copy).index
    ids = [line.split("\t")[8].split(";")[0] for line in (result.folder / "repeats.gff3").read_text().splitlines()[1:]]
    assert len(rows) == 3
    assert ids[rows[0]] == ids[rows[2]] != ids[rows[1]]
    assert len(set(ids)) == len(ids) - 1
    assert out_file(result).id.tolist() == [id_.removeprefix("ID=pv") for id_ in ids]


def test_the_positions_in_the_out_file_are_those_of_the_consensus(result):
    built, rows = consensuses(result), out_file(result).query("label != 'Simple_repeat'")
    assert set(rows.strand) == {"+", "C"}
    for row in rows.itertuples():
        text = CONTIGS[row.contig][int(row.begin) - 1 : int(row.end)]
        begin, end, left = (
            (row.first, row.second, row.third) if row.strand == "+" else (row.third, row.second, row.first)
        )
        text = text if row.strand == "+" else reverse_complement(text)
        pairs = list(zip(text, built[row.family][int(begin) - 1 : int(end)], strict=True))
        assert 100 * np.mean([a != b for a, b in pairs]) == pytest.approx(float(row.div), abs=0.051)
        assert (left, row.left) == (
            f"({len(built[row.family]) - int(end)})",
            f"({len(CONTIGS[row.contig]) - int(row.end)})",
        )


def test_the_formats_hold_the_same_intervals(result):
    def intervals(name):
        return [(own.contig, own.start, own.end, own.label) for own in read_annotation(result.folder / name).intervals]

    assert intervals("repeats.out") == intervals("repeats.gff3")
    assert [own[:3] for own in intervals("repeats.gtf")] == [
        o[:3] for o in intervals("repeats.out") if "Simple" not in o[3]
    ]
    rows = [line.split("\t") for line in (result.folder / "repeats.gtf").read_text().splitlines()]
    notes = [dict(pair.strip().replace('"', "").split(" ") for pair in row[8].split(";")[:-1]) for row in rows]
    assert {(own["family_id"], own["class_id"]) for own in notes} == {("Copia", "LTR"), ("DNA",) * 2, ("Unknown",) * 2}
    assert len({own["transcript_id"] for own in notes}) == len(COPIES) + 1


def test_the_seed_alignments_hold_the_genomes_own_bases(result):
    alignments = list(AlignIO.parse(result.folder / "families.stk", "stockholm"))
    assert [own.column_annotations["reference_annotation"].replace(".", "") for own in alignments] == list(
        consensuses(result).values()
    )
    assert len(alignments[0]) >= 15
    for record in (record for own in alignments for record in own):
        contig, place = record.id.rsplit(":", 1)
        start, end = map(int, place[:-2].split("-"))
        text = CONTIGS[contig][start - 1 : end]
        assert str(record.seq).replace("-", "") == (text if place[-1] == "+" else reverse_complement(text))


@pytest.mark.skipif(not all(map(shutil.which, ["gt", "makeblastdb"])), reason="needs gt and BLAST")
def test_other_tools_accept_the_files(result):
    folder = Path(shutil.copytree(result.folder, "out"))
    for command in [
        "gt gff3validator -typecheck so repeats.gff3",
        "makeblastdb -dbtype nucl -parse_seqids -in families.fa",
    ]:
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("library", [False, True])
def test_an_intact_ltr_element_is_one_row_and_has_its_age(model, genome, result, library):
    if library:
        records = [("onsen_LTR#LTR/Copia", LTR), ("onsen_INT#LTR/Copia", INSIDE)]
        result = model.annotate(genome, "out", library=write_fasta("library.fa", records), mutation_rate=1e-8)
        assert result.families.source.tolist() == ["library"] * 2 + ["built"] * 2
        assert (
            out_file(result).query("label == 'LTR/Copia'").groupby("id").family.agg(" ".join).tolist()
            == ["onsen_LTR onsen_INT onsen_LTR"] * 2
        )
    found = result.ltr_elements.sort_values(["contig", "start"])
    truth = TRUTH.query("name == 'ltr'").sort_values(["contig", "start"])
    columns = ["start", "left_ltr_end", "right_ltr_start", "end", "strand", "target_site_duplication"]
    assert found[columns].to_numpy().tolist() == [
        [t.start + 1, t.start + 400, t.end - 399, t.end, t.strand, t.site] for t in truth.itertuples()
    ]
    assert sorted(found.identity) == [98, 100]
    assert sorted(found.age) == pytest.approx([0, -math.log(1 - 2 * 0.02) / 2 / 2e-8], abs=1)
    assert [rows_of(result.repeats, t)[["start", "end"]].to_numpy().tolist() for t in truth.itertuples()] == [
        [[t.start, t.end]] for t in truth.itertuples()
    ]


def test_two_ltrs_without_a_duplication_are_no_intact_element(model):
    text = "".join(dna(3000, n) + "AAAAAA" + LTR + INSIDE + LTR + "CCCCCC" for n in range(6))
    assert model.annotate(write_fasta("genome.fa", [("a", text + dna(3000))]), "out").ltr_elements.empty


def test_library_only_builds_nothing_and_reports_nothing_else(cli, genome):
    library = write_fasta("library.fa", [("family-1#DNA/hAT", MITE), ("absent#LINE", dna(900, "absent"))])
    cli("annotate", genome, "-o", "only", "--library", library, "--library-only")
    only = pvgenome.Annotation(Path("only"))
    assert only.families[["family", "copies"]].to_numpy().tolist() == [["family-1", 17], ["absent", 0]]
    assert set(only.repeats.label) - {"Simple_repeat"} == {"DNA/hAT"}
    cli("annotate", genome, "-o", "both", "--library", library)
    assert list(consensuses(pvgenome.Annotation(Path("both")))) == ["family-1", "absent", "family-2", "family-3"]


def test_options_that_contradict_each_other_are_refused(cli, genome):
    assert cli("annotate", genome, "-o", "out", "--fast", "--library", genome).refused("--library-only")
    assert cli("annotate", genome, "-o", "out", "--library-only").refused("Add --library")
    assert cli("annotate", genome, "-o", "out", "--mutation-rate", 0).refused("mutation rate")
    assert not Path("out").exists()


def test_two_rounds_of_shards_give_exactly_the_single_result(cli, result, genome):
    run = "annotate", genome, "-o", "out", "--mutation-rate", 1e-8
    for shard in (2, 1, 1, 2, 1):
        assert cli(*run, "--shard", f"{shard}/2", "--threads", shard).status == 0
    assert len(list(Path("out/.work").glob("aligning*"))) == len(list(Path("out/.work").glob("finding-repeats*"))) > 5
    assert not Path("out/masked.fa").exists()
    cli(*run, "--resume")
    assert contents("out") == contents(result.folder)


def test_the_other_strand_gives_the_mirrored_result(model, result):
    genome = write_fasta("genome.fa", [(name, reverse_complement(text)) for name, text in CONTIGS.items()])
    mirrored = model.annotate(genome, "out")
    assert consensuses(mirrored) == consensuses(result)
    rows, lengths = mirrored.repeats, mirrored.repeats.contig.map({name: len(text) for name, text in CONTIGS.items()})
    rows = rows.assign(
        start=lengths - rows.end, end=lengths - rows.start, strand=rows.strand.replace({"+": "-", "-": "+"})
    )
    assert sorted(rows.to_numpy().tolist()) == sorted(result.repeats.to_numpy().tolist())


def test_a_fast_run_leaves_no_families_of_the_run_before_unless_they_were_edited(cli, result, genome):
    shutil.copytree(result.folder, "out")
    Path("out/families.fa").write_text("curated")
    assert cli("annotate", genome, "-o", "out", "--fast", "--resume").refused("another choice of --fast")
    cli("annotate", genome, "-o", "out", "--fast", "--force")
    assert {path.name for path in Path("out").glob("[!.]*")} == {*OUTPUTS, "families.fa"}


def test_copies_that_lie_side_by_side_make_no_chimera(model):
    rng = random.Random(0)
    copies = [
        substituted(ALU, 12, 6, n) + dna(0 if rng.random() < 0.15 else rng.randrange(300, 900), n) for n in range(600)
    ]
    result = model.annotate(write_fasta("genome.fa", [("a", dna(3000) + "".join(copies))]), "out")
    ((name, text),) = consensuses(result).items()
    assert differences(text, ALU) <= 10
    assert result.families.set_index("family").loc[name, ["class", "terminal_repeats"]].tolist() == ["SINE/Alu", ""]


def test_a_genome_without_repeats_has_no_families(model):
    result = model.annotate(write_fasta("genome.fa", [("a", dna(50_000, 5))]), "out")
    assert [len(table) for table in (result.families, result.landscape, result.ltr_elements)] == [0, 0, 0]
    assert [(result.folder / name).read_text() for name in ("families.fa", "families.stk", "repeats.gtf")] == [""] * 3


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux")
def test_no_file_of_the_work_is_open_when_it_is_removed(model, genome, monkeypatch):
    maps = []
    monkeypatch.setattr(AnnotationFolder, "discard_work", lambda _: maps.append(Path("/proc/self/maps").read_text()))
    model.annotate(genome, "mapped")
    assert ["mapped/.work" in text for text in maps] == [False]


def test_odd_records_of_a_library_do_no_harm(model, genome):
    records = [
        ("mite", MITE),
        ("mite", MITE.lower()),
        ("short#LINE", "ACG"),
        ("gap#LTR", "N" * 99),
        ('a"b:c;#Satellite', NOVEL),
    ]
    result = model.annotate(genome, "out", library=write_fasta("library.fa", records), library_only=True)
    assert result.families.copies.tolist() == [17, 0, 0, 0, 15]
    assert len(consensuses(result)) == 5


def test_a_known_element_with_one_copy_is_a_family_of_no_age(model):
    piece = REAL["ATCOPIA78"][1200:3400]
    genome = write_fasta("lone.fa", [("chr", dna(20_000, "before") + piece + dna(20_000, "after"))])
    result = model.annotate(genome, "lone")
    (family,) = result.families.to_dict("records")
    assert (family["class"], family["source"], family["copies"]) == ("LTR/Copia", "one copy", 1)
    assert differences(consensuses(result)[family["family"]], piece) < 200
    assert math.isnan(family["divergence"])
    assert result.landscape.empty
