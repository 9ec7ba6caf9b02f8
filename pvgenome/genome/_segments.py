"""Finds the bins that are repeat, and cuts them into segments, each of one label's evidence."""

import numpy as np
import torch

from pvgenome._track_layout import GENOME_BIN_SIZE as BIN
from pvgenome.genome._evidence import Evidence
from pvgenome.jit import Array, compiled
from pvgenome.model import Segmenter, exact_inference

_SWITCH_BITS = 24  # that it costs to change the label within a run of bins
_NO_EVIDENCE_BITS = -0.5  # for each bin. A label loses more, so it is not carried across a long stretch without any
_STRAND_SWITCH = 5
_EDGE_POWER, _PEAK_POWER = 4 / 3, 1 / 2  # which make 0.4 and 0.71 of a threshold of 0.5
_FEWEST_BINS, _LONGEST_DIP = 2, 3
_OUTSIDE = -1  # the state of a bin that is no repeat. Any other state is a label and a strand


def detect(evidence: Evidence, gaps: Array, segmenter: Segmenter) -> Array:
    """The probability that each bin is part of an element, read both ways. It is 0 in the bins ``gaps``."""
    tracks = torch.from_numpy(evidence.tracks).unsqueeze(0).to(next(segmenter.parameters()).device)
    with exact_inference():
        logits = (segmenter(tracks) + segmenter(tracks.flip(1)).flip(1)) / 2
    return logits[0].sigmoid().cpu().numpy() * ~gaps


def segments(evidence: Evidence, probabilities: Array, threshold: float, tops: Array) -> Array:
    """(segments, 2), in order and without overlaps."""
    leaves = np.setdiff1d(np.arange(len(tops)), tops[tops != np.arange(len(tops))])
    states = _states(_repeat_bins(probabilities, threshold), evidence.label_bits, evidence.strands, leaves, tops)
    states = np.pad(states, 1, constant_values=_OUTSIDE)
    cuts, around = np.flatnonzero(np.diff(states)), np.pad(probabilities, 2)
    before, after, around = states[cuts], states[cuts + 1], around[cuts + np.arange(4)[:, None]]
    edges = cuts * BIN + (after == _OUTSIDE) * _overhang(*around[:3]) - (before == _OUTSIDE) * _overhang(*around[:0:-1])
    edges = np.maximum.accumulate(edges.clip(0, len(probabilities) * BIN))
    return np.c_[edges[:-1], edges[1:]][(after[:-1] != _OUTSIDE) & (edges[:-1] < edges[1:])]


def _repeat_bins(probabilities: Array, threshold: float) -> Array:
    """Hysteresis: a run goes on a little below the threshold, but it must reach well above it somewhere.

    Two runs are joined across a short and shallow dip.
    """
    inside = (probabilities >= threshold**_EDGE_POWER) & (probabilities > 0)
    runs = np.cumsum(~inside)
    reached = np.bincount(runs, probabilities >= threshold**_PEAK_POWER) > 0
    inside &= reached[runs]
    gaps = np.cumsum(inside)
    lengths, deep = np.bincount(gaps, ~inside), np.bincount(gaps, (probabilities < threshold**2) | (probabilities == 0))
    dips = (lengths <= _LONGEST_DIP) & (deep == 0)
    dips[[0, -1]] = False
    return inside | dips[gaps]


def _overhang(inner: Array, edge: Array, outer: Array) -> Array:
    """How many bases a run reaches beyond its edge bin, given the probabilities of that and of its neighbours."""
    return (BIN * ((edge + outer) / np.maximum(inner, edge).clip(1e-6) - 1).clip(-0.45, 0.45)).astype(np.int64)


@compiled
def _states(inside: Array, bits: Array, strands: Array, leaves: Array, tops: Array) -> Array:
    states, first = np.full(len(inside), _OUTSIDE), 0
    for last in range(len(inside) + 1):
        if last < len(inside) and inside[last]:
            continue
        if last - first >= _FEWEST_BINS:
            sense = _best_path(np.stack((strands[first:last], -strands[first:last]), axis=1), _STRAND_SWITCH)
            states[first:last] = 2 * _best_path(_leaf_bits(bits[first:last], leaves, tops), _SWITCH_BITS) + sense
            _absorb_short_runs(states[first:last])
        first = last + 1
    return states


@compiled
def _leaf_bits(bits: Array, leaves: Array, tops: Array) -> Array:
    """(bins, leaves + 1). Evidence for an order counts half for each leaf under it. The last is for no evidence."""
    out = np.full((len(bits), len(leaves) + 1), _NO_EVIDENCE_BITS, np.float32)
    for bin_ in range(len(bits)):
        for state, leaf in enumerate(leaves):
            of_order = bits[bin_, tops[leaf]]
            out[bin_, state] = max(bits[bin_, leaf], min(of_order, of_order / 2))
    return out


@compiled
def _best_path(bits: Array, switch: int) -> Array:
    """Viterbi's path through (bins, states), on which a change of state costs ``switch``."""
    scores, best = np.zeros(bits.shape[1], np.float32), np.zeros(len(bits) + 1, np.int64)
    switched = np.zeros(bits.shape, np.bool_)
    for bin_ in range(len(bits)):
        fresh = scores[best[bin_]] - switch
        for state in range(len(scores)):
            switched[bin_, state], scores[state] = fresh > scores[state], max(scores[state], fresh) + bits[bin_, state]
        best[bin_ + 1] = scores.argmax()
    path, state = np.empty(len(bits), np.int64), best[-1]
    for bin_ in range(len(bits) - 1, -1, -1):
        path[bin_], state = state, best[bin_] if switched[bin_, state] else state
    return path


@compiled
def _absorb_short_runs(states: Array) -> None:
    """Give each the state of the run before it, or else of the one after."""
    start = 0
    for end in range(1, len(states) + 1):
        if end < len(states) and states[end] == states[start]:
            continue
        neighbour = states[start - 1] if start else states[min(end, len(states) - 1)]
        short = end - start < _FEWEST_BINS
        if short:
            states[start:end] = neighbour
        if start or not short:
            start = end
