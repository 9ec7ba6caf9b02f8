"""What is drawn is read back from the figures."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch
from matplotlib.contour import ContourSet
from sklearn.metrics import average_precision_score

from pvgenome import InputError, analysis, nn, plots
from pvgenome.plots._scores import calibration_curve, html_confusion, learning_curves, precision_recall_curves
from pvgenome.plots._style import picture


def classes_in_disk(count):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(count), 12)
    angles = labels * 5 / count + rng.normal(size=len(labels)) * 0.01
    x = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(1, 5, (len(labels), 1))
    return analysis.project(x, 1.0), np.array([f"family {label}" for label in labels])


def test_each_of_42_classes_has_its_own_mark_and_its_name_beside_it():
    flat, labels = classes_in_disk(42)
    (ax,) = plots.disk(flat, labels).axes
    marks = [(dots.get_facecolor().tobytes(), dots.get_paths()[0].vertices.tobytes()) for dots in ax.collections[:42]]
    assert len(set(marks)) == 42
    places = {text.get_text(): complex(*text.get_position()) for text in ax.texts if "family" in text.get_text()}
    assert set(places) == set(labels)
    for name, place in places.items():
        assert abs(np.angle(place / complex(*flat.disk[labels == name].mean(0)))) < 0.05
    assert min(abs(a - b) for a, b in combinations(places.values(), 2)) > 0.05


def test_the_title_and_the_caption_lie_within_the_picture():
    figure = plots.disk(*classes_in_disk(2), title="A title")
    picture(figure, dpi=figure.dpi)
    for text in (figure.axes[0].title, figure.axes[0].xaxis.label):
        assert all(figure.bbox.contains(*corner) for corner in text.get_window_extent().corners())


def test_no_point_is_lost_among_hundreds_of_classes():
    flat, labels = classes_in_disk(200)
    (ax,) = plots.disk(flat, labels).axes
    assert sum(len(dots.get_offsets()) for dots in ax.collections[:57]) == len(labels)
    assert "(other classes)" in [text.get_text() for text in ax.texts]


def test_the_boundaries_of_an_mlr_are_circles_that_meet_the_rim_at_right_angles():
    torch.manual_seed(0)
    head, (flat, labels) = nn.PVMLR(2, 3), classes_in_disk(3)
    head.r.data = torch.tensor([0.4, -1.0, 1.5])
    (ax,) = plots.boundaries(flat, labels, head, sorted(set(labels))).axes
    contours = [line for line in ax.collections if isinstance(line, ContourSet)]
    lines = [line.get_paths()[0].vertices for line in contours if line.linestyles == "--"]
    assert len(lines) == 3
    for line in lines:
        right = 1 + (line**2).sum(1)  # |p - m|^2 = |m|^2 - 1
        np.testing.assert_allclose(2 * line @ np.linalg.lstsq(2 * line, right)[0], right, atol=5e-3)
    with pytest.raises(InputError, match="fc_width=2"):
        plots.boundaries(analysis.project(np.eye(3), 1.0), ["a"] * 3, head, ["a"])


def test_each_of_60_regions_is_named_inside_it_or_by_a_line_that_ends_in_it():
    sites = torch.tensor(np.random.default_rng(0).normal(size=(60, 2)), dtype=torch.float32)
    names = [f"family {index}" for index in range(60)]

    def winner(*place):
        return names[int((sites - torch.tensor(place)).norm(dim=1).argmin())]

    figure = plots.boundaries(analysis.project(sites.numpy(), 0), names, lambda x: -torch.cdist(x, sites), names)
    picture(figure, dpi=figure.dpi)
    (ax,) = figure.axes
    texts = [text for text in ax.texts if text.get_text() in names]
    assert sorted(text.get_text() for text in texts) == sorted(names)
    in_place = [text for text in texts if hasattr(text, "xy")]
    assert 20 < len(in_place) < 60
    for text in in_place:
        assert winner(*ax.transData.inverted().transform(text.get_window_extent().corners().mean(0))) == text.get_text()
    on_rim = {text.get_text(): text.get_position() for text in texts if text not in in_place}
    assert len(ax.lines) == len(on_rim)
    for start, end in (line.get_xydata() for line in ax.lines):
        assert winner(*start) == min(on_rim, key=lambda name: np.linalg.norm(on_rim[name] - end))


def test_the_dendrogram_names_its_leaves_as_plain_text():
    figure = plots.dendrogram(*analysis.class_tree([[0, 1], [9, 9], [0, 1.1]], ["$a\\b$", "far", "_near"], 1.0))
    assert [text.get_text() for text in figure.axes[0].get_yticklabels()] == ["far", "$a\\b$", "_near"]
    assert picture(figure).startswith(b"\x89PNG")


def test_a_logos_letters_are_as_tall_as_their_importance():
    rows = {"id": "a", "position": [1, 2, 3], "base": list("ANT"), "class": "c", "importance": [2.0, 9.0, -0.5]}
    (ax,) = plots.logo(pd.DataFrame(rows)).axes
    boxes = [patch.get_path().get_extents() for patch in ax.patches]
    np.testing.assert_allclose(
        [(box.intervalx.mean(), box.y0, box.y1) for box in boxes], [(1, 0, 2), (3, -0.5, 0)], 0, 1e-6
    )
    with pytest.raises(InputError, match="one explained record"):
        plots.logo(pd.concat([pd.DataFrame(rows)] * 2))


def test_the_curves_give_scikit_learns_average_precision():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    probabilities = torch.tensor(np.eye(2)[truth] + rng.normal(size=(200, 2))).softmax(1).numpy()
    legend = precision_recall_curves(probabilities, truth, ["_a", "b"]).axes[0].get_legend()
    expected = {
        f"{name}: {average_precision_score(truth == k, probabilities[:, k]):.3f}" for k, name in enumerate(["_a", "b"])
    }
    assert {text.get_text() for text in legend.get_texts()} == expected


def test_of_very_many_classes_the_matrix_shows_the_confused_ones():
    counts = np.eye(300, dtype=np.int64) * 5
    counts[250, 299] = 2
    rows = re.findall("<tr>(.*?)</tr>", html_confusion(counts, [f"c{index}" for index in range(300)]))
    header, *_, confused, last = (re.sub("<.*?>", " ", row).split() for row in rows)
    assert (header[-2:], confused, last) == (["c250", "c299"], ["c250", "5", "2"], ["c299", "5"])


def test_no_legend_covers_a_curve_or_leaves_the_picture():
    rng = np.random.default_rng(0)
    curvatures = {f"curvature_block{block}": -rng.random(5) for block in range(5)}
    history = pd.DataFrame({"epoch": range(5), "train_loss": 1, "valid_loss": 2, "valid_mcc": 0.5, **curvatures})
    figures = [
        *(figure for figure, _ in learning_curves(history, 2)),
        precision_recall_curves(rng.random((99, 9)), np.arange(99) % 9, ["DNA/hAT-Charlie of a long name"] * 9),
        calibration_curve(rng.random(99), rng.random(99) > 0.5),
    ]
    for figure in figures:
        picture(figure, dpi=figure.dpi)
        (ax,) = figure.axes
        box = ax.get_legend().get_window_extent()
        assert box.y1 <= ax.xaxis.label.get_window_extent().y0
        assert all(figure.bbox.contains(*corner) for corner in box.corners())


def test_the_disks_text_can_be_read_390_pixels_wide_and_no_two_ring_labels_touch():
    flat, labels = classes_in_disk(12)
    figure = plots.disk(analysis.project(30 * flat.points, 1.0), labels, title="A title")
    picture(figure, dpi=figure.dpi)
    texts = [*figure.axes[0].texts, figure.axes[0].xaxis.label]
    assert min(text.get_size() for text in texts) / 72 * 390 / figure.get_figwidth() >= 9
    assert all(figure.bbox.contains(*corner) for text in texts for corner in text.get_window_extent().corners())
    rings = [text.get_window_extent() for text in texts if text.get_text()[0].isdigit()]
    assert rings
    assert not any(first.overlaps(second) for first, second in combinations(rings, 2))


def test_a_class_of_repeats_has_one_colour_whatever_lies_beside_it():
    def colour(names):
        flat, labels = classes_in_disk(len(names))
        dots = plots.disk(flat, [names[int(label.split()[1])] for label in labels]).axes[0].collections
        place = flat.disk[labels == f"family {names.index('LTR/Gypsy')}"]
        return next(own.get_facecolor().tolist() for own in dots if np.array_equal(own.get_offsets(), place))

    assert colour(["LTR/Gypsy", "DNA"]) == colour(["mine", "LINE/L1", "LTR/Copia", "LTR/Gypsy"])
