"""What ``relabel`` writes, given the model's calls."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from samples import FILES, dna

import pvgenome
from pvgenome.prediction import relabel
from pvgenome.prediction._details import DETAIL_COLUMNS

BASES = dna(60)


def relabelled(header, call, *, translate=False):
    def predict(records):
        about = dict.fromkeys([*DETAIL_COLUMNS, "note"], "")
        yield pd.DataFrame({"id": [record.id for record in records], "label": call, "probability": 0.9, **about})

    Path("library.fa").write_text(f">{header}\n{BASES}\n")
    (piece,) = relabel(Path("library.fa"), predict, translate=translate, drop_genes=False)
    return piece.fasta.splitlines()[0][1:].removesuffix(" pvgenome=0.90"), piece.table.outcome[0]


@pytest.mark.parametrize(
    ("header", "new", "outcome"),
    [
        ("line#2#chr9", "line_2_chr9#DNA/hAT pvgenome=0.90 original_id=line#2#chr9", "labelled"),
        ("a#Unknown::chr1:0-60(+) note", "a::chr1:0-60(+)#DNA/hAT note", "labelled"),
        ("a#Unknown__unknown", "a#DNA/hAT", "labelled"),
        ("a#NA/NA", "a#DNA/hAT", "labelled"),
        ("a\tTransposable Element\tAlga bona", "a#DNA/hAT\tTransposable Element\tAlga bona", "labelled"),
        ("a#TIR/mixture", "a#DNA/hAT", "refined"),
        ("a#DNA/hAT-Charlie", None, "agrees"),
        ("a__ClassII_DNA_hAT_MITE", None, "agrees"),
        ("DTA_Abon_x Alga bona", None, "agrees"),
        ("a\tGypsy\tAlga bona", None, "disagrees"),
    ],
)
def test_each_form_of_header_keeps_its_class_or_gets_one(header, new, outcome):
    assert relabelled(header, "DNA/hAT") == (new or header, outcome)


def test_translation_writes_repeatmaskers_form_and_lists_what_it_does_not_know(caplog):
    assert relabelled("a\tGypsy\tAlga bona", "Unknown", translate=True) == ("a#LTR/Gypsy\tGypsy\tAlga bona", "kept")
    assert not caplog.text
    assert relabelled("a#Novel/x", "Unknown", translate=True) == ("a#Novel/x", "kept")
    assert "'Novel/x'" in caplog.text


@pytest.fixture
def model():
    return pvgenome.load(FILES / "format2/library", device="cpu")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_ends_are_kept(cli, model, end):
    text = f"; title\n>a#LTR/Gypsy note\n{BASES}\n\n>b#DNA\n{BASES[:30]}\n{BASES[30:]}\n>c\nNN\n".replace("\n", end)
    Path("library.fa").write_bytes(text.removesuffix(end).encode())
    assert cli("relabel", "library.fa", "--model", model.path, "-o", "new.fa").status == 0
    assert Path("new.fa").read_bytes().decode() == text.replace(">c", ">c#Unknown")


def test_a_piece_is_given_before_the_rest_of_the_library_is_read(model, monkeypatch):
    monkeypatch.setattr("pvgenome.prediction._predict._CHUNK_RECORDS", 2)
    records = [f">r{n}#LTR\n{dna(60, n)}\n" for n in range(9)]
    Path("library.fa").write_text("".join(records))
    whole = model.relabel("library.fa")
    assert (whole.fasta, whole.table.name.to_dict()) == ("".join(records), {n: f"r{n}" for n in range(9)})

    Path("library.fa").write_text("".join(records) + ">bad\nACGT!\n")
    pieces = model.relabel_chunks("library.fa")
    assert next(pieces).fasta == "".join(records[:2])
    with pytest.raises(pvgenome.InputError, match="'bad'"):
        list(pieces)


@pytest.mark.skipif(not shutil.which("makeblastdb"), reason="needs BLAST")
def test_the_output_is_a_library_that_repeatmaskers_blast_takes(cli, model):
    long = "scaffold_1234_length_56789_rnd-5_family-1234"
    ids = [f"{long}5#Unknown", f"{long}6#Unknown", f"{long}7", "a#LTR", "a#LTR", "A#LTR", "é[1]#DNA", "s#1#c#DNA/hAT"]
    ids += ["#LTR", "b#CLASSII/TIR/HAT/" + "x" * 40, "c#LTR/Gypsy::chr1:0-60(+)", "y" * 46 + "#LTR"]
    Path("library.fa").write_text("My library\n" + "".join(f">{id_} note\n{BASES}\n" for id_ in ids), "utf-8")
    command = "relabel", "library.fa", "--model", model.path, "--threshold", 1, "-o", "new.fa", "--report", "calls.tsv"
    assert cli(*command).status == 0
    subprocess.run(["makeblastdb", "-dbtype", "nucl", "-parse_seqids", "-in", "new.fa"], check=True)
    stored = subprocess.check_output(["blastdbcmd", "-db", "new.fa", "-entry", "all", "-outfmt", "%a %t"], text=True)
    new, descriptions = zip(*(line.split(" ", 1) for line in stored.splitlines()), strict=True)
    assert list(new) == pd.read_csv("calls.tsv", sep="\t").id.tolist()
    assert [id_.split("#")[1] for id_ in new[2:]] == [
        *["Unknown", "LTR", "LTR", "LTR", "DNA", "DNA/hAT", "LTR", "DNA/hAT", "LTR/Gypsy", "LTR"]
    ]
    assert descriptions[0] == f"note original_id={ids[0]}"
    assert [(new[at], descriptions[at]) for at in (3, -1)] == [(ids[3], "note"), (ids[-1], "note")]
