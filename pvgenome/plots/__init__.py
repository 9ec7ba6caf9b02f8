"""Pictures. Each function draws on ``ax``, or else on a new matplotlib figure, and gives that figure."""

from pvgenome.plots._boundaries import boundaries
from pvgenome.plots._disk import disk
from pvgenome.plots._logo import logo
from pvgenome.plots._page import disk_page
from pvgenome.plots._tree import dendrogram

__all__ = ["boundaries", "dendrogram", "disk", "disk_page", "logo"]
