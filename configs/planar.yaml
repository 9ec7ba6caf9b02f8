# An embedding of two dimensions, which can be drawn as it is. With many classes that costs much accuracy.
model:
  widths: [512]
  norm_scale: 1.0
  dropout: 0.0
  fc_width: 2
  curvature: fixed # a learned one goes flat
  K: -0.05
training:
  epochs: 30
  learning_rate: 0.05
  weight_decay: 0.0
  clip_norm: null
  label_smoothing: 0.0
