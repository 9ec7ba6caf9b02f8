"""Plots of embeddings and of per-base importance.

The functions return a matplotlib figure, to be saved with `savefig` or shown in a notebook. Those with an `ax`
argument can draw on existing axes. `disk_page` returns an interactive HTML page instead.
"""

from pvgenome.plots._disk import boundaries, disk
from pvgenome.plots._html import html_image as html_image
from pvgenome.plots._html import html_page as html_page
from pvgenome.plots._html import html_table as html_table
from pvgenome.plots._logo import logo
from pvgenome.plots._page import disk_page
from pvgenome.plots._repeats import repeats_page as repeats_page
from pvgenome.plots._scores import confusion as confusion
from pvgenome.plots._scores import learning_curves as learning_curves
from pvgenome.plots._scores import probability_curves as probability_curves
from pvgenome.plots._style import Figure as Figure
from pvgenome.plots._style import picture as picture
from pvgenome.plots._tree import dendrogram

# The public names. Those imported as `x as x` serve pvgenome's other packages, and may change.
__all__ = ["boundaries", "dendrogram", "disk", "disk_page", "logo"]
