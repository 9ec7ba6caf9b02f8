# snakemake --profile slurm. It needs the package snakemake-executor-plugin-slurm, and a file system that all nodes share.
executor: slurm
jobs: 50
latency-wait: 60
retries: 2 # a job that was killed goes on where it stopped
default-resources:
  mem_mb: 8000 # enough for a genome of 3 Gb
  runtime: 60 # minutes
  # slurm_account: your-account
  # slurm_partition: your-partition
