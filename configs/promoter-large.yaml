# The preset promoter for more than about 10,000 records: more filters, and less regularisation.
model:
  widths: [128, 16]
  kernels: [5, 5]
  pools: [1, 1]
  readout: flatten
  spectrum: 4
  strand: forward
  fc_width: 64
  fc_activation: relu
training:
  monitor: valid_loss
  initial_scale: 0.2
  learning_rate: 0.005
  weight_decay: 0.3
  substitutions: 0.01
  indels: 0.0
  crop: 0.0
  decoys: 0.0
