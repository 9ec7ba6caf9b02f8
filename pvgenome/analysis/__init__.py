"""Distances, nearest neighbours, class means and 2-D projections of embeddings.

Embeddings lie in a curved space, where Euclidean formulas give wrong distances. These functions use the right ones.
Points are the rows of a NumPy array in PV coordinates, and `c` is minus the curvature K; `points` takes both from a
table of `Model.embed`. With `c=0` every function is its Euclidean counterpart, so the same code serves both kinds of
model. All computation is in float64.
"""

from pvgenome.analysis._classes import class_means, class_tree, neighbours
from pvgenome.analysis._distances import distance_blocks, distances, radii
from pvgenome.analysis._hyperbolicity import Hyperbolicity, hyperbolicity
from pvgenome.analysis._points import Floats as Floats
from pvgenome.analysis._points import from_chart as from_chart
from pvgenome.analysis._points import point_columns as point_columns
from pvgenome.analysis._points import points
from pvgenome.analysis._projection import Projection, project

# The public names. Those imported as `x as x` serve pvgenome's other packages, and may change.
__all__ = [
    "Hyperbolicity",
    "Projection",
    "class_means",
    "class_tree",
    "distance_blocks",
    "distances",
    "hyperbolicity",
    "neighbours",
    "points",
    "project",
    "radii",
]
