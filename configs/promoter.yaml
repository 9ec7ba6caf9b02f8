# For records of one length that are aligned on a site, as promoters are on their start: position and strand matter.
# With more than about 10,000 records, use promoter-large.
model:
  widths: [64, 16]
  kernels: [5, 5]
  pools: [1, 1]
  readout: flatten
  spectrum: 4
  strand: forward
  dropout: 0.45
  fc_width: 64
  fc_activation: relu
training:
  epochs: 16
  monitor: valid_loss
  initial_scale: 0.2
  learning_rate: 0.004
  weight_decay: 0.5
  indels: 0.0
  crop: 0.0
  recombination: 0.7
  decoys: 0.0
