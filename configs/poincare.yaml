# The default's shape in the Poincaré ball's layers. There the gyromidpoint is the centroid, so its norm is GyroBN.
model:
  lift: true
  conv: poincare
  activation: tangent
  fc: poincare
  head: shimizu
training:
  crop: 0.0 # whole records, so that a motif's distance from their ends can be learned, as promoters need
