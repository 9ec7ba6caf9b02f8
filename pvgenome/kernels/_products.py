"""An FC layer's matrix product together with the lengths of its rows, which a large matrix then never rescales."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable


def products_and_lengths(x: Tensor, z: Tensor) -> tuple[Tensor, Tensor]:
    """x (batch, in), z (out, in) -> x z^T, and |z_k|."""
    products, lengths = _Products.apply(x, z)
    return products, lengths


class _Products(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, z: Tensor) -> tuple[Tensor, Tensor]:
        lengths = torch.linalg.vector_norm(z, dim=1)
        ctx.save_for_backward(x, z, lengths)
        return x @ z.T, lengths

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_products: Tensor, grad_lengths: Tensor) -> tuple[Tensor, Tensor]:
        x, z, lengths = ctx.saved_tensors
        stretch = (grad_lengths / lengths).where(lengths > 0, 0)
        return grad_products @ z, (grad_products.T @ x).addcmul_(z, stretch.unsqueeze(1))
