"""The papers' graph experiments, on a small made-up graph."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from graphs import TABLES, Table
from pages import abridged
from papers import hgcn, pvnn
from papers.graph import read_graph
from papers.image_training import HEADS
from papers.results import Cell, Results
from papers.rows import BATCH, fit_rows
from papers.stopping import Budget

from pvgenome import InputError

ROOT = Path(__file__).parent.parent

pytestmark = pytest.mark.filterwarnings("ignore:There is a performance drop")


@pytest.fixture
def arrays():
    """Four clusters, with edges inside each."""
    rng, labels = np.random.default_rng(0), np.arange(400) % 4
    ends = rng.integers(400, size=900)
    edges = np.stack([ends, (ends + 4 * rng.integers(1, 100, size=900)) % 400], axis=1)
    return {"features": np.eye(6)[labels] + 0.1 * rng.normal(size=(400, 6)), "labels": labels, "edges": edges}


@pytest.fixture
def graph(arrays):
    np.savez("airport.npz", **arrays)
    return read_graph(Path("airport.npz"))


def script(*arguments, status=0):
    command = [sys.executable, ROOT / "benchmarks/graphs.py", "--data", ".", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
    return done


@pytest.mark.slow
def test_the_script_learns_and_runs_only_what_it_lacks_for_these_data(graph, arrays):
    flags = ["--dataset", "airport", "--epochs", 10, "--json"]
    first = json.loads(script(*flags, "--seeds", 1).stdout)
    assert (first["model"], first["protocol"]) == ("PVNN", "published")
    assert 0.9 < first["accuracy"] <= 1  # a fraction, not a percentage
    assert json.loads(script(*flags, "--seeds", 2).stdout)["by_seed"][0] == first["accuracy"]
    assert len(Path("paper-runs/graphs.csv").read_text().splitlines()) == 3

    np.savez("airport.npz", **arrays | {"labels": np.random.default_rng(1).permutation(arrays["labels"])})
    assert json.loads(script(*flags, "--seeds", 1).stdout)["accuracy"] < 0.7


@pytest.mark.slow
@pytest.mark.parametrize("model", pvnn.NETWORKS | pvnn.ABLATIONS)
def test_every_network_learns_the_clusters(graph, model):
    (best,) = pvnn.classify(graph, model, "sound", [0], Budget(20, 20))
    assert best.score > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("model", hgcn.HEADS)
def test_hgcn_learns_them_with_every_head(graph, model):
    assert hgcn.classify(graph._replace(name="toy"), model, "", [0], Budget(40, 40))[0].score > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("model", hgcn.FC_LAYERS)
def test_every_fc_layer_learns_the_links(graph, model):
    """With the features hidden in noise, an untrained network gets little. The clusters allow 0.875."""
    noise = torch.randn(400, 6, generator=torch.Generator().manual_seed(0))
    noisy = graph._replace(name="toy", features=torch.cat([graph.features, noise], dim=1) / 4)
    before, after = (hgcn.predict_links(noisy, model, "", [0], Budget(epochs, 200))[0].score for epochs in (1, 200))
    assert after > max(0.8, before + 0.1)


@pytest.mark.slow
def test_seeds_side_by_side_train_as_one_does_in_a_plain_loop(graph):
    rows, built = pvnn.rows_of(graph, "sound"), []
    rows = rows._replace(features=rows.features + torch.randn(400, 6, generator=torch.Generator().manual_seed(0)))

    def build():
        built.append(pvnn.ABLATIONS["GyroBN centroid"](*rows.sizes, 0.3))
        return built[-1]

    best = fit_rows(build, rows, [7, 3], Budget(4, 4), rate=0.05, decay=0.01, every=4)[1]
    network, rng = built[1].train(), torch.Generator().manual_seed(3)
    optimizer = torch.optim.Adam(network.parameters(), 0.05, weight_decay=0.01)
    for _ in range(4):
        for batch in rows.train[torch.randperm(len(rows.train), generator=rng)].split(BATCH):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(rows.features[batch]), rows.labels[batch]).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
    right = (network.eval()(rows.features).argmax(1) == rows.labels).double()
    assert [best.chosen_by, best.score] == pytest.approx([right[nodes].mean().item() for nodes in rows[3:]])


def test_only_the_published_protocol_merges_classes_and_chooses_on_the_test_nodes(graph):
    published, sound = (pvnn.rows_of(graph, protocol) for protocol in ("published", "sound"))
    assert (published.sizes, sound.sizes) == ((6, 2), (6, 4))
    assert torch.equal(published.choose, published.test)
    assert [len(nodes) for nodes in sound[2:]] == [280, 40, 80]
    assert sorted(torch.cat(sound[2:]).tolist()) == list(range(400))


def test_edges_count_once_and_non_edges_are_none_of_them(graph, arrays):
    linked = {frozenset(pair) for pair in arrays["edges"].tolist()}
    np.savez("both.npz", **arrays | {"edges": np.concatenate([arrays["edges"], arrays["edges"][:, ::-1], [[5, 5]]])})
    parts = hgcn.split_edges(read_graph(Path("both.npz")).edges)
    assert sorted(map(sorted, linked)) == sorted(torch.cat(parts).tolist())
    others = [frozenset(pair) for pair in hgcn.non_edges(graph.edges, 400, 20_000).tolist()]
    assert (len(others), {len(pair) for pair in others}, linked & set(others)) == (20_000, {2}, set())
    path = hgcn.mean_of_neighbours(torch.tensor([[0, 1], [1, 2]]), 4).to_dense()
    assert (path @ torch.tensor([2.0, 4, 9, 7])).tolist() == pytest.approx([3, 5, 6.5, 7])


@pytest.mark.parametrize(
    ("change", "phrase"),
    [({"edges": [[0, 400]]}, "number nodes from 0"), ({"labels": [0]}, "one label"), ({"labels": ["a"]}, "numeric")],
)
def test_a_broken_graph_is_refused(arrays, change, phrase):
    np.savez("broken.npz", **arrays | change)
    with pytest.raises(InputError, match=phrase):
        read_graph(Path("broken.npz"))


def test_the_docs_tables_are_those_of_the_results_file():
    file, page = ROOT / "benchmarks/papers/results.csv", (ROOT / "docs/graphs-and-images.md").read_text("utf-8")
    runs = pd.read_csv(file)
    data = dict(zip(runs["dataset"], runs["given"].str.split().str[0], strict=True))
    tables = TABLES | {"frozen": Table("frozen", HEADS, ["cifar100_subset", "cifar10_subset"], ["reduced"], (100, 10))}
    for name, (task, models, sets, protocols, (epochs, patience)) in tables.items():
        entries = product(sets, protocols, models)
        cells = [Cell(task, on, model, way, f"{data[on]} {epochs}/{patience}") for on, way, model in entries]
        assert f"<!-- {name} -->\n{abridged(name, Results(file).table(cells, 5))}\n<!-- end -->" in page


@pytest.mark.slow
def test_a_missing_graph_is_named():
    assert "There is no airport.npz" in script(status=2).stderr
