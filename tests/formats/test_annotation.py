"""Each annotator's file, written here as that tool writes it, gives the same intervals."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import pandas as pd
import pytest

from pvgenome import InputError
from pvgenome.formats import GFF3_HEADER, bed, gff3, read_annotation


class Repeat(NamedTuple):
    contig: str
    start: int
    end: int
    strand: str
    name: str
    label: str


REPEATS = [
    Repeat("1", 1000, 1230, "-", "Brix-1", "LTR/Gypsy"),
    Repeat("1", 1300, 1340, "+", "(AT)n", "Simple_repeat"),
    Repeat("1", 99_999, 200_000, "+", "Tolu-2", "DNA/hAT"),
    Repeat("track", 0, 150, "-", "Copia", "LTR/Copia"),
    Repeat("track", 200, 260, "+", "A-rich", "Low_complexity"),
    Repeat("browser", 7, 90, "+", "Wend-3", "DNA"),
    Repeat("browser", 100, 190, "-", "rnd-1_family-7", "Unknown"),
]
SIMPLE = ("Simple_repeat", "Low_complexity")
OUT_HEADER = (
    "   SW   perc perc perc  query     position in query    matching repeat   position in repeat\n"
    "score   div. del. ins.  sequence  begin end   (left)   repeat class/family begin end (left) ID\n"
)
RMSK_HEADER = (
    "#bin|swScore|milliDiv|milliDel|milliIns|genoName|genoStart|genoEnd|genoLeft|strand|repName|repClass|repFamily|"
    "repStart|repEnd|repLeft|id"
)
RMSK = "400|100|6|12|{contig}|{start}|{end}|-900|{strand}|{name}|{order}|{family}|1|115|0|{n}"
OUT = "  401 11.2  0.0  0.0  {contig}  {first} {end} (1384) {c} {name}  "


def gff(kind, notes, source="x"):
    return f"{{contig}}|{source}|{kind}|{{first}}|{{end}}|.|{{strand}}|.|{notes}"


# A header and a row, with | for a tab.
WITH_CLASSES = {
    "BED": ("browser hide all\ntrack name=x", "{contig}|{start}|{end}|{name}#{label}|0|{strand}"),
    "BED from R": ("", "{contig}|{start:g}|{end:.0e}|{label}|0|{strand}"),
    "BED from pandas": ("", "{contig}|{start}.0|{end}.0|{label}|0|{strand}"),
    "BED from a spreadsheet": ("My repeats;;\n;;", "{contig};{start:,};{end:,};{label};0;{strand};;"),
    "BED with spaces": ("", "{contig} {start}  {end} {label} 0 {strand}"),
    "BED6+1": ("", "{contig}|{start}|{end}|{name}|0|{strand}|{label}"),
    "BED of chosen columns": ("", "{contig}|{start}|{end}|{strand}|{name}|{order}|{family}"),
    "BEDOPS": ("", "{contig}|{start}|{end}|{name}|401|{c}|11.2|0.0|0.0|(1384)|{label}|{positions}|{n}"),
    "bigBed of rmsk": ("", "{contig}|{start}|{end}|{name}|0|{strand}|{start}|{end}|0|401|{order}|{family}|9.5|{n}"),
    "RM2Bed": ("", "{contig}|{start}|{end}|{name}|{width}|{strand}|{order}|{subclass}|-1.0|{n}"),
    "EDTA's BED": ("", "{contig}|{first}|{end}|{name}|{label}|homology|0.9|700|{strand}|.|NA|LTR|LTR/Gypsy"),
    ".out": (OUT_HEADER, OUT + "{label} {positions} {n} *"),
    ".out without ids or header": ("", OUT + "{label} {positions}"),
    "rmsk": (RMSK_HEADER, "585|" + RMSK),
    "rmsk dump": ("", "585|" + RMSK),
    "rmsk without bin": ("", RMSK),
    "rmsk fields": (
        "#filter: rmsk.swScore > 0\n#hg38.rmsk.genoName|hg38.rmsk.genoStart|genoEnd|strand|repClass|repFamily",
        "{contig}|{start}|{end}|{strand}|{order}|{family}",
    ),
    "GRanges": ("seqnames|start|end|width|strand|class", "{contig}|{first}|{end}|{width}|{strand}|{label}"),
    "GRanges without width": ("kind|seqnames|start|end|strand", "{label}|{contig}|{first}|{end}|{strand}"),
    "GRanges less one": ("seqnames|start|end|width|strand|x", "{contig}|{start}|{end}|{width}|{strand}|{label}"),
    "GRanges without header": ("", "{contig}|{first}|{end}|{width}|{strand}|{label}"),
    "GRanges of rmsk": (
        "seqnames|start|end|width|strand|swScore|repName|repClass|repFamily",
        "{contig}|{first}|{end}|{width}|{strand}|400|{name}|{order}|{family}",
    ),
    "write.csv": (
        '"","seqnames","start","end","width","strand","class","family"',
        '"{n}","{contig}",{first},{end},{width},"{strand}","{label}","{name}"',
    ),
    "write.table": (
        '"seqnames" "start" "end" "width" "strand" "type"',
        '"{n}" "{contig}" {first} {end} {width} "{strand}" "{label}"',
    ),
    "pandas": ("|Chromosome|Start|End|Strand|Class|Family", "{n}|{contig}|{start}|{end}|{strand}|{order}|{family}"),
    "class=": ("##gff-version 3", gff("similarity", "ID={n};Target={name} 1 115;class={label}")),
    "class and order": ("", gff("repeat_region", "Class=I;Order={order};Superfamily={family}")),
    "any attribute": ("", gff("dispersed_repeat", "Name={name};Note={label}")),
    "Motif with a class": ("", gff("similarity", 'Target "Motif:{name}#{label}" 1 115')),
    "EDTA": ("###", gff("repeat_fragment", "ID=TE_homo_{n};Name={name};classification={label};method=homology")),
    "MAKER": ("", gff("match", "ID=hit:{n};Name=species:{escaped_name}\\genus:{escaped}")),
    "TEtranscripts": ("", gff("exon", 'gene_id "{name}"; family_id "{family}"; class_id "{order}";')),
    "GTF from a spreadsheet": ("", gff("exon", '"gene_id ""{name}""; family_id ""{label}""; class_id ""{label}"";"')),
    "Earl Grey": ("", gff("{label}", "TSTART=1;TEND=115;ID={name};SHORTTE=F")),
}
WITHOUT_CLASSES = {
    "GFF2": ("##gff-version 2", gff("similarity", 'Target "Motif:{name}" 1 115')),
    "GFF3": ("##gff-version 3", gff("dispersed_repeat", "Target={name} 1 115")),
    "GFF3 with a Motif": ("##gff-version 3", gff("dispersed_repeat", 'ID={n};Target "Motif:{name}" 1 115')),
    "UCSC's GTF": ("", gff("exon", 'gene_id "{name}"; transcript_id "{name}_dup{n}";', "hg38_rmsk")),
    ".out": (OUT_HEADER, OUT + "{positions} {n}"),
    ".out without ids": (OUT_HEADER, OUT + "{positions}"),
}


def written(header, row, repeats=REPEATS):
    lines = [header]
    for n, repeat in enumerate(repeats, start=1):
        order, _, family = repeat.label.partition("/")
        values = {
            **repeat._asdict(),
            **{"n": n, "first": repeat.start + 1, "width": repeat.end - repeat.start},
            **{"order": order, "family": family or order, "subclass": family or "unknown"},
            **{"escaped": quote(repeat.label, safe=""), "escaped_name": quote(repeat.name)},
            "c": repeat.strand.replace("-", "C"),
            "positions": "1|115|(0)" if repeat.strand == "+" else "(0)|115|1",
        }
        lines.append(row.replace("{end:.0e}", "2e+05" if repeat.end == 200_000 else "{end}").format(**values))
    return saved("\n".join(lines).replace("|", "\t").replace("\\", "|"), tab="\t")


def saved(text, tab="|"):
    Path("annotation").write_text(text.replace(tab, "\t") + "\n", encoding="utf-8")
    return Path("annotation")


def elements(path, **options):
    intervals = read_annotation(path, **options).intervals
    return [(row.contig, row.start, row.end, row.strand, row.label) for row in intervals if not row.excluded]


def expected(label=lambda repeat: repeat.label):
    return [(*repeat[:4], label(repeat)) for repeat in REPEATS if repeat.label not in SIMPLE]


@pytest.mark.parametrize("dialect", WITH_CLASSES)
def test_every_format_gives_the_places_strands_and_classes(dialect):
    path = written(*WITH_CLASSES[dialect])
    assert elements(path) == expected()
    assert [(row.contig, row.start, row.end) for row in read_annotation(path).intervals] == [
        repeat[:3] for repeat in REPEATS
    ]


@pytest.mark.parametrize("dialect", WITH_CLASSES)
def test_files_may_be_joined_and_saved_on_windows(dialect):
    header, row = WITH_CLASSES[dialect]
    path = written(header, row)
    path.write_bytes(2 * path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert elements(path) == 2 * expected()


@pytest.mark.parametrize("dialect", WITHOUT_CLASSES)
def test_a_format_without_classes_gives_none_and_simple_repeats_are_known_by_name(dialect):
    assert elements(written(*WITHOUT_CLASSES[dialect])) == expected(lambda repeat: "")


@pytest.mark.parametrize(
    ("dialect", "wanted", "source"),
    [
        ("rmsk", "REPNAME", "the column repName"),
        ("rmsk dump", "11", "column 11"),
        ("RM2Bed", "4", "column 4"),
        (".out", "10", "column 10"),
        ("class=", "target", "the attribute Target"),
        ("MAKER", "species", "the attribute species"),
        ("TEtranscripts", "gene_id", "the attribute gene_id"),
    ],
)
def test_another_field_can_be_the_class_and_simple_repeats_stay_out(dialect, wanted, source):
    path = written(*WITH_CLASSES[dialect])
    assert elements(path, class_from=wanted) == expected(lambda repeat: repeat.name)
    assert read_annotation(path, class_from=wanted).intervals[0].label_source == source


def test_fields_are_joined_as_levels_and_an_absent_one_is_refused_with_the_choices():
    path = written("", gff("x", "a={order};b={family}"))
    assert elements(path, class_from="a,b") == expected()
    with pytest.raises(InputError, match=r"no class in 'c'.*'a', 'b'"):
        elements(path, class_from="c")


def test_a_name_is_the_class_where_no_column_holds_classes_of_repeats():
    path = saved("c|0|50|promoter|0|+|liver\nc|50|90|GC-box|0|.|brain\nc|90|99|.|0|-|I")
    assert elements(path) == [("c", 0, 50, "+", "promoter"), ("c", 50, 90, ".", "GC-box"), ("c", 90, 99, "-", "")]
    assert [row[4] for row in elements(saved("c|0|50|a#LTR/Gypsy\nc|50|90|b\nc|90|99|SINE"))] == [
        "LTR/Gypsy",
        "",
        "SINE",
    ]


def test_the_strand_is_not_that_of_a_feature_which_bedtools_appended():
    assert elements(saved("c|0|50|a|0|.|c|0|90|b|0|+\nc|50|90|a|0|.|c|0|90|b|0|-"))[1] == ("c", 50, 90, ".", "a")


def test_a_satellite_with_the_name_of_a_simple_repeat_keeps_its_class():
    satellite = Repeat("1", 5, 90, "+", "(GAATG)n", "Satellite")
    assert elements(written(*WITH_CLASSES[".out"], [satellite])) == [("1", 5, 90, "+", "Satellite")]


@pytest.mark.parametrize("order", [1, -1])
def test_an_intact_ltr_element_is_one_interval_without_its_target_site_duplications(order):
    notes = "Classification=LTR/Gypsy;Method=structural"
    lines = [
        f"c|EDTA|repeat_region|96|505|.|?|.|ID=r1;{notes}",
        f"c|EDTA|target_site_duplication|96|100|.|?|.|ID=lTSD_1;Parent=r1;{notes}",
        f"c|EDTA|long_terminal_repeat|101|150|.|?|.|ID=lLTR_1;Parent=r1;{notes}",
        f"c|EDTA|Gypsy_LTR_retrotransposon|101|500|.|?|.|ID=LTRRT_1;Parent=r1;{notes}",
        "c|LTRdigest|protein_match|200|300|.|+|.|Parent=LTRRT_1",
        f"c|EDTA|target_site_duplication|501|505|.|?|.|ID=rTSD_1;Parent=r1;{notes}",
        "c|EDTA|long_terminal_repeat|601|650|.|-|.|ID=h1;Classification=LTR/Solo;Method=homology",
        "d|EDTA|repeat_region|1|90|.|+|.|ID=r1;Classification=DNA;Method=homology",
    ]
    want = [("c", 100, 500, ".", "LTR/Gypsy"), ("c", 600, 650, "-", "LTR/Solo"), ("d", 0, 90, "+", "DNA")]
    assert elements(saved("\n".join(lines[::order]))) == want[::order]
    assert elements(saved(lines[3])) == want[:1]


def test_genes_and_alignments_among_classified_repeats_are_no_elements():
    lines = [
        "c|.|contig|1|9000|.|.|.|ID=c",
        "c|maker|gene|1|900|.|+|.|ID=g",
        "c|maker|mRNA|1|900|.|+|.|ID=m;Parent=g",
        "c|snap_masked|match|1|900|.|+|.|ID=s;Name=snap-1",
        "c|repeatmasker|match|1001|1100|.|-|.|ID=h;Name=species:a\\genus:LINE%2FL1",
        "c|repeatmasker|match_part|1001|1100|.|-|.|Parent=h;Target=species:a\\genus:LINE%252FL1 1 99 +",
        "##FASTA\n>c\nACGT",
    ]

    def read(lines, **options):
        return elements(saved("\n".join(lines).replace("|", "\t").replace("\\", "|"), tab="\t"), **options)

    assert read(lines) == read(lines[5:]) == [("c", 1000, 1100, "-", "LINE/L1")]
    assert [row[4] for row in read(lines, class_from="type")] == ["gene", "match", "match"]
    assert [row[4] for row in read(lines[:4])] == ["gene", "match"]


def test_what_pvgenome_writes_is_read_back():
    rows = [("a;b", 0, 50, "LTR/Gypsy", 0.9), ("2", 70, 99, "DNA", 0.8), ("2", 170, 199, "Unknown", 0.8)]
    hits = pd.DataFrame(rows, columns=["contig", "start", "end", "label", "score"])
    want = [(*row[:3], ".", row[3]) for row in rows]
    assert elements(saved(GFF3_HEADER + gff3(hits, range(len(hits))))) == elements(saved(bed(hits))) == want


@pytest.mark.parametrize("separator", "\t ")
def test_blocks_are_placed_on_the_contig(separator):
    lines = [
        "c|100|300|a|0|-|100|300|0|2|30,40,|0,160,",
        "c|100|300|one|0|+|100|300|0|1|200|0",
        "c|0|900|joined#LINE/L1|0|+|100|300|0|5|100,30,7,40,600|-1,100,-1,260,-1|7",
    ]
    intervals = read_annotation(saved("\n".join(lines).replace("|", separator))).intervals
    assert [row.blocks for row in intervals] == [((100, 130), (260, 300)), (), ((100, 130), (260, 300))]
    assert {(row.start, row.end) for row in intervals} == {(100, 300)}


def test_a_header_that_leaves_the_first_base_open_needs_the_option():
    path = saved("class,chr,start,end\nSINE,c,11,50")
    with pytest.raises(InputError, match="Pass --coordinates"):
        elements(path)
    assert [elements(path, coordinates=base)[0][1] for base in ("0-based", "1-based")] == [11, 10]
    assert elements(saved("chrom,start,end,kind\nc,11,50,x")) == [("c", 11, 50, ".", "x")]
    with pytest.raises(InputError, match="Pass --coordinates"):
        elements(saved("chr,start,end,kind\nc,11,50,x"))
    assert elements(saved("chr,start,end,length,kind\nc,11,50,40,x")) == [("c", 10, 50, ".", "x")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("c|1|9\nc|1.5|9", "line 2.*not an interval"),
        ("c|1|9\nc|1.000|9000", "line 2.*not an interval"),
        ("c|1.23457e+06|1234999", "line 1.*unrounded"),
        ("c|x|gene||155|700|+|.|ID=a", "line 1.*not an interval"),
        ("c|1|9|a|0|+\nc|2 035|2 132|a|0|+", "line 2.*not an interval"),
        ("seqnames|start|end|width\nc|NA|50|60", "line 2.*not an interval"),
        ("c,x,9\nc,1,9", "line 1.*not an interval"),
        ("c|1|9\ntrack|x|9", "line 2.*not an interval"),
        ("c|1|9|a|0|+\nc|1|9|a|0|+\nc|1|9|a|0|up", "line 3.*'up' is not a strand"),
        ("c|0|90|a|0|+|0|90|0|3|10,10,|0,80,", "line 1.*number of blocks"),
        ("c|100|190|a|0|+|100|190|0|2|10,10,|100,180,", "line 1.*outside the interval"),
        ("seqnames|start|end\nc|0|9", "line 2.*--coordinates 0-based"),
        (OUT_HEADER + "401 1.2 0.0 0.0 c 90 10 (5) + a DNA 1 80 (0) 1", "line 3.*after the end"),
        (">c\n" + "ACGT\n" * 20, "line 1.*not an interval"),
        ("There were no repetitive sequences detected in c.fa", "no intervals"),
    ],
)
def test_a_faulty_line_is_refused_with_its_number_and_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_annotation(saved(text))
