"""Pictures. Each function draws on ``ax``, or else on a new matplotlib figure, and gives that figure."""

from pvgenome.plots._boundaries import boundaries
from pvgenome.plots._disk import disk
from pvgenome.plots._logo import logo
from pvgenome.plots._page import disk_page
from pvgenome.plots._scores import confusion as confusion
from pvgenome.plots._scores import learning_curves as learning_curves
from pvgenome.plots._scores import probability_curves as probability_curves
from pvgenome.plots._style import Figure as Figure
from pvgenome.plots._style import picture as picture
from pvgenome.plots._tree import dendrogram

# The public names. Those imported as `x as x` serve pvgenome's other packages, and may change.
__all__ = ["boundaries", "dendrogram", "disk", "disk_page", "logo"]
