# The TEs model: a PV network that reads tracks of evidence from look-up tables, beside its own filters on the DNA.
# It needs one labelled FASTA file of some thousands of records. docs/te-model.md explains it.
model:
  widths: [256]
  kernels: [13]
  pools: [4096]
  evidence: [dna, protein, structure]
  evidence_width: 96
  gapped: true
  dropout: 0.15
  fc_activation: relu
  window: 65536
  library: true
  # The corpus has many SINEs that began as tRNAs. Without this, a tenth of real tRNAs would be called SINEs.
  class_odds: {tRNA: 10, snRNA: 3, rRNA: 5, Organelle: 2, background: 2}
  unmatched_temperature: 1.4
  relatives: 0.4
training:
  epochs: 4
  batch_size: 256
  learning_rate: 0.02
  balance: 0.15
  label_noise: 0.2
  label_smoothing: 0.0
  substitutions: 0.09
  indels: 0.007
  crop: 0.3
  uncropped: 0.35
  decoys: 0.08
  temperature: 1.3
  locator_steps: 0
