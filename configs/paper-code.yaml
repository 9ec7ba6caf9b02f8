# The genome network that the authors of "Proper Velocity Neural Networks" released, which is not the one they print.
# docs/layers.md lists the faults of their code, none of which is here.
model:
  unknown_channel: true
  stem: 32
  conv: pv
  widths: [32, 32, 32]
  kernels: [9, 9, 9]
  pools: [1, 1, 1]
  norm: tangent
  second_conv: true
  activation: tangent
  nonlinearity: relu
  gyro_bias: true
  weight_std: 0.01
  readout: flatten
  strand: forward
  dropout: 0.0
  fc: euclidean
  fc_width: 528
  fc_activation: none
  lift: head
  head: pv
  curvature: fixed
  K: -1.0
training:
  epochs: 100
  batch_size: 100
  optimizer: adam
  learning_rate: 0.0001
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
