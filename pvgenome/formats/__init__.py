"""Reading and writing files, one module for each format. No torch. Internal."""

from pvgenome.formats._annotation import Annotation, read_annotation
from pvgenome.formats._cells import cell_text, table_text
from pvgenome.formats._class_folders import (
    COMPRESSION_SUFFIX,
    FASTA_SUFFIXES,
    class_folder_records,
    is_sequence_file,
    visible_entries,
)
from pvgenome.formats._classes import SIMPLE_REPEATS, is_simple_repeat
from pvgenome.formats._contigs import expected_bases, read_contigs, soft_masked
from pvgenome.formats._fasta import trimmed
from pvgenome.formats._genome import Genome, open_genome
from pvgenome.formats._interval import Interval, check_within
from pvgenome.formats._intervals import GFF3_HEADER, bed, bedgraph, gff3, gtf
from pvgenome.formats._pipe_labels import with_pipe_labels
from pvgenome.formats._reader import parse_lines, read_records
from pvgenome.formats._repeatmasker import REPEATMASKER_HEADER, repeatmasker_out
from pvgenome.formats._stockholm import stockholm
from pvgenome.formats._text import numbered_lines, source_name
from pvgenome.formats._vcf import Allele, read_alleles

__all__ = [
    "COMPRESSION_SUFFIX",
    "FASTA_SUFFIXES",
    "GFF3_HEADER",
    "REPEATMASKER_HEADER",
    "SIMPLE_REPEATS",
    "Allele",
    "Annotation",
    "Genome",
    "Interval",
    "bed",
    "bedgraph",
    "cell_text",
    "check_within",
    "class_folder_records",
    "expected_bases",
    "gff3",
    "gtf",
    "is_sequence_file",
    "is_simple_repeat",
    "numbered_lines",
    "open_genome",
    "parse_lines",
    "read_alleles",
    "read_annotation",
    "read_contigs",
    "read_records",
    "repeatmasker_out",
    "soft_masked",
    "source_name",
    "stockholm",
    "table_text",
    "trimmed",
    "visible_entries",
    "with_pipe_labels",
]
