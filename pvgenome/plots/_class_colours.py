"""The colour of a class of repeats, which is the same in every picture and page."""

import zlib

import numpy as np
from matplotlib.colors import to_hex, to_rgb

from pvgenome.labels import (
    SATELLITE,
    SIMPLE_REPEAT,
    UNKNOWN_LABEL,
    is_element_order,
    order_and_superfamily,
    translation,
)
from pvgenome.plots._style import COLOURS, GREY

# Okabe and Ito's colours, and then Paul Tol's.
_ORDERS = dict(zip(["LTR", "LINE", "SINE", "DNA", "tRNA", "RC", SATELLITE], COLOURS, strict=True))
_ORDERS |= {SIMPLE_REPEAT: "#DDCC77", "rRNA": "#882255", "PLE": "#332288", UNKNOWN_LABEL: GREY}
_OTHERS = "#999933", "#661100", "#44AA99", "#AA4499"

# A superfamily has its order's hue, mixed with white or black. Those that are common together lie far apart.
_TINTS = -0.35, 0.45, -0.6, 0.68, 0.22, -0.18
_COMMON = [
    "Gypsy L1 Alu hAT",
    "Copia L2 tRNA MIR TcMar",
    "ERVL CR1 MULE-MuDR",
    "ERV1 RTE CMC-EnSpm",
    "Pao I-Jockey PIF-Harbinger",
    "ERVK R1 P",
]


def is_repeat_class(label: str) -> bool:
    """Whether the label is one in any known vocabulary."""
    order = order_and_superfamily(translation(label).name or label)[0]
    return order in _ORDERS or is_element_order(order)


def class_colour(label: str) -> str:
    """As ``#rrggbb``. It depends on the label alone."""
    order, superfamily = order_and_superfamily(translation(label).name or label)
    colour = np.array(to_rgb(_ORDERS.get(order) or _OTHERS[zlib.crc32(order.encode(errors="replace")) % len(_OTHERS)]))
    places = (at for at, names in enumerate(_COMMON) if superfamily in names.split())
    tint = _TINTS[next(places, zlib.crc32(superfamily.encode(errors="replace"))) % len(_TINTS)] if superfamily else 0
    tint *= superfamily != "Helitron"  # which is all of its order
    red, green, blue = colour + abs(tint) * ((tint > 0) - colour)
    return to_hex((red, green, blue))
