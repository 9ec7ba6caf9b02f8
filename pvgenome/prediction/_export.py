"""The network as one ONNX file."""

import copy
import importlib.util
import json
import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path

import torch
from torch import Tensor, nn

from pvgenome._atomic import write_atomically
from pvgenome._errors import InputError
from pvgenome.model import Network, Trained, one_hot

_OPSET = 18
_TOLERANCE = 1e-4
_LONGEST_CHECK = 2048


class _Exported(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).to("cpu", torch.float32)

    def forward(self, one_hot: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (rows, channels, length), lengths = one_hot.shape, None
        if self.network.config.readout == "flatten":
            # A row that is too long asks for a negative size, and so is an error and is not cut.
            one_hot = torch.cat([one_hot, one_hot.new_zeros(rows, channels, self.network.window - length)], dim=-1)
            lengths = torch.full((rows,), length)
        points, logits = self.network.points_and_logits(one_hot, lengths, None)
        return logits, logits.softmax(-1), points


def export(model: Trained, path: Path) -> float:
    """Write the file, and give the largest difference between its logits and PyTorch's on random DNA."""
    network, header = model.network, model.header
    if network.evidence:
        raise InputError("This model searches look-up tables, which ONNX cannot express. Export another model.")
    if not all(map(importlib.util.find_spec, ("onnx", "onnxscript", "onnxruntime"))):
        raise InputError("Export needs the extra 'onnx': pip install onnx onnxscript onnxruntime")
    module, window = _Exported(network).eval(), network.window
    # An axis that has size 0 or 1 anywhere in the example's pass would be fixed at that.
    length = window // 2 if network.config.readout == "flatten" else 20 + 2 * math.prod(network.config.pools)
    with _quiet():
        program = torch.onnx.export(
            module,
            (torch.empty(2, 4, length, dtype=torch.float32),),
            input_names=["one_hot"],
            output_names=["logits", "probabilities", "embedding"],
            dynamic_shapes=({0: "batch", 2: "length"},),
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    graph = proto.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer, *graph.value_info):
        del part.metadata_props[:]  # stack traces, which hold this machine's paths
    facts = {"classes": header.classes, "window": window, "curvature": 0.0 - network.embedding_c()}
    for key, value in (facts | {"pvgenome": header.model_dump()}).items():
        proto.metadata_props.add(key=key, value=json.dumps(value, ensure_ascii=False))

    content = proto.SerializeToString()
    difference, largest = _difference(module.network, content)
    if not difference <= _TOLERANCE * max(largest, 1):
        problem = f"ONNX Runtime's logits differ from PyTorch's by up to {difference:.1e} on random DNA"
        raise InputError(f"{problem}, so {path} was not written. Upgrade onnx, onnxscript and onnxruntime.")
    write_atomically(path, content)
    return difference


def _difference(network: Network, content: bytes) -> tuple[float, float]:
    """The largest difference between the two's logits, and the largest logit."""
    import onnxruntime

    session, longest = onnxruntime.InferenceSession(content), min(network.window, _LONGEST_CHECK)
    inputs = _random_dna(1, 20), _random_dna(3, longest)
    with torch.no_grad():
        expected = torch.cat([network(x) for x in inputs])
    found = torch.cat([torch.tensor(session.run(["logits"], {"one_hot": x.numpy()})[0]) for x in inputs])
    return float((found - expected).abs().max()), float(expected.abs().max())


def _random_dna(rows: int, length: int) -> Tensor:
    return one_hot(torch.randint(4, (rows, length), generator=torch.Generator().manual_seed(0)), torch.float32)


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter reports on its own progress, and on the absence of packages that it does not need here."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(StringIO()):
            yield
    finally:
        logging.disable(before)
