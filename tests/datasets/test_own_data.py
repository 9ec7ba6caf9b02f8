import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import reverse_complement
from samples import (
    INPUTS,
    TINY,
    dna,
    library_records,
    motif_rows,
    mutated,
    planted_genome,
    write_bed,
    write_fasta,
    write_table,
)

import pvgenome
from pvgenome import InputError
from pvgenome.datasets._one_file import LabelledFile
from pvgenome.labels import LabelRules
from pvgenome.training._classifier_task import class_weights


def split_of(path, *, translate=False):
    return LabelledFile.read(Path(path)).split(LabelRules(translate=translate)).assignment.set_index("id")


def test_near_copies_fragments_other_strands_and_parts_of_one_element_share_a_split():
    records = []
    for n in range(60):
        text, label = dna(600, n), f"#LTR/{'Copia' if n % 2 else 'Gypsy'}"
        records += [(f"a{n}{label}", text), (f"b{n}{label}", reverse_complement(mutated(text, 0.1, n)))]
        records += [(f"c{n}_INT{label}", text[400:520].lower()), (f"c{n}_LTR{label}", dna(200, 1000 + n))]
    table = split_of(write_fasta("library.fa", records))
    family = table.index.str.extract(r"(\d+)", expand=False)
    assert (table.groupby(family).split.nunique() == 1).all()
    assert table.group.nunique() == 60
    fractions = pd.crosstab(table.label, table.split, normalize="index")[["train", "valid", "test"]]
    assert fractions.to_numpy() == pytest.approx(np.array([[0.7, 0.15, 0.15]] * 2), abs=0.04)


def test_a_group_column_overrides_similarity():
    rows = [(dna(50), n % 2, f"site {n // 4}") for n in range(40)]
    table = split_of(write_table(Path("rows.csv"), rows, "sequence,label,Group"))
    assert (table.groupby("group").split.nunique() == 1).all()
    assert table.split.nunique() == 3
    with pytest.raises(InputError, match=r"only 1 group.*'group' column"):
        split_of(write_table(Path("rows.csv"), [row[:2] for row in rows]))
    with pytest.raises(InputError, match="'41' has an empty group"):
        split_of(write_table(Path("rows.csv"), [*rows, (dna(50), 1, "")], "sequence,label,group"))


def test_labels_are_tidied_and_rare_ones_folded(caplog):
    assert LabelRules().folded(["A/x"] * 10 + ["A/y/1"] * 6 + ["A/y/2"] * 6 + ["B/z/1", "C"]) == ["A/x"] * 10 + [
        "A/y"
    ] * 12 + [
        "B",
        "C",
    ]
    labels = split_of(INPUTS / "06_label_dialects.fa", translate=True).label
    assert labels.tolist() == ["RC", "DNA", "LTR", "SINE"]
    assert "1 of 5 records are Unknown" in caplog.text
    assert "'RC/Helitron', 'DNA/TcMar'" in caplog.text
    with pytest.raises(InputError, match="no labelled record"):
        split_of(INPUTS / "p_plain.fa")


@pytest.mark.slow
def test_a_tiny_table_trains_and_reports_its_split(cli):
    outcome = cli(
        "train", "--dataset", INPUTS / "12_named_labels.csv", "--epochs", 1, "--set", "locator_steps=0", "--out", "run"
    )
    assert (outcome.status, "promoter" in outcome.out, "Baseline from k-mers" in outcome.out) == (0, True, True)
    assert pd.read_csv("run/split.tsv", sep="\t").split.value_counts().to_dict() == {"train": 4, "valid": 2, "test": 2}


@pytest.mark.slow
def test_a_rare_class_weighs_more_and_is_found():
    assert class_weights(np.array([0] * 6 + [1] * 4), 3, None) == pytest.approx([1, 1, 1])
    weights = class_weights(np.array([0] * 96 + [1] * 6), 2, None)
    assert weights[1] / weights[0] == pytest.approx(4)
    rows = [row for n, row in enumerate(motif_rows(range(1200))) if row[1] == "plain" or n % 12 == 1]
    table = write_table(Path("rows.csv"), [(*row, n) for n, row in enumerate(rows)], "sequence,label,group")
    model = pvgenome.train(table, overrides=TINY, epochs=6, progress=False, report=False)
    assert json.loads(model.path.with_name("metrics.json").read_text())["test"]["classes"]["motif"]["recall"] > 0.85


@pytest.mark.slow
def test_classes_that_weigh_the_same_get_even_odds_where_nothing_tells_them_apart():
    """A motif is found without the weights too. Here, the rare class would then get under 0.2."""
    rows = [(dna(30, n), "common" if n % 10 else "rare", n) for n in range(900)]
    table = write_table(Path("rows.csv"), rows, "sequence,label,group")
    settings = TINY | {"balance": 1, "temperature": 1}
    model = pvgenome.train(table, overrides=settings, epochs=1, progress=False, report=False)
    assert model.predict([dna(30, n) for n in range(1000, 1050)]).p_rare.mean() == pytest.approx(0.5, abs=0.15)


@pytest.mark.slow
def test_a_library_with_a_background_file_learns_to_scan(cli):
    library, background = (
        write_fasta("library.fa", library_records(60)),
        write_fasta("masked.fa", [("a", dna(30_000) + "N" * 99)]),
    )
    arguments = ["train", "--dataset", library, "--epochs", 3, "--set", "locator_steps=2", "--out", "run"]
    assert cli(*arguments).refused("no background", "--background")
    assert cli(*arguments, "--background", background, "--set", "strand=forward").refused("strand=both")
    assert cli(*arguments, "--background", background).status == 0
    model = pvgenome.load("run")
    assert (model.classes.count("background"), model.info["data"]["rows"]["train"]) == (1, 2 * 42)
    assert list(model.scan(background)) == ["contig", "start", "end", "label", "score"]


RECORDS, ROWS = planted_genome({"chr1": 30, "2": 20}, 3)


def built(annotation="repeats.bed", genome="genome.fa", out="set", **options):
    folder = pvgenome.build_dataset(genome, annotation, out, **options)
    tables = {split: pd.read_csv(folder / f"{split}_elements.csv") for split in ("train", "valid", "test")}
    return pd.concat(tables, names=["split"]).reset_index(0).reset_index(drop=True)


@pytest.fixture
def files():
    return write_fasta("genome.fa", RECORDS), write_bed("repeats.bed", ROWS)


def test_a_built_set_has_each_element_and_matched_background_from_outside_them(files):
    table, genome = built(), dict(RECORDS)
    owner = {name: np.full(len(text), "", object) for name, text in RECORDS}
    for contig, start, end, _ in ROWS:
        owner[contig][start:end] = "annotated"
    elements = []
    for split, text, label, source in table.to_numpy():
        contig, start, end = source.replace("-", ":").split(":")
        place = slice(int(start) - 1, int(end))
        assert text == genome[contig][place]
        if label == "background":
            assert set(owner[contig][place]) <= {"", split}
            owner[contig][place] = split
        else:
            elements.append((contig, place.start, place.stop, label))
    assert sorted(elements) == sorted(ROWS)
    table = table.assign(length=table.sequence.str.len(), gc=table.sequence.str.count("[GC]"))
    plain, rest = (part for _, part in table.groupby(table.label != "background"))
    assert sorted(plain.length) == sorted(rest.length)
    assert plain.gc.mean() == pytest.approx(rest.gc.mean(), rel=0.02)
    for stretch in gzip.decompress(Path("set/background.fa.gz").read_bytes()).decode().split(">")[1:]:
        contig, start, end = stretch.split()[0].replace("-", ":").split(":")
        assert set(owner[contig][int(start) - 1 : int(end)]) <= {"", "train"}


def test_the_three_formats_and_any_saved_form_of_the_genome_give_one_set(files):
    want = built()
    gff = [
        f"{c}\tEDTA\trepeat_region\t{s + 1}\t{e}\t.\t+\t.\tID=r;Classification={k.replace('/', '%2F')}"
        for c, s, e, k in ROWS
    ]
    extra = ["2\tx\tchromosome\t1\t999\t.\t.\t.\tID=2", gff[0].replace("ID=r", "Parent=r"), "##FASTA", ">2", "ACGT"]
    Path("repeats.gff3").write_text("\n".join(["##gff-version 3", *gff, *extra]))
    out = [f" 231 18.9 7.9 2.3  {c} {s + 1} {e} (19) + name {k} 94 401 (1) 1 *" for c, s, e, k in ROWS]
    Path("repeats.out").write_text("\n".join(["   SW   perc perc", "score   div. del.", "", *out]))
    Path("saved.csv").write_text(
        "\r\n".join(["My repeats", "chrom;start;end;name", *(";".join(map(str, r)) for r in ROWS)]), "utf-8-sig"
    )

    Path("locked").mkdir()
    ragged = "".join(f">{name} note\r\n{text[:7].lower()} \r\n\r\n{text[7:]}\r\n" for name, text in RECORDS)
    Path("locked/genome.fa").write_bytes(gzip.compress(ragged.encode("utf-8-sig")))
    Path("locked/genome.fa.fai").write_text("chr1\t10\t0\t10\t11\n")
    Path("locked").chmod(0o555)
    for number, annotation in enumerate(["repeats.gff3", "repeats.out", "saved.csv"]):
        pd.testing.assert_frame_equal(built(annotation, "locked/genome.fa", f"set{number}"), want)
    assert len(list(Path("locked").iterdir())) == 2


def test_names_are_classes_unless_they_are_ids_or_overridden(files):
    assert set(built(translate=True).label) == {"background", "SINE/tRNA", "DNA/TcMar"}
    assert set(built(out="one", label="=mine").label) == {"background", "'=mine"}
    write_bed("ids.bed", [(*row[:3], f"copy{n}") for n, row in enumerate(ROWS)])
    assert set(built("ids.bed", out="ids").label) == {"background", "element"}


def test_an_element_is_read_on_its_strand_with_its_blocks_joined_and_no_background_lies_between_them(files):
    genome, rows, want = dict(RECORDS), [], set()
    for n, (contig, start, end, label) in enumerate(ROWS):
        strand, text = "+-."[n % 3], genome[contig][start:end]
        blocks = (2, "30,40,", f"0,{end - start - 40},") if n % 2 else (1, end - start, 0)
        rows.append((contig, start, end, label, 0, strand, start, end, 0, *blocks))
        text = text[:30] + text[-40:] if n % 2 else text
        want.add((reverse_complement(text) if strand == "-" else text, label, f"{contig}:{start + 1}-{end}"))
    table = built(write_bed("blocks.bed", rows))
    assert set(table[table.label != "background"].drop(columns="split").itertuples(index=False, name=None)) == want
    for source in table.source[table.label == "background"]:
        contig, first, last = source.replace("-", ":").split(":")
        assert not any(contig == c and start < int(last) and int(first) <= end for c, start, end, _ in ROWS)


def test_the_classes_and_their_field_are_printed_and_an_option_names_another(cli, files):
    kinds = ["LTR/Gypsy"] * 30 + ["DNA/hAT"] * 15 + ["Unknown"] * 3 + ["Simple_repeat"] * 2
    write_bed("a.bed", [(*row[:3], "ab"[n % 2], 0, "+", kinds[n]) for n, row in enumerate(ROWS)])
    command = ["data", "build", "--genome", "genome.fa", "--annotation", "a.bed", "--out"]
    printed = cli(*command, "found").err
    assert "Classes, from column 7: LTR/Gypsy (30), DNA/hAT (15). --class-from" in printed
    assert "5 of 50 intervals are only kept out of the background: 3 without a class, 2 simple repeats." in printed
    assert "Classes, from column 4: a (24), b (24)." in cli(*command, "named", "--class-from", 4).err
    assert cli(*command, "none", "--class-from", "family").refused("no class in 'family'", "from 1 to 7")
    assert cli(*command, "none", "--class-from", 4, "--label", "x").refused("Give one of them")
    assert cli(*command, "none", "--coordinates", "2").refused("0-based", "1-based")
    assert built("a.bed", out="one", label="TE").label.value_counts().to_dict() == {"TE": 48, "background": 48}


@pytest.mark.parametrize("blank", ["", "Unspecified"])
def test_the_hits_of_a_library_without_classes_are_one_class_without_the_simple_repeats(files, blank):
    names = ["(AT)n Simple_repeat"] * 5 + [f"fam{n % 3} {blank}" for n in range(45)]
    lines = [f"9 1.0 0.0 0.0 {c} {s + 1} {e} (9) + {names[n]} 1 99 (0) {n}\n" for n, (c, s, e, _) in enumerate(ROWS)]
    Path("repeats.out").write_text("".join(lines))
    assert built("repeats.out").label.value_counts().to_dict() == {"element": 45, "background": 45}


def test_contigs_that_do_not_match_are_named(cli, files):
    def build(rows, out="set"):
        return cli("data", "build", "--genome", "genome.fa", "--annotation", write_bed("a.bed", rows), "--out", out)

    assert build([("Chr1", 0, 99)]).refused("no contig named 'Chr1'", "'chr1', '2'")
    assert build([*ROWS, ("2", 0, 10**6)]).refused("line 51", "past the end")
    assert build([*ROWS, ("2", "1e-3", 2000)]).refused("line 51", "not an interval")
    assert build([("2", "x", 2000), *ROWS]).refused("line 1", "not an interval")
    assert build([("2", 9, 5)]).refused("line 1", "after the end")
    assert build(ROWS[:2]).refused("under three")
    assert sorted(path.name for path in Path().iterdir()) == ["a.bed", "genome.fa", "repeats.bed"]
    assert "no contig named 'chrM'" in build([*ROWS, ("chrM", 0, 99, "SINE")]).err
    assert build(ROWS).refused("already exists")
