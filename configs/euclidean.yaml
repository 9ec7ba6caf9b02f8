# The default's twin: the same shape and recipe, in ordinary layers.
model:
  conv: euclidean
  norm: batch
  fc: euclidean
  head: euclidean
