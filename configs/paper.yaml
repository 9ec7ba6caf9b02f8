# The genome network and recipe as "Proper Velocity Neural Networks" prints them.
# The paper gives no kernel or FC width; 9 and 528 are those of the authors' released model.
model:
  conv: pv
  widths: [32, 32]
  kernels: [9, 9]
  pools: [1, 1]
  norm: tangent
  activation: tangent
  nonlinearity: tanh
  bare_last_conv: true
  readout: flatten
  strand: forward
  dropout: 0.1
  fc: pv
  fc_width: 528
  fc_activation: tanh
  head: pv
  curvature: shared
  K: -0.5
training:
  epochs: 100
  batch_size: 100
  optimizer: adam
  learning_rate: 0.0001
  weight_decay: 0.02
  schedule: steps
  milestones: [0.6, 0.85]
  clip_norm: null
  label_smoothing: 0.0
  substitutions: 0.0
  indels: 0.0
  crop: 0.0
  decoys: 0.0
  balance: 0.0
