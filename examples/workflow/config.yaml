# Each genome needs "fasta". It may have a "library", and a number of "shards": the jobs that share its work.
genomes:
  arabidopsis:
    fasta: ../genome.fa.gz
  arabidopsis_with_library:
    fasta: ../genome.fa.gz
    library: ../families.fa
    shards: 2
# If true, all genomes are annotated with one library that is built from them all. Only the first may have a "library".
one_library: false
