from pathlib import Path

import pytest

from pvgenome import InputError
from pvgenome._shipped import presets
from pvgenome.config._resolve import differences, parse_assignments, resolve, to_yaml


@pytest.mark.parametrize("preset", presets())
def test_a_resolved_config_is_accepted_back(preset):
    config = resolve(preset.upper(), {"learning_rate": 1e-5})
    Path("config.yaml").write_text(to_yaml(config))
    assert resolve("config.yaml", {}) == config


def test_a_file_changes_the_default_and_overrides_change_the_file():
    Path("mine.yaml").write_text("model:\ntraining:\n  learning_rate: 1e-4\n  epochs: 3\n", encoding="utf-8-sig")
    config = resolve("mine.yaml", parse_assignments(["training.epochs=5", "widths=[8]", "norm=none"]))
    assert (config.training.learning_rate, config.training.epochs) == (1e-4, 5)
    assert len(differences(resolve("default", {}), config)) == 4


def test_the_euclidean_twin_differs_only_in_its_layers():
    changes = differences(resolve("default", {}), resolve("euclidean", {}))
    assert [change.split()[0] for change in changes] == ["model.conv", "model.norm", "model.fc", "model.head"]


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("model.dropuot=0.1", "Did you mean model.dropout"),
        ("model.epochs=1", "training.epochs"),
        ("learningrate=1", "Did you mean learning_rate"),
        ("model.norm=gyor", "Did you mean gyro"),
        ("model.strand=3", "Choose from both, forward"),
        ("epochs=0", "training.epochs cannot be 0"),
        ("learning_rate=.nan", "finite"),
        ("K=0.5", "model.K cannot be 0.5"),
        ("widths=[8,8]", "equally long"),
        ("kernels=[4]", "odd"),
        ("widths=[8", "key=value"),
        ("epochs", "key=value"),
    ],
)
def test_a_mistake_is_named(assignment, message):
    with pytest.raises(InputError, match=message):
        resolve("default", parse_assignments([assignment]))


@pytest.mark.parametrize(
    ("preset", "changes", "message"),
    [
        ("euclidean", {"lift": True}, "lift needs a hyperbolic"),
        ("cnn", {"norm": "lorentz"}, "norm=lorentz needs .* set norm=batch"),
        ("cnn", {"residual": "gyro"}, "residual=gyro needs .* set residual=sum"),
        ("cnn", {"activation": "inner"}, "activation=inner lies inside"),
        ("paper", {"residual": "sum"}, "set bare_last_conv=false"),
        ("default", {"fc": "lorentz_gated", "fc_width": 1}, "2 or more"),
    ],
)
def test_a_combination_that_makes_no_sense_is_refused(preset, changes, message):
    with pytest.raises(InputError, match=message):
        resolve(preset, changes)


@pytest.mark.parametrize(
    ("text", "message"),
    [("model: [", "not valid YAML"), ("", "no settings"), ("modle:\n  dropout: 0.1", "Did you mean model.dropout")],
)
def test_a_bad_file_is_named(text, message):
    Path("mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        resolve("mine.yaml", {})
