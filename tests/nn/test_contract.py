"""What every layer promises."""

import pytest
import torch
from layer_samples import LAYERS, disturbed
from torch.testing import assert_close

from pvgenome import nn

pytestmark = [pytest.mark.usefixtures("seeded_doubles"), pytest.mark.parametrize("name", LAYERS)]


def example(name, *batch, dtype=torch.float64):
    layer = LAYERS[name].make(curvature=nn.Curvature(0.5, dtype=dtype), dtype=dtype)
    return layer, torch.randn(*batch, *LAYERS[name].row, dtype=dtype)


def test_every_parameter_and_the_curvature_get_a_gradient_at_their_initial_values(name):
    layer, x = example(name, 5)
    output = layer(x)
    (output * torch.randn_like(output)).sum().backward()
    gradients = {key: parameter.grad.abs().max() for key, parameter in layer.named_parameters()}
    assert any(key.endswith("curvature.raw") for key in gradients)
    assert min(gradients.values()) > 1e-6, gradients


@pytest.mark.parametrize("offset", [0, 3])
def test_gradients_match_finite_differences(name, offset):
    layer, x = example(name, 4)
    names, parameters = zip(*disturbed(layer).named_parameters(), strict=True)

    def call(x, *values):
        return torch.func.functional_call(layer, dict(zip(names, values, strict=True)), x)

    assert torch.autograd.gradcheck(call, ((x - x.mean(0) + offset).requires_grad_(), *parameters), fast_mode=True)


def test_in_evaluation_a_row_depends_neither_on_its_batch_nor_on_the_batch_shape(name):
    layer, x = example(name, 2, 1, 3)
    disturbed(layer)(x)
    together = layer.eval()(x)
    assert together.shape[:3] == (2, 1, 3)
    assert_close(together.flatten(0, 2), torch.stack([layer(row) for row in x.flatten(0, 2)]))
    assert layer(x[0, 0, :0]).shape == (0, *together.shape[3:])


@pytest.mark.parametrize("training", [True, False])
def test_float32_outputs_and_gradients_are_finite_from_0_to_1e7(name, training):
    for size in (0, 1e-20, 1e-6, 1, 1e2, 1e4, 1e7):
        layer, x = example(name, 6, dtype=torch.float32)
        x = (size * x).requires_grad_()
        output = layer.train(training)(x)
        assert output.isfinite().all(), size
        gradients = torch.autograd.grad(output.tanh().sum(), [x, *layer.parameters()])
        assert all(gradient.isfinite().all() for gradient in gradients), size


def test_it_is_made_on_any_device_and_restored_from_its_state(name):
    layer, x = example(name, 5)
    disturbed(layer)(x)
    empty = LAYERS[name].make(device="meta", dtype=torch.float32)
    assert {(tensor.is_meta, tensor.dtype) for tensor in empty.state_dict().values()} <= {
        (True, torch.float32),
        (True, torch.int64),
    }
    assert "K=-1" in repr(empty)
    empty.load_state_dict(layer.state_dict(), assign=True)
    assert torch.equal(empty.eval()(x), layer.eval()(x))


def test_reset_parameters_gives_a_new_layer(name):
    layer, x = example(name, 5)
    disturbed(layer)(x)
    torch.manual_seed(1)
    layer.apply(lambda part: getattr(part, "reset_parameters", lambda: None)())
    torch.manual_seed(1)
    assert_close(layer.state_dict(), example(name, 5)[0].state_dict())


@pytest.mark.parametrize("given", [torch.float32, torch.bfloat16], ids=str)
def test_autocast_leaves_the_geometry_in_float32(name, given):
    layer, x = example(name, 5, dtype=torch.float32)
    x = x.to(given)
    with torch.autocast("cpu", dtype=torch.bfloat16):
        output = disturbed(layer)(x)
    assert_close(output, layer(x.float()), rtol=0, atol=0)


@pytest.mark.slow
def test_it_compiles_without_a_graph_break(name):
    torch.compiler.reset()
    layer, x = example(name, 5, dtype=torch.float32)
    arguments = (x, x[:, 0] > x[:, 0].min()) if "BatchNorm" in name else (x,)
    compiled = torch.compile(layer, backend="eager", fullgraph=True)
    with torch.autocast("cpu", dtype=torch.bfloat16):
        assert_close(compiled(*arguments), layer(*arguments))
