"""K-mer counts beside the filters: max-pooling asks only whether a motif occurs, not how often or at which end."""

import math

import torch
from torch import Tensor, nn

from pvgenome.model._rows import as_base_codes, before_end, reverse_complement
from pvgenome.nn import MaskedBatchNorm
from pvgenome.sequence import UNKNOWN

_END, _END_KMER = 12, 4


class Spectrum(nn.Module):
    """The k-mers of ``size`` bases in the whole row, and the 4-mers at its two ends, each counted inwards.

    Classes of repeats differ in their ends: TG...CA for LTRs, TC...CTAG for Helitrons, poly-A for SINEs.
    """

    end = _END

    def __init__(self, size: int, scale: float, *, both_strands: bool) -> None:
        super().__init__()
        self.size = size
        self.scale, self.both_strands, self.width = scale, both_strands, 4**size + 4**_END_KMER
        self.whole, self.ends = _KmerFrequencies(size), _KmerFrequencies(_END_KMER)

    def forward(self, x: Tensor, lengths: Tensor | None, counts: Tensor | None = None) -> Tensor:
        """Codes or one-hot channels -> (batch, width). Counting passes no gradient to the input.

        If the whole rows' ``counts`` are given, only the ends of x are read.
        """
        codes = as_base_codes(x)
        strands = torch.stack([codes, reverse_complement(codes, lengths)], dim=1)
        if lengths is not None:
            strands = strands.masked_fill(~before_end(codes, lengths), UNKNOWN)
        if counts is None:
            counts = self.whole.counts(strands if self.both_strands else strands[:, :1])
        return self.scale * torch.cat([self.whole(counts), self.ends(self.ends.counts(strands[..., :_END]))], dim=-1)

    def counts(self, codes: Tensor) -> Tensor:
        """(batch, length) -> (batch, 4^size): how often each k-mer occurs in rows without padding."""
        strands = [codes, reverse_complement(codes, None)] if self.both_strands else [codes]
        return self.whole.counts(torch.stack(strands, dim=1))

    def attribute_to_bases(self, codes: Tensor, attribution: Tensor) -> Tensor:
        """Spreads each k-mer's ``attribution`` (width) evenly over its bases in one row of codes: (length)."""
        strands = torch.stack([codes, reverse_complement(codes.unsqueeze(0), None)[0]])
        counted, per_base = 2 if self.both_strands else 1, attribution.new_zeros(strands.shape)
        per_base[:counted] += self.whole.attribute_to_bases(strands[:counted], attribution[: self.whole.count])
        per_base[:, :_END] += self.ends.attribute_to_bases(strands[:, :_END], attribution[self.whole.count :])
        return per_base[0] + per_base[1].flip(0)


class _KmerFrequencies(nn.Module):
    """The square roots of the k-mers' frequencies, centred, at a length of about 1."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size, self.count = size, 4**size
        self.norm = MaskedBatchNorm(self.count, eps=0.5 / self.count)  # large, so that rare k-mers are not blown up

    def counts(self, codes: Tensor) -> Tensor:
        """(batch, pieces, length) -> (batch, 4^size)."""
        bins, counts = self._bins(codes).flatten(1), self.norm.weight.new_zeros(codes.shape[0], self.count + 1)
        return counts.scatter_add(1, bins, counts.new_ones(()).expand(bins.shape))[:, :-1]

    def forward(self, counts: Tensor) -> Tensor:
        """Counts (batch, 4^size) -> features of the same shape."""
        centred: Tensor = self.norm((counts / counts.sum(1, keepdim=True).clamp_min(1)).sqrt())
        return centred / math.sqrt(self.count)

    def attribute_to_bases(self, codes: Tensor, attribution: Tensor) -> Tensor:
        """(pieces, length), (4^size) -> (pieces, length)."""
        bins = self._bins(codes)
        each = nn.functional.pad(attribution, (0, 1))[bins] / bins.flatten().bincount()[bins]
        return nn.functional.pad(each, (self.size - 1, 0)).unfold(-1, self.size, 1).mean(-1)

    def _bins(self, codes: Tensor) -> Tensor:
        """The k-mer that starts at each position."""
        # An unknown base is a digit so large that its k-mers fall in one last bin, which is dropped.
        digits = codes.int().masked_fill(codes >= UNKNOWN, self.count)
        digits = nn.functional.pad(digits, (0, self.size), value=self.count)
        kmers = digits[..., : -self.size]
        for shift in range(1, self.size):
            kmers = digits[..., shift : shift - self.size].add(kmers, alpha=4)
        return kmers.clamp_max(self.count).long()
