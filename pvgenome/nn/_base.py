"""What the layers have in common: a curvature, float32 under autocast, fused kernels and distributed statistics."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeGuard, TypeVar, cast

import torch
from torch import Tensor, distributed, nn

from pvgenome.geometry import autocasting
from pvgenome.nn._curvature import Curvature

_Method = TypeVar("_Method", bound=Callable[..., Tensor])
_Module = TypeVar("_Module", bound=nn.Module)
_kernels_allowed = ContextVar("kernels_allowed", default=True)


class CurvedLayer(nn.Module):
    """A layer that reads a curvature on every pass: a shared ``Curvature``, or a fixed c given as a number."""

    def __init__(
        self, curvature: Curvature | float, device: torch.device | str | None, dtype: torch.dtype | None
    ) -> None:
        super().__init__()
        if not isinstance(curvature, Curvature):
            curvature = Curvature(curvature, learnable=False, device=device, dtype=dtype)
        self.curvature = curvature

    def reset_parameters(self) -> None:
        """Return the layer's own parameters to their initial values. The curvature, which may be shared, stays."""


class AlongAxis(CurvedLayer):
    """A layer whose points lie along the axis ``dim``. If that is not given, it is the class's own."""

    dim = -1
    _dim_is_assumed = False

    def __init__(
        self,
        dim: int | None,
        curvature: Curvature | float,
        device: torch.device | str | None,
        dtype: torch.dtype | None,
    ) -> None:
        super().__init__(curvature, device, dtype)
        self._dim_is_assumed = dim is None and self.dim == -1
        self.dim = self.dim if dim is None else dim

    def _points_last(self, x: Tensor, size: int | None = None) -> Tensor:
        """x with ``dim`` as its last axis, which must have that size. The axis is never guessed."""
        name, cure = type(self).__name__, "After a convolution, pass dim=1 or use the layer's 1d form."
        if size is not None and x.shape[self.dim] != size:
            raise ValueError(f"{name} expects {size} coordinates along dim={self.dim}, not {tuple(x.shape)}. {cure}")
        if self._dim_is_assumed and x.dim() > 2 and size in (None, x.shape[1]):
            doubt = f"{name} cannot tell which axis of {tuple(x.shape)} holds the coordinates"
            raise ValueError(f"{doubt}. If it is the last, pass dim=-1. {cure}")
        return x.movedim(self.dim, -1)


def empty_parameter(*shape: int, device: torch.device | str | None, dtype: torch.dtype | None) -> nn.Parameter:
    """A parameter for ``reset_parameters`` to fill."""
    return nn.Parameter(torch.empty(shape, device=device, dtype=dtype))


def full_precision(method: _Method) -> _Method:
    """Under autocast, run a layer's method with autocast off and with its tensors in float32 at least.

    In half precision, differences such as g(x) - s<x, v> have no digits left.
    """

    def guarded(self: Any, *arguments: Any, **named: Any) -> Tensor:
        x = arguments[0] if arguments else next(value for value in named.values() if value is not None)
        if not autocasting(x):
            return method(self, *arguments, **named)
        with torch.autocast(x.device.type, enabled=False):
            return method(self, *map(_widened, arguments), **{key: _widened(value) for key, value in named.items()})

    # torch.compile allows a few variants for each code object, which all layers would otherwise share.
    guarded.__code__ = guarded.__code__.replace(co_name=method.__name__)
    return cast(_Method, functools.update_wrapper(guarded, method))


def _widened(value: Any) -> Any:
    return value.float() if isinstance(value, Tensor) and value.dtype in (torch.float16, torch.bfloat16) else value


class Fusable(nn.Module):
    """A module whose ``forward`` chooses between a fused CPU kernel and plain PyTorch."""

    fused = False

    def _can_fuse(self, *tensors: Tensor) -> bool:
        """Whether the kernels are switched on, and can take these inputs and weights."""
        return (
            self.fused
            and all(runs_eagerly_on_cpu(tensor) and tensor.dtype == torch.float32 for tensor in tensors)
            and _kernels_allowed.get()
        )


def set_fused(module: nn.Module, fused: bool = True) -> None:
    """Switch the fused CPU kernels on or off, for every layer in a module that has one.

    They are off in a new layer. They give the same values and gradients in less time, but no second derivative, and are
    compiled on first use. A layer still takes plain PyTorch for anything but float32 on a CPU, and under
    ``torch.compile``, export and ``torch.func``.

    Args:
        module: A model or a single layer.
        fused: Whether to use the kernels.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> model = torch.nn.Sequential(nn.PVLinear(8, 4), nn.PVMLR(4, 2))
        >>> nn.set_fused(model)
        >>> model[0].fused
        True
    """
    for layer in module.modules():
        if isinstance(layer, Fusable):
            layer.fused = fused


def runs_eagerly_on_cpu(x: Tensor) -> bool:
    """Whether x has values that Python can read at no cost: it is on a CPU, and no compiler or transform traces it."""
    if torch.compiler.is_compiling() or torch._C._is_tracing() or torch._C._are_functorch_transforms_active():
        return False
    return x.is_cpu and x.numel() > 0


@contextmanager
def without_kernels() -> Iterator[None]:
    """Inside, all layers that this thread calls use plain PyTorch."""
    token = _kernels_allowed.set(False)
    try:
        yield
    finally:
        _kernels_allowed.reset(token)


def is_unmodified(layer: nn.Module | None, *kinds: type[_Module]) -> TypeGuard[_Module]:
    """Whether the layer is exactly one of these classes, with no hook and no replaced ``forward``.

    Only then may a parent merge it with a neighbour instead of calling it. The fast path of
    ``torch.nn.TransformerEncoderLayer`` gives way to hooks likewise.
    """
    if layer is None or type(layer) not in kinds or "forward" in layer.__dict__:
        return False
    hooks = layer._forward_hooks or layer._forward_pre_hooks or layer._backward_hooks or layer._backward_pre_hooks
    return not (hooks or nn.modules.module._has_any_global_hook())


class BatchStatistics(nn.Module):
    """A layer that takes every sum over its batch through ``_total``."""

    shared = False

    def _total(self, local: Tensor) -> Tensor:
        total: Tensor = _Total.apply(local) if self.shared else local
        return total


def share_statistics(module: nn.Module, shared: bool = True) -> None:
    """Make the norms in a module take their training statistics over all processes of a distributed run.

    ``torch.nn.SyncBatchNorm`` does this only for torch's own norms. The processes must then run each training pass
    together. Their batches may differ in size.

    Args:
        module: A model or a single layer.
        shared: False returns to each process's own statistics.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> model = torch.nn.Sequential(nn.PVLinear(8, 4), nn.GyroBatchNorm(4))
        >>> nn.share_statistics(model)
        >>> model[1].shared
        True
    """
    for layer in module.modules():
        if isinstance(layer, BatchStatistics):
            layer.shared = shared


class _Total(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, local: Tensor) -> Tensor:
        total = local.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        total: Tensor = _Total.apply(grad)
        return total
