# For records of one length that are aligned on a site, as promoters are on their start: position and strand matter.
model:
  widths: [64, 32]
  kernels: [7, 5]
  pools: [1, 2]
  readout: flatten
  spectrum: 5
  strand: forward
  dropout: 0.4
  fc_width: 64
  fc_activation: relu
training:
  initial_scale: 0.2
  learning_rate: 0.004
  weight_decay: 0.6
  indels: 0.0
  crop: 0.0
  decoys: 0.0
