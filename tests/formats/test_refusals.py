"""A file that cannot be read rightly gets a message that names it and the cause."""

import gzip
import io
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from samples import INPUTS, dna

from pvgenome import InputError
from pvgenome.formats._reader import read_records
from pvgenome.sequence import MAX_HEADER_LENGTH, MAX_RECORD_LENGTH

DNA = dna(40)
FASTA = "".join(f">r{seed}\n{dna(80, seed)}\n" for seed in range(50))
PROTEIN = "MKVLAAGIVELLQFPEEWSRTHNDYC"


def workbook():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("xl/workbook.xml"), FASTA, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def refusal(path, **options):
    with pytest.raises(InputError) as caught:
        list(read_records(Path(path), **options))
    assert str(path) in str(caught.value)
    assert "\n" not in str(caught.value)
    return str(caught.value)


CASES = {
    "protein": (f">a\n{DNA}\n>p\n{PROTEIN}*\n", "line 3: record 'p' looks like protein"),
    "protein table": (f"id,sequence\np,{PROTEIN}\n", "line 2: record 'p' looks like protein"),
    "stray letter": (f">a\n{DNA}é{DNA}\n", "'é' at position 41"),
    "digits": (f">a\n1 {DNA}\n", "'1' at position 1"),
    "fastq": (f"@r\n{DNA}\n+\n{'>' * 40}\n", "FASTQ"),
    "short fastq": ("@r\nACGT\n+\n>>>>\n", "FASTQ"),
    "genbank": (f"LOCUS       X 40 bp DNA\nORIGIN\n        1 {DNA}\n//\n", "GenBank"),
    "embl": ("ID   X; SV 1; linear; DNA\n", "EMBL"),
    "xlsx": (workbook(), "workbook"),
    "xls": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100), "workbook"),
    "latin-1": (f">caf\xe9\n{DNA}\n".encode("latin-1"), "not UTF-8"),
    "utf-16": (FASTA.encode("utf-16"), "not UTF-8"),
    "utf-16 without a mark": (FASTA.encode("utf-16-le"), "not UTF-8"),
    "cut-off gzip": (gzip.compress(FASTA.encode())[:-300], "cut-off"),
    "damaged gzip": (gzip.compress(FASTA.encode())[:-8] + bytes(8), "damaged"),
    "scrambled gzip": (gzip.compress(FASTA.encode())[:10] + b"\xff" * 99, "damaged"),
    "blank": ("\n \n", "is empty"),
    "header alone": ("id,sequence\n\n", "no records"),
    "prose": ("Dear reader,\nthis is a letter.\n", "neither FASTA nor a table"),
    "lost first header": (f"{DNA}\n{FASTA}", "line 1: there is a sequence with no header"),
    "lost header, narrow lines": ("ACGTACGTAC\n" * 4 + FASTA, "line 1: there is a sequence with no header"),
    "unquoted separator": (f"sequence,id\n{DNA},a\n\n{DNA},b,c\n", "line 4: the row has 3 fields"),
    "footer": (f"id,sequence\na,{DNA}\nTotal: 1\n", "line 3: the row has 1 fields"),
    "open quote": (f'sequence,id\n{DNA},"a\n{DNA},b\n', "line 2: unexpected end of data"),
    "two sequence columns": (f"sequence,Sequence\n{DNA},{DNA}\n", "two columns named 'sequence'"),
    "long header": (f">{'x' * (MAX_HEADER_LENGTH + 1)}\n{DNA}\n", "limit of 100,000 characters"),
    "long id": (f"sequence,id\n{DNA},{'x' * (MAX_HEADER_LENGTH + 1)}\n", "limit of 100,000 characters"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_cause_is_named(case):
    content, cause = CASES[case]
    Path("input.fa").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert cause in refusal("input.fa")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("p_glued.fa", "record 'a' has a stray '>'"), ("p_empty.fa", "is empty"), ("p_no_header.csv", "no header")],
)
def test_samples(name, cause):
    assert cause in refusal(INPUTS / name)


def test_a_folder_and_a_missing_file():
    Path("folder").mkdir()
    assert "is a folder" in refusal("folder")
    assert "does not exist" in refusal("absent.fa")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"sequence,label\n{DNA},a\n{DNA}, \n", "line 3: record '2' has an empty label"),
        (f"sequence,label\n{DNA},a\n{DNA}\n", "line 3: record '2' has an empty label"),
        (f"sequence,label\n{DNA},a\n,b\n", "line 3: record '2' has an empty sequence"),
        (f"sequence,kind\n{DNA},a\n", "no label column"),
        (f"{DNA},1\n{DNA},0\n", "no header"),
        (f"x,y\n{DNA}?,1\n{DNA},0\n", "line 2: record '1' has '?'"),
        (f"sequence,id\n{DNA},1\n", "no label column"),
        (f"sequence,length,class\n{DNA},40,a\n", "could be in column 'class'"),
    ],
)
def test_unusable_labels(content, cause):
    Path("train.csv").write_text(content)
    assert cause in refusal("train.csv", labelled=True, positional=True)


@pytest.mark.parametrize(("start", "end"), [(">big\n", "\n"), (">big\n", ""), (">", ""), ("sequence\n", "")])
def test_a_record_far_past_the_limit_is_refused_without_being_held(start, end):
    block = gzip.compress(("A" * 1_000_000 + end).encode())
    Path("big.gz").write_bytes(gzip.compress(start.encode()) + block * 1000)
    tracemalloc.start()
    try:
        assert "limit of 50,000,000 bases" in refusal("big.gz")
        assert tracemalloc.get_traced_memory()[1] < 3 * MAX_RECORD_LENGTH
    finally:
        tracemalloc.stop()
