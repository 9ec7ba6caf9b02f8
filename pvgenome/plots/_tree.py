"""The dendrogram of classes."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pvgenome.analysis import Floats
from pvgenome.plots._style import COLOURS, PLAIN, canvas, short


def dendrogram(names: Sequence[str], linkage: Floats, *, title: str = "", ax: Axes | None = None) -> Figure:
    """The tree from ``analysis.class_tree``, with a line for each class."""
    from scipy.cluster import hierarchy

    figure, ax = canvas(ax, 7, min(1.2 + 0.19 * len(names), 200))
    tree = hierarchy.dendrogram(linkage, no_plot=True)
    for across, along in zip(tree["dcoord"], tree["icoord"], strict=True):
        ax.plot(across, along, color=COLOURS[0], linewidth=1.2)
    ax.set_yticks(
        range(5, 10 * len(names), 10),
        [short(names[leaf], 40) for leaf in hierarchy.leaves_list(linkage).tolist()],
        size=9,
        **PLAIN,
    )
    ax.set(xlim=(0, None), ylim=(0, 10 * len(names)), xlabel="distance between class means (average linkage)")
    ax.set_title(short(title, 90), **PLAIN)
    ax.spines[["top", "right", "left"]].set_visible(False)
    return figure
