"""Keeps the geometry out of half precision, in which g(x) - s<x, v> and its like have no digits left."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

from pvgenome.geometry import autocasting

_Method = TypeVar("_Method", bound=Callable[..., Tensor])


def full_precision(method: _Method) -> _Method:
    """Under autocast, run a layer's method with autocast off and with its tensors in float32 at least."""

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
