# For a measured value of each record. A single base, and its position and strand, may change that, so none is altered.
model:
  regression: true
  widths: [256]
  kernels: [15]
  pools: [16]
  strand: forward
  dropout: 0.0
  fc_width: 64
training:
  epochs: 20
  learning_rate: 0.001
  monitor: valid_loss
  substitutions: 0.0
  indels: 0.0
  crop: 0.0
  decoys: 0.0
