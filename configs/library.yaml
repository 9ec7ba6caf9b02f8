# For a repeat library: few, long and very unequal records. `train` takes it for such a file unless given another.
model:
  library: true
  window: 1024
training:
  epochs: 60
  balance: 0.5
  substitutions: 0.08
  indels: 0.01
  crop: 0.3
  decoys: 0.1
