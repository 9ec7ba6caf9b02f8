"""One block of the network."""

from torch import Tensor, nn

from pvgenome import geometry
from pvgenome.config import ModelConfig
from pvgenome.model._eager import Eager
from pvgenome.model._layers import Layers
from pvgenome.model._rows import cleared, max_pool, pooled_lengths
from pvgenome.nn import Conv


class Block(nn.Module):
    """Convolution, max-pooling, norm and activation.

    A residual block goes on with a second convolution and norm, adds its pooled input if that has its width,
    and ends with the activation again.
    """

    def __init__(self, config: ModelConfig, index: int, layers: Layers) -> None:
        super().__init__()
        place, width, kernel = f"block{index + 1}", config.widths[index], config.kernels[index]
        bare = config.bare_last_conv and index == len(config.widths) - 1
        self.lift = None if index else layers.lift(place, None, config.conv, dim=1)
        self.conv = layers.conv(place, [4, *config.widths][index], width, kernel, bare=bare)
        self.pool = config.pools[index]
        self.norm = None if bare else layers.norm(place, width)
        self.activation = None if bare else layers.activation(place)
        residual = config.residual != "none"
        self.second_conv = layers.conv(place, width, width, kernel) if residual else None
        self.second_norm = layers.norm(place, width) if residual else None
        self.join = config.residual if index > 0 and config.widths[index - 1] == width else "none"

    def forward(self, x: Tensor, lengths: Tensor | None, engine: Eager) -> tuple[Tensor, Tensor | None]:
        """Gives (batch, channels, length) with the origin in the padding, and the rows' new lengths."""
        shorter = pooled_lengths(lengths, self.pool)
        y = cleared(engine.stage(self.conv, self.norm, self.activation, x, lengths, self.pool, self.lift), shorter)
        if self.second_conv is not None:
            y = engine.stage(self.second_conv, self.second_norm, None, y, shorter)
            if self.join != "none":
                y = self._joined(max_pool(x, lengths, self.pool), y)
            y = cleared(engine.normalise(None, self.activation, y, None), shorter)
        return y, shorter

    def _joined(self, x: Tensor, y: Tensor) -> Tensor:
        if self.join == "sum":
            return x + y
        assert isinstance(self.conv, Conv)
        return geometry.add(x.mT, y.mT, self.conv.curvature()).mT
