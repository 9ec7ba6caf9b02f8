# The product's own network: any length, and the same answer on both strands.
# Every other preset and config file starts from these values. docs/models.md explains each key.
model:
  lift: false
  conv: pv
  widths: [1024]
  kernels: [27]
  pools: [512]
  norm: gyro
  statistics: centroid
  frechet_steps: 2
  norm_scale: 4.0
  activation: direct
  nonlinearity: relu
  residual: none
  bare_last_conv: false
  readout: pool
  spectrum: 0
  evidence: []
  evidence_width: 96
  strand: both
  dropout: 0.3
  fc: pv
  fc_width: 128
  fc_activation: none
  head: pv
  curvature: shared
  K: -0.5
  window: null
  library: null
  label_tree: null
  class_odds: {}
training:
  seed: 0
  epochs: 10
  batch_size: null
  initial_scale: 1.0
  optimizer: adamw
  learning_rate: null
  weight_decay: 0.05
  schedule: one_cycle
  milestones: [0.6, 0.85]
  clip_norm: 1.0
  label_smoothing: 0.05
  label_noise: 0.0
  substitutions: 0.03
  indels: 0.005
  crop: 0.15
  uncropped: 0.0
  decoys: 0.03
  reshuffle: false
  balance: null
  unfamiliar: 0.0
  translate: false
  data_version: null
  refit_tables: true
  locator_steps: null
  conv_precision: float32
