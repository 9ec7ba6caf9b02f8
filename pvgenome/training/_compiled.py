"""The setting ``compile``: training steps through ``torch.compile``, for as long as that is known to work."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from pvgenome.training._quiet import quiet

_log = logging.getLogger(__name__)

Batch = tuple[Tensor, ...]

_TOLERANCES = {"float32": 0.01, "bfloat16": 0.1}  # rounding can change which position wins a max-pooling
_COMPILER = ("torch._dynamo", "torch._functorch", "torch._inductor", "torch.fx")


class CompiledStep:
    """Calls ``step``, which sets a network's gradients and returns the loss, with the network compiled.

    The first batch is tried in both forms. If they differ, or if the compiled form fails in any step, forward or
    backward, one warning says so and that step and all later ones run in plain PyTorch.
    """

    def __init__(self, step: Callable[[Batch], Tensor], network: nn.Module, precision: str) -> None:
        self._step, self._network, self._tolerance = step, network, _TOLERANCES[precision]
        self._forward: Callable[..., Tensor] | None = None
        self._failed = False

    def __call__(self, batch: Batch) -> Tensor:
        """The batch's loss."""
        if not self._failed:
            try:
                if self._forward is None:
                    self._compile(batch)
                with self._compiled():
                    return self._step(batch)
            except Exception as error:  # the compiler has no common class of errors
                cause = str(getattr(error, "inner_exception", error)).strip().partition("\n")[0] or repr(error)
                _log.warning("Compiling failed, so training goes on in plain PyTorch: %.200s", cause)
                self._failed = True
        return self._step(batch)

    def _compile(self, batch: Batch) -> None:
        _log.info("Compiling the network, which can take minutes.")
        want = self._trial(batch)
        # With torch's own random numbers, both forms draw the same dropout masks.
        self._forward = torch.compile(self._network.forward, fullgraph=True, options={"fallback_random": True})
        with self._compiled():
            got = self._trial(batch)
        for name in want:
            if not (error := (got[name] - want[name]).norm()) <= self._tolerance * (size := want[name].norm()):
                raise ArithmeticError(f"in the first step, the error of the {name} is {error / size:.1%}")

    def _trial(self, batch: Batch) -> dict[str, Tensor]:
        """What a step gives. The norms' running statistics and the random state are left as they were."""
        buffers, parameters = list(self._network.buffers()), list(self._network.parameters())
        before, device = [buffer.clone() for buffer in buffers], parameters[0].device
        try:
            with torch.random.fork_rng([device] if device.type == "cuda" else []):
                loss = self._step(batch)
            gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
            changes = [new - old for new, old in zip(buffers, before, strict=True) if new.is_floating_point()]
            results = {"loss": [loss], "gradients": gradients, "running statistics": changes}
            return {name: torch.cat([part.flatten() for part in parts]) for name, parts in results.items() if parts}
        finally:
            for buffer, old in zip(buffers, before, strict=True):
                buffer.copy_(old)

    @contextmanager
    def _compiled(self) -> Iterator[None]:
        """Only for the step, so that validation and its other shapes compile nothing."""

        def forward(*arguments: object, **named: object) -> Tensor:
            assert self._forward is not None
            for x in tree_leaves((arguments, named)):
                if isinstance(x, Tensor):  # one graph for all numbers of rows and bases
                    torch._dynamo.maybe_mark_dynamic(x, list(range(x.dim())))
            return self._forward(*arguments, **named)

        self._network.forward = forward
        try:
            with quiet(*_COMPILER):
                yield
        finally:
            del self._network.forward
