# The default's shape in Busemann layers.
model:
  conv: busemann
  fc: busemann
  head: busemann
  dropout: 0.0 # it lengthens the points in training only, which shifts every output of a Busemann layer
training:
  crop: 0.0 # whole records, so that a motif's distance from their ends can be learned, as promoters need
