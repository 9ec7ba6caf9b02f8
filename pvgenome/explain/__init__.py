"""What a call rests on: attribution to bases, and the first layer's motifs. Internal."""

from pvgenome.explain._explain import columns, explanations
from pvgenome.explain._motifs import filter_motifs, meme_text

__all__ = ["columns", "explanations", "filter_motifs", "meme_text"]
