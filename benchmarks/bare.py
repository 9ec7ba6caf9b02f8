"""The shapes of the default and paper presets in nothing but ``torch.nn``, channels last."""

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval


class Bare(nn.Module):
    """Takes one-hot (batch, 4, length), without padding."""

    def __init__(self, preset: str, length: int) -> None:
        super().__init__()
        self.both_strands = preset == "default"
        if self.both_strands:
            self.body = nn.Sequential(
                nn.Conv2d(4, 1024, (1, 27), padding=(0, 13)),
                nn.MaxPool2d((1, 512), ceil_mode=True),
                nn.BatchNorm2d(1024),
                nn.ReLU(),
            )
            self.top = nn.Sequential(nn.Dropout(0.3), nn.Linear(2048, 128), nn.Linear(128, 2))
        else:
            self.body = nn.Sequential(
                nn.Conv2d(4, 32, (1, 9), padding=(0, 4)),
                nn.BatchNorm2d(32),
                nn.Tanh(),
                nn.Conv2d(32, 32, (1, 9), padding=(0, 4)),
            )
            self.top = nn.Sequential(nn.Dropout(0.1), nn.Linear(32 * length, 528), nn.Tanh(), nn.Linear(528, 2))

    def fold(self) -> None:
        """For evaluation, fold a batch norm that follows its convolution into that."""
        conv, norm = self.body[0].eval(), self.body[1].eval()
        if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            self.body[0], self.body[1] = fuse_conv_bn_eval(conv, norm), nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        """Logits (batch, 2)."""
        x = torch.cat([x, x.flip(1, 2)]) if self.both_strands else x
        y = self.body(x.unsqueeze(2).contiguous(memory_format=torch.channels_last)).squeeze(2)
        if self.both_strands:
            y = torch.maximum(*torch.cat([y.amax(-1), y.mean(-1)], dim=1).chunk(2))
        logits: Tensor = self.top(y.flatten(1))
        return logits
