"""What a call rests on: attribution to bases, and the first layer's motifs. Internal."""

from pvgenome.explain._explain import explanations, no_explanations
from pvgenome.explain._motifs import filter_motifs, meme_text

__all__ = ["explanations", "filter_motifs", "meme_text", "no_explanations"]
