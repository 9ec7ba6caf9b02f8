"""A device whose values lie in the CPU's memory, but which acts as a GPU does.

It refuses an operation on tensors of two devices, and counts the ``transfers`` in each direction. Registering a backend
changes torch for good, so only a process of its own may import this.
"""

import collections
import sys

import torch
from lightning.fabric import Fabric
from lightning.fabric.accelerators import CPUAccelerator
from lightning.fabric.strategies import SingleDeviceStrategy
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

import pvgenome._model
import pvgenome.training

_setup_privateuseone_for_python_backend("simulated")
DEVICE = torch.device("simulated", 0)
aten = torch.ops.aten
transfers = collections.Counter()

# Their result is a number, or has a shape that depends on values. A GPU is waited for.
WAITING = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten._unique2, aten.equal, aten.bincount}
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        tensor = cls._make_wrapper_subclass(cls, values.shape, dtype=values.dtype, device=DEVICE, **layout)
        tensor.values_ = values
        return tensor

    def tolist(self):
        return self.cpu().tolist()

    def __deepcopy__(self, memo):
        copied = self.detach().clone().requires_grad_(self.requires_grad)
        return torch.nn.Parameter(copied, self.requires_grad) if isinstance(self, torch.nn.Parameter) else copied

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), named=None):
        return run(operation, *arguments, **(named or {}))


def run(operation, *arguments, **named):
    kind, given = operation.overloadpacket, [x for x in tree_leaves((arguments, named)) if torch.is_tensor(x)]
    local = [x for x in given if not isinstance(x, Remote)]
    stays = (named.get("device") or DEVICE).type != "cpu"
    if kind in (aten._to_copy, aten.copy_):
        stays = isinstance(given[0], Remote) if kind is aten.copy_ else stays
        if isinstance(given[-1], Remote) != stays:
            transfers["up" if stays else "down"] += 1
    elif kind in INDEXING and isinstance(given[0], Remote):
        transfers["up"] += sum(x.dim() > 0 for x in local)
        transfers["down"] += any(x.dtype == torch.bool for x in given[1:])
    elif any(x.dim() for x in local):
        raise RuntimeError(f"{operation} expected all tensors to be on the same device")
    unsized = kind is aten.repeat_interleave and named.get("output_size") is None
    transfers["down"] += kind in WAITING or unsized or (kind is aten.segment_reduce and not named.get("unsafe"))

    wrappers = {id(x.values_): x for x in given if isinstance(x, Remote)}
    arguments, named = tree_map(lambda x: x.values_ if isinstance(x, Remote) else x, (arguments, named))
    results = operation(*arguments, **(named | {"device": "cpu"} if "device" in named else named))
    if kind is aten._to_copy and not stays:
        return results
    if torch.Tag.inplace_view in operation.tags:
        return return_and_correct_aliasing(operation, (given[0], *arguments[1:]), named, given[0])
    wrappers |= {id(x): x for x in local}
    return tree_map(lambda x: wrappers[id(x)] if id(x) in wrappers else wrapped(x), results)


def wrapped(x):
    return Remote(x) if torch.is_tensor(x) else x


def upload(source, target, non_blocking=False):
    return run(aten.copy_.default, target, source)


library = torch.library.Library("aten", "IMPL")
for factory in (aten.empty.memory_format, aten.empty_strided.default):
    library.impl(factory, lambda *args, factory=factory, **named: run(factory, *args, **named), "PrivateUse1")
library.impl("_copy_from", upload, "PrivateUse1")
for factory in (aten.arange.default, aten.arange.start, aten.arange.start_step, aten.rand.generator, aten.eye.default):
    library.impl(factory, lambda *args, factory=factory, **named: run(factory, *args, **named), "PrivateUse1")
library.impl(aten.linspace.default, lambda *args, **named: run(aten.linspace.default, *args, **named), "PrivateUse1")


def use():
    """From now on pvgenome takes this device wherever it is not told to use the CPU."""
    generator = torch.Generator
    for module in (pvgenome._model, sys.modules["pvgenome.training._run"]):
        module.pick_device = lambda name, count=1: torch.device("cpu") if name == "cpu" else DEVICE

    class Anywhere(CPUAccelerator):
        def setup_device(self, device):
            pass

    def fabric(accelerator, **options):
        device = torch.device("cpu") if accelerator == "cpu" else DEVICE
        return Fabric(strategy=SingleDeviceStrategy(device, Anywhere()))

    class OnCpu(generator):
        def __new__(cls, device="cpu"):
            return generator()

    sys.modules["pvgenome.training._processes"].Fabric, torch.Generator = fabric, OnCpu
