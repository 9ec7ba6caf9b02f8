# HCNN-M: hcnn-s with a curvature for each block, and one for the FC layer and head.
model:
  conv: lorentz
  widths: [32, 32, 32]
  kernels: [9, 9, 9]
  pools: [1, 1, 1]
  norm: lorentz
  norm_scale: 1.0
  residual: sum
  readout: flatten
  strand: forward
  dropout: 0.0
  fc: lorentz
  fc_width: 528
  fc_activation: relu
  head: lorentz
  curvature: per_block
  K: -1.0
training:
  epochs: 100
  batch_size: 100
  optimizer: adam
  learning_rate: 0.00001
  weight_decay: 0.1
  schedule: steps
  milestones: [0.6, 0.85]
  clip_norm: null
  label_smoothing: 0.0
  substitutions: 0.0
  indels: 0.0
  crop: 0.0
  decoys: 0.0
  balance: 0.0
