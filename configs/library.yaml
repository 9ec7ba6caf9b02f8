# For a repeat library: few, long and very unequal records. `train` takes it for such a file unless given another.
model:
  widths: [128]
  kernels: [11]
  pools: [4096]
  spectrum: 6
  dropout: 0.5
  window: 16384
  library: true
training:
  epochs: 30
  learning_rate: 0.003
  weight_decay: 1.0
  balance: 0.25
  substitutions: 0.02
  indels: 0.003
  crop: 0.3
  uncropped: 0.6
  decoys: 0.15
  unfamiliar: 0.25
