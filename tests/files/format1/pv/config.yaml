model:
  conv: pv
  widths: [16, 8]
  kernels: [9, 3]
  pools: [4, 2]
  norm: gyro
  statistics: centroid
  frechet_steps: 2
  norm_scale: 4.0
  activation: direct
  nonlinearity: relu
  bare_last_conv: false
  readout: pool
  strand: both
  dropout: 0.3
  fc: pv
  fc_width: 8
  fc_activation: none
  head: pv
  curvature: shared
  K: -0.5
  window: 60
training:
  seed: 0
  epochs: 6
  batch_size: 16
  optimizer: adamw
  learning_rate: 0.015
  weight_decay: 0.05
  schedule: one_cycle
  milestones: [0.6, 0.85]
  clip_norm: 1.0
  label_smoothing: 0.05
  substitutions: 0.03
  indels: 0.005
  crop: 0.0
  decoys: 0.03
