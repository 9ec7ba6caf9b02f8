"""The dendrogram of classes."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pvgenome.analysis import Floats
from pvgenome.plots._style import COLOURS, PLAIN, canvas, short


def dendrogram(names: Sequence[str], linkage: Floats, *, title: str = "", ax: Axes | None = None) -> Figure:
    """Draw the dendrogram of the classes, with a leaf for each.

    Args:
        names: The class names, as from `analysis.class_tree`.
        linkage: SciPy's linkage matrix, shape (classes - 1, 4), as from `analysis.class_tree`.
        title: The plot's title.
        ax: The axes to draw on. By default, a new figure is made.

    Returns:
        The figure.

    Example:
        >>> from pvgenome import analysis, plots
        >>> names, linkage = analysis.class_tree([[0, 1], [0, 1.2], [5, 0]], ["Copia", "Gypsy", "SINE"], c=1.0)
        >>> [leaf.get_text() for leaf in plots.dendrogram(names, linkage).axes[0].get_yticklabels()]
        ['SINE', 'Copia', 'Gypsy']
    """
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
