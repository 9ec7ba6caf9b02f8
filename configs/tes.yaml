# The TEs model: a PV network that reads tracks of evidence from look-up tables, beside its own filters on the DNA.
# It needs one labelled FASTA file of some thousands of records. docs/te-model.md explains it.
model:
  widths: [256]
  kernels: [13]
  pools: [4096]
  evidence: [dna, protein, structure]
  evidence_width: 96
  dropout: 0.15
  fc_activation: relu
  window: 65536
  library: true
  # The corpus has many SINEs that began as tRNAs. Without this, a tenth of real tRNAs would be called SINEs.
  class_odds: {tRNA: 10, snRNA: 3, Satellite: 2, background: 2}
training:
  epochs: 7
  batch_size: 256
  learning_rate: 0.01
  balance: 0.15
  label_noise: 0.2
  label_smoothing: 0.0
  substitutions: 0.075
  indels: 0.007
  crop: 0.3
  uncropped: 0.35
  decoys: 0.08
  temperature: 1.6 # at which 92% of the calls on rice are right, when rice is left out of training
  locator_steps: 0
