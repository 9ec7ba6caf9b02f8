# The default's shape in Busemann layers.
model:
  conv: busemann
  fc: busemann
  head: busemann
  dropout: 0.2
training:
  learning_rate: 0.02
