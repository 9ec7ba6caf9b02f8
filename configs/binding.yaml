# For binding sites: short motifs anywhere in the record, on either strand, and the k-mers around them.
model:
  widths: [768]
  kernels: [15]
  pools: [26]
  spectrum: 6
  dropout: 0.5
  fc_width: 64
  fc_activation: relu
training:
  epochs: 20
  learning_rate: 0.005
  weight_decay: 0.3
  substitutions: 0.05
  indels: 0.0
  crop: 0.0
  decoys: 0.0
  reshuffle: true
