# For binding sites: short motifs anywhere in the record, on either strand, and the words around them.
model:
  widths: [384]
  kernels: [17]
  pools: [26]
  spectrum: 6
  dropout: 0.5
  fc_width: 64
  fc_activation: relu
training:
  epochs: 12
  learning_rate: 0.005
  weight_decay: 0.3
  substitutions: 0.02
  indels: 0.0
  crop: 0.0
  decoys: 0.0
