"""Measures of a set of points that respect their geometry.

Points are rows of a NumPy array in PV coordinates, and ``c`` = -K. With c = 0 every function is the Euclidean one,
so that a hyperbolic model and its twin are measured by the same code. All work is in float64.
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
