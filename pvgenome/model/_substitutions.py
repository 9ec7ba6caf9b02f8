"""The logits of a long row with one base changed, without passing the whole row through the network each time."""

import math

import torch
from torch import Tensor, nn

from pvgenome.model._blocks import Block
from pvgenome.model._layers import CONV_CLASSES
from pvgenome.model._network import Network
from pvgenome.model._rows import max_pool, reverse_complement
from pvgenome.nn import PoincareConv1d, is_unmodified
from pvgenome.sequence import UNKNOWN

_SHORTEST_ROW = 512  # below this, whole rows are about as fast
_CELLS_READ = 5  # the cell of the change, the two that it can reach, and the context of those


class Substitutions:
    """Scores variants of one row of codes that each differ from it in one base.

    The first block's pools are cut into cells, no shorter than a filter's reach. A substitution changes three cells, so
    only those are convolved again, and the pools' maxima are put together from them and the unchanged ones.
    The k-mer counts are corrected likewise. Where that is not exact or does not pay, whole rows are scored.

    Attributes:
        at_once: How many variants to give ``logits`` in one call.
    """

    def __init__(self, network: Network, row: Tensor) -> None:
        self._network, self._row, self._strands = network, row, []
        self.at_once = network.rows_at_once(len(row))
        if cell := _cell_size(network, len(row)):
            block, both = network.blocks[0], network.config.strand == "both"
            assert isinstance(block, Block)
            strands = [row, reverse_complement(row.unsqueeze(0), None)[0]] if both else [row]
            self._strands = [_Strand(block, strand, cell) for strand in strands]
            self._counts = network.spectrum.counts(row.unsqueeze(0)) if network.spectrum else row.new_zeros(0)
            self.at_once = network.rows_at_once(_CELLS_READ * cell + math.ceil(len(row) / block.pool) * cell)

    def logits(self, positions: Tensor, bases: Tensor) -> Tensor:
        """(variants, classes): the logits with each of the bases at its position."""
        network, row = self._network, self._row
        if not self._strands:
            logits: Tensor = network(_read(row, torch.arange(len(row), device=row.device), positions, bases))
            return logits
        changes = [(positions, bases), (len(row) - 1 - positions, bases ^ 3)]
        pooled = torch.cat([strand.pooled(*change) for strand, change in zip(self._strands, changes, strict=False)])
        kmer_features = None
        if spectrum := network.spectrum:
            near = positions.unsqueeze(1) + torch.arange(1 - spectrum.size, spectrum.size, device=row.device)
            old, new = (spectrum.counts(_read(row, near, positions, base)) for base in (row[positions], bases))
            ends = torch.arange(-spectrum.end, spectrum.end, device=row.device).roll(spectrum.end) % len(row)
            kmer_features = spectrum(_read(row, ends, positions, bases), None, self._counts - old + new)
        return network.classify(network.embed(bases.unsqueeze(1), kmer_features=kmer_features, pooled=pooled))


def _cell_size(network: Network, length: int) -> int | None:
    if network.evidence or not is_unmodified(network, Network):
        return None
    if not (is_unmodified(block := network.blocks[0], Block) and block.reads_bases):
        return None
    # Some units of a Poincaré convolution pool their minimum.
    if length < _SHORTEST_ROW or not is_unmodified(block.conv, *CONV_CLASSES) or isinstance(block.conv, PoincareConv1d):
        return None
    sizes = range(max(network.config.kernels[0] // 2, 8), length // (2 * _CELLS_READ))
    return next((size for size in sizes if block.pool % size == 0), None)


def _read(row: Tensor, columns: Tensor, positions: Tensor, bases: Tensor) -> Tensor:
    """(variants, columns): each variant's codes in those columns. Outside the row they are unknown."""
    codes = row[columns.clamp(0, len(row) - 1)].masked_fill((columns < 0) | (columns >= len(row)), UNKNOWN)
    return torch.where(columns == positions.unsqueeze(1), bases.unsqueeze(1), codes)


class _Strand:
    """One strand's cells. An empty pool at each end gives the first and last cell neighbours."""

    def __init__(self, block: Block, row: Tensor, cell: int) -> None:
        self._block, self._row, self._cell, self._per_pool = block, row, cell, block.pool // cell
        cells = block.conv_and_pool(row.unsqueeze(0), None, cell)
        self._count, self._pools = cells.shape[-1], max_pool(cells, None, self._per_pool)[0].T
        ends = self._per_pool, self._per_pool + -self._count % self._per_pool
        cells = nn.functional.pad(cells[0], ends, value=-math.inf).T.unflatten(0, (-1, self._per_pool))
        # For each cell, the maximum of those before it in its pool, and of those after it.
        self._before = _exclusive_maxima(cells).flatten(0, 1)
        self._after = _exclusive_maxima(cells.flip(1)).flip(1).flatten(0, 1)

    def pooled(self, positions: Tensor, bases: Tensor) -> Tensor:
        """(variants, width, pools): what the block's convolution and pooling give for each variant."""
        cell, steps = self._cell, torch.arange(_CELLS_READ * self._cell, device=positions.device)
        starts = (positions // cell - 2) * cell
        codes = _read(self._row, starts.unsqueeze(1) + steps, positions, bases)
        changed = self._block.conv_and_pool(codes, (len(self._row) - starts).clamp_max(len(steps)), cell).mT[:, 1:4]
        cells = (positions // cell).unsqueeze(1) + steps[:3] - 1
        changed = changed.masked_fill(((cells < 0) | (cells >= self._count)).unsqueeze(-1), -math.inf)
        cells = cells + self._per_pool
        values = torch.cat([self._before[cells[:, :1]], changed, self._after[cells[:, 2:]]], dim=1)
        places = (cells // self._per_pool)[:, [0, 0, 1, 2, 2]].unsqueeze(-1).expand_as(values)
        pools = nn.functional.pad(self._pools, (0, 0, 1, 1)).expand(len(positions), -1, -1)
        return pools.scatter_reduce(1, places, values, "amax", include_self=False)[:, 1:-1].mT


def _exclusive_maxima(x: Tensor) -> Tensor:
    """Along the second of three axes, the maximum of the entries before each."""
    return nn.functional.pad(x.cummax(1).values, (0, 0, 1, -1), value=-math.inf)
