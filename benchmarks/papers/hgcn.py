"""The Busemann paper's graph experiments. It gives no settings, so these follow HGCN's paper where that has any."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from sklearn.metrics import f1_score, roc_auc_score
from torch import Tensor
from torch.nn import Dropout, Identity, Module, ReLU, Sequential
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot

from papers.graph import CITATIONS, Graph, split_off, summing_to_one
from papers.parts import BALL, AtOrigin, InParts, Lift
from papers.pvnn import tangent_head
from papers.stopping import Best, Budget
from pvgenome import InputError, geometry, nn

WIDTH = 16
C = 1.0
EDGES_A_STEP = 5000

# Each with the stretch of the model that it is published in: the ball or the hyperboloid.
HEADS: dict[str, tuple[Callable[..., Module], float]] = {
    "plain": (tangent_head, BALL),
    "Shimizu": (nn.ShimizuMLR, BALL),
    "pseudo-Busemann": (nn.PseudoBusemannMLR, BALL),
    "BMLR-P": (nn.BusemannMLR, BALL),
    "Lorentz": (nn.LorentzMLR, 1.0),
    "BMLR-L": (nn.BusemannMLR, 1.0),
}
FC_LAYERS: dict[str, tuple[Callable[..., Module], float]] = {
    "Möbius": (nn.MobiusLinear, BALL),
    "Poincaré FC": (partial(nn.PoincareLinear, bias=True), BALL),
    "BFC-P": (partial(nn.BusemannLinear, bias=True), BALL),
    "LTFC": (nn.TangentLinear, 1.0),
    "Lorentz FC": (nn.LorentzLinear, 1.0),
    "BFC-L": (partial(nn.BusemannLinear, bias=True), 1.0),
    "PV FC": (partial(nn.PVLinear, bias=True), 1.0),
}
_WITH_INNER_ACTIVATION = {"BFC-P", "BFC-L", "PV FC"}


class Recipe(NamedTuple):
    """What differs between the graphs."""

    decay: float = 0.0
    dropout: float = 0.0
    rate: float = 0.01
    relu: bool = True
    inner_tanh: bool = False


NODE_RECIPES = {"cora": Recipe(1e-3, 0.5, relu=False), "pubmed": Recipe(1e-3)}
LINK_RECIPES = {"cora": Recipe(1e-3, rate=0.03, inner_tanh=True), "pubmed": Recipe(rate=0.03)}


def classify(graph: Graph, model: str, _: str, seeds: list[int], budget: Budget) -> list[Best]:
    """F1: of class 1 if there are two classes, and otherwise the micro average, which is the accuracy."""
    return [_classify(graph, model, seed, budget) for seed in seeds]


def predict_links(graph: Graph, model: str, _: str, seeds: list[int], budget: Budget) -> list[Best]:
    """ROC AUC."""
    return [_predict_links(graph, model, seed, budget) for seed in seeds]


def _classify(graph: Graph, model: str, seed: int, budget: Budget) -> Best:
    torch.manual_seed(seed)
    (head, stretch), recipe = HEADS[model], NODE_RECIPES.get(graph.name, Recipe())
    labels, (train, valid, test) = graph.labels, graph.splits or _node_splits(graph, seed)
    points, classes = Lift(C, stretch)(_features(graph, graph.edges)), int(labels.max()) + 1
    neighbours, fc = (
        mean_of_neighbours(graph.edges, len(labels)),
        nn.MobiusLinear if stretch == BALL else nn.KleinLinear,
    )
    network = Sequential()
    for size in (points.shape[1], WIDTH):
        after = Sequential(ReLU() if recipe.relu else Identity(), Dropout(recipe.dropout))
        gather = AtOrigin(partial(torch.sparse.mm, neighbours), C)
        network.extend([InParts(fc(size, WIDTH, curvature=C)), gather, AtOrigin(after, C)])
    network.append(head(WIDTH, classes, curvature=C))

    def f1(logits: Tensor, nodes: Tensor) -> float:
        return float(f1_score(labels[nodes], logits[nodes].argmax(1), average="binary" if classes == 2 else "micro"))

    def loss(logits: Tensor) -> Tensor:
        return cross_entropy(logits[train], labels[train])

    return _fit(network, points, loss, lambda logits: (f1(logits, valid), f1(logits, test)), recipe, budget)


def _predict_links(graph: Graph, model: str, seed: int, budget: Budget) -> Best:
    torch.manual_seed(seed)
    (fc, stretch), recipe = FC_LAYERS[model], LINK_RECIPES.get(graph.name, Recipe())
    nodes, (train, valid, test) = len(graph.labels), split_edges(graph.edges)
    absent = non_edges(graph.edges, nodes, len(valid) + len(test)).split([len(valid), len(test)])
    points = Lift(C, stretch)(_features(graph, train))
    if recipe.inner_tanh and model in _WITH_INNER_ACTIVATION:
        fc = partial(fc, activation="tanh", bias=False)
    if model == "Lorentz FC":  # its initial weights are so small that any decay takes both layers to 0
        recipe = recipe._replace(decay=0.0)
    network = Sequential(InParts(fc(points.shape[1], WIDTH, curvature=C)), fc(WIDTH, WIDTH, curvature=C))

    def judged(x: Tensor, edges: Tensor, others: Tensor) -> tuple[Tensor, Tensor]:
        ends = (x.index_select(0, column) for column in torch.cat([edges, others]).T)
        logits = 2 - geometry.dist(next(ends), next(ends), C).flatten().square()
        return logits, (torch.arange(len(logits)) < len(edges)).float()

    def loss(x: Tensor) -> Tensor:
        edges = train[torch.randperm(len(train))[:EDGES_A_STEP]]
        return binary_cross_entropy_with_logits(*judged(x, edges, non_edges(train, nodes, len(edges))))

    def areas(x: Tensor) -> tuple[float, float]:
        first, second = (roc_auc_score(*judged(x, *pairs)[::-1]) for pairs in zip((valid, test), absent, strict=True))
        return float(first), float(second)

    return _fit(network, points, loss, areas, recipe, budget)


def _fit(
    network: Module,
    points: Tensor,
    loss: Callable[[Tensor], Tensor],
    scores: Callable[[Tensor], tuple[float, float]],
    recipe: Recipe,
    budget: Budget,
) -> Best:
    """Adam on the whole graph. ``scores`` are those of validation and test. A run that diverges keeps its best."""
    optimizer, best = torch.optim.Adam(network.parameters(), recipe.rate, weight_decay=recipe.decay, fused=True), Best()
    for epoch in range(1, budget.epochs + 1):
        optimizer.zero_grad()
        loss(network.train()(points)).backward()
        optimizer.step()
        if budget.checks(epoch, 10):
            with torch.no_grad():
                outputs = network.eval()(points)
            if outputs.isfinite().all():
                best.offer(epoch, *scores(outputs))
            if best.stalled(epoch, budget):
                break
    return best


def _features(graph: Graph, known: Tensor) -> Tensor:
    """Airport's also give each node's degree among the known edges, one-hot up to 5, and a constant."""
    features = graph.features
    if graph.name == "airport":
        degrees = known.flatten().bincount(minlength=len(features)).clamp_max(5)
        features = torch.cat([features, one_hot(degrees, 6), torch.ones(len(features), 1)], dim=1)
    return summing_to_one(features) if graph.name in {*CITATIONS, "airport"} else features


def _node_splits(graph: Graph, seed: int) -> list[Tensor]:
    """Split the nodes 70/15/15, or for Disease 30/10/60."""
    valid, test = (0.1, 0.6) if graph.name == "disease_lp" else (0.15, 0.15)
    rest, tested = split_off(torch.arange(len(graph.labels)), graph.labels, test, seed)
    return [*split_off(rest, graph.labels, valid / (1 - test), seed), tested]


def split_edges(edges: Tensor) -> tuple[Tensor, ...]:
    """Split the edges 85/5/10 at random."""
    return edges[torch.randperm(len(edges))].tensor_split([int(0.85 * len(edges)), int(0.9 * len(edges))])


def non_edges(edges: Tensor, nodes: int, count: int) -> Tensor:
    """Random pairs (count, 2) of two nodes that are not among the edges, which have their lower node first."""
    if len(edges) == nodes * (nodes - 1) // 2:
        raise InputError("Every pair of nodes is linked, so there is nothing to tell the links from.")
    code, found = torch.tensor([nodes, 1]), edges[:0]
    while len(found) < count:
        pairs = torch.randint(nodes, (count - len(found) + 64, 2))
        pairs = torch.stack(pairs.aminmax(dim=1), dim=1)
        found = torch.cat([found, pairs[(pairs[:, 0] != pairs[:, 1]) & ~torch.isin(pairs @ code, edges @ code)]])
    return found[:count]


def mean_of_neighbours(edges: Tensor, nodes: int) -> Tensor:
    """The sparse matrix that averages over each node and its neighbours."""
    pairs = torch.cat([edges, edges.flip(1), torch.arange(nodes).unsqueeze(1).expand(-1, 2)]).T
    weights = 1 / pairs[0].bincount()[pairs[0]]
    return torch.sparse_coo_tensor(pairs, weights, (nodes, nodes), check_invariants=True).coalesce()
