# The preset binding for more than about 10,000 records, which need fewer filters and epochs.
model:
  widths: [256]
  kernels: [15]
  pools: [26]
  spectrum: 6
  dropout: 0.5
  fc_width: 64
  fc_activation: relu
training:
  epochs: 12
  monitor: valid_loss
  learning_rate: 0.005
  weight_decay: 0.3
  substitutions: 0.05
  indels: 0.0
  crop: 0.0
  decoys: 0.0
  reshuffle: true
