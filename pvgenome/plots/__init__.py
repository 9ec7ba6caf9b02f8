"""Plots of embeddings and of per-base importance.

The functions return a matplotlib figure, to be saved with `savefig` or shown in a notebook. Those with an `ax`
argument can draw on existing axes. `disk_page` returns an interactive HTML page instead.
"""

from pvgenome.plots._boundaries import boundaries
from pvgenome.plots._disk import disk
from pvgenome.plots._html import Number as Number
from pvgenome.plots._html import html_download as html_download
from pvgenome.plots._html import html_findings as html_findings
from pvgenome.plots._html import html_image as html_image
from pvgenome.plots._html import html_page as html_page
from pvgenome.plots._html import html_table as html_table
from pvgenome.plots._logo import logo
from pvgenome.plots._map import disk_page
from pvgenome.plots._repeats import FamilyTables as FamilyTables
from pvgenome.plots._repeats import Methods as Methods
from pvgenome.plots._repeats import repeats_page as repeats_page
from pvgenome.plots._scores import calibration_curve as calibration_curve
from pvgenome.plots._scores import html_confusion as html_confusion
from pvgenome.plots._scores import learning_curves as learning_curves
from pvgenome.plots._scores import precision_recall_curves as precision_recall_curves
from pvgenome.plots._scores import predicted_against_measured as predicted_against_measured
from pvgenome.plots._style import Figure as Figure
from pvgenome.plots._style import picture as picture
from pvgenome.plots._style import short as short
from pvgenome.plots._tree import dendrogram

# The public names. Those imported as `x as x` serve pvgenome's other packages, and may change.
__all__ = ["boundaries", "dendrogram", "disk", "disk_page", "logo"]
