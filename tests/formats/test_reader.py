"""However records are wrapped or saved, they are read alike."""

import bz2
import csv
import gzip
import io
import lzma
import textwrap
from pathlib import Path

import pytest
import torch
from Bio import bgzf
from Bio.Seq import reverse_complement as biopython_reverse_complement
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import INPUTS, dna, write_table

from pvgenome.formats._reader import read_records
from pvgenome.model._rows import one_hot
from pvgenome.sequence._alphabet import encode, padded, reverse_complement

reusing_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)

words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)
bases = st.builds(dna, st.integers(1, 90), st.integers(0, 99))
titles = st.sampled_from(["", "Exported library", "Table 1: sequence, label; and more", "# made on 1/2/2026"])


def bgzip(content):
    with bgzf.BgzfWriter("blocks") as file:
        file.write(content)
    return Path("blocks").read_bytes()


@st.composite
def savings(draw):
    """A function that saves text in some way, under a name that says nothing, and gives the path."""
    ending, mark = draw(st.sampled_from(["\n", "\r\n", "\r"])), draw(st.sampled_from(["", "\ufeff"]))
    pack = draw(st.sampled_from([bytes, gzip.compress, bgzip, bz2.compress, lzma.compress]))
    path, last = (
        Path(draw(st.sampled_from(["a", "a.fa", "a.csv", "a.TXT", "a.fa.gz"]))),
        draw(st.sampled_from(["", "\n", "\n\n"])),
    )

    def save(text):
        path.write_bytes(pack((mark + text.rstrip("\n") + last).replace("\n", ending).encode()))
        return path

    return save


def read(path, **options):
    return [(r.id, "".join("ACGTN"[code] for code in r.codes), r.label) for r in read_records(Path(path), **options)]


@pytest.mark.slow
@reusing_one_folder
@given(st.lists(st.tuples(words, bases | st.just("")), min_size=1, max_size=5), titles, savings(), st.data())
def test_any_saving_of_fasta_gives_the_same_records(records, title, save, data):
    lines = [title]
    for id_, text in records:
        spelling = data.draw(st.sampled_from([text, text.lower(), text.replace("T", "U"), "-".join(text) + ".."]))
        lines += [f">{id_}" + data.draw(st.sampled_from(["", " a note, with > signs", "\tx"]))]
        lines += textwrap.wrap(spelling, data.draw(st.integers(1, 100)))
        lines += data.draw(st.sampled_from([[], [""], ["  "], ["; a comment"]]))
    assert read(save("\n".join(lines))) == [(id_, text, "") for id_, text in records]


@reusing_one_folder
@given(st.lists(st.tuples(words, bases, words), min_size=1, max_size=5), titles, savings(), st.data())
def test_any_saving_of_a_table_gives_the_same_records(records, title, save, data):
    separator, order = data.draw(st.sampled_from(",;\t")), data.draw(st.permutations(range(4)))
    spell = data.draw(st.sampled_from([str.lower, str.upper, str.title, " {} ".format]))
    trailing_in_header, trailing_in_rows = (data.draw(st.sampled_from([[], [""], ["", ""]])) for _ in range(2))
    buffer = io.StringIO()
    quoting = data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer = csv.writer(buffer, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerow([title])
    writer.writerow([spell(("id", "sequence", "label", "notes; more, still")[i]) for i in order] + trailing_in_header)
    for record in records:
        writer.writerows(data.draw(st.sampled_from([[], [[]], [["", "", "", ""]]])))
        writer.writerow([(*record, 'a "note",\nin two lines')[i] for i in order] + trailing_in_rows)
    assert read(save(buffer.getvalue()), labelled=True, positional=data.draw(st.booleans())) == records


@pytest.mark.parametrize("name", ["p_bom_crlf.fa", "p_gzip.fa.gz", "p_ragged_blank.fa", "p_preamble.fa"])
def test_samples_equal_the_plain_file(name):
    lines = (INPUTS / "p_plain.fa").read_text().split()
    assert read(INPUTS / name) == [("a", lines[1], ""), ("b", lines[3], "")]


def test_joined_files_keep_every_record():
    Path("a").write_bytes((INPUTS / "p_bom_crlf.fa").read_bytes() * 2)
    assert read("a") == read(INPUTS / "p_plain.fa") * 2
    Path("b").write_bytes(f"\ufeffid,sequence\nx,{dna(30)}\n".encode() * 2)
    assert read("b") == [("x", dna(30), "")] * 2


def test_ids_and_labels_stay_text():
    rows = read(INPUTS / "p_ids_semicolon.csv", labelled=True)
    assert [(id_, label) for id_, _, label in rows] == [("NA", "None"), ("001", "SINE")]
    assert [id_ for id_, *_ in read(INPUTS / "01_hash_ids.fa")] == ["fam3-2#Unknown", "fam4#LTR/Copia", "fam5"]


def test_a_lone_column_of_long_sequences_is_numbered():
    rows = [dna(200_000), dna(30)]
    assert read(write_table(Path("a"), zip(rows), "sequence")) == [("1", rows[0], ""), ("2", rows[1], "")]


def test_the_word_sequence_above_fasta_is_a_title_and_an_id_in_a_table_may_start_like_fasta():
    Path("a").write_text(f"Sequence\n>x\n{dna(30)}\n")
    assert read("a") == [("x", dna(30), "")]
    assert read(write_table(Path("b"), [(">x", "ACGT")], "name,seq")) == [(">x", "ACGT", "")]


@pytest.mark.parametrize("header", ["x,y,z", "0,1,2", "data,target,more", "seq,y,chromosome", "My title\ntext,y,z"])
def test_teb_columns_are_found_by_position(header):
    path = write_table(Path("a"), [("ACGT", 7, "chr1"), (dna(30), 0, "chr2")], header)
    assert read(path, labelled=True, positional=True) == [("1", "ACGT", "7"), ("2", dna(30), "0")]


def test_a_column_named_label_is_believed_over_the_position():
    path = write_table(Path("a"), [(dna(30), 30, "SINE")], "sequence,length,label")
    assert read(path, labelled=True, positional=True) == [("1", dna(30), "SINE")]


@given(st.text("ACGTNRYKMSWBDHV", max_size=30))
def test_reverse_complement_equals_biopython(text):
    assert reverse_complement(encode(text).tobytes()) == encode(biopython_reverse_complement(text)).tobytes()


def test_channels_are_acgt_and_other_letters_are_zeros():
    codes, lengths = padded([encode("ACGTN").tobytes(), encode("uR").tobytes()])
    x = one_hot(torch.from_numpy(codes), torch.float32)
    assert lengths.tolist() == [5, 2]
    assert x[0].T.tolist() == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
    assert x[1].T.tolist() == [[0, 0, 0, 1]] + [[0, 0, 0, 0]] * 4
