"""Turns a preset or file, and overrides, into a checked config."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pvgenome._errors import InputError, unknown
from pvgenome._shipped import CONFIGS, presets
from pvgenome.config._schema import Config, ModelConfig, TrainingConfig

_FIELDS = {
    **{f"model.{name}": field for name, field in ModelConfig.model_fields.items()},
    **{f"training.{name}": field for name, field in TrainingConfig.model_fields.items()},
}
_SHORT = {full.split(".")[1]: full for full in _FIELDS}


def resolve(source: Config | str | Path, overrides: Mapping[str, object]) -> Config:
    """The default preset, changed by the config, preset or file ``source`` and then by ``overrides``."""
    base = _flatten(source.model_dump()) if isinstance(source, Config) else _read(_locate(source))
    return _validated(_read(CONFIGS / "default.yaml"), base, overrides)


def read_stored(path: Path) -> Config:
    """A run's settings. One that its release lacked gets the schema's default, which is what that release did."""
    return _validated(_read(path))


def resumed(stored: Config, source: str | Path | None, overrides: Mapping[str, object]) -> Config:
    """The settings that a command asks for when it resumes a run: the run's own, but for those that it states.

    Presets change between releases, so naming the preset nearest to the run states nothing.
    """
    own, stated = _flatten(stored.model_dump()), _read(_locate(source)) if source else {}
    if (name := str(source).lower()) in presets():
        default = _read(CONFIGS / "default.yaml")
        whole = {preset: _merged(default, _read(_locate(preset)), overrides) for preset in presets()}
        distances = {preset: sum(value != own[key] for key, value in whole[preset].items()) for preset in whole}
        stated = whole[name] if distances[name] > min(distances.values()) else {}
    return _validated(own, stated, overrides)


def _validated(*layers: Mapping[str, object]) -> Config:
    values: dict[str, dict[str, object]] = {"model": {}, "training": {}}
    for key, value in _merged(*layers).items():
        section, name = key.split(".")
        values[section][name] = value
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        raise InputError(_explain(error.errors()[0])) from None


def _merged(*layers: Mapping[str, object]) -> dict[str, object]:
    return {_full_key(key): value for settings in layers for key, value in settings.items()}


def parse_assignments(assignments: Iterable[str]) -> dict[str, object]:
    """Overrides from ``key=value`` texts, whose values are YAML."""
    overrides: dict[str, object] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        try:
            overrides[key.strip()] = yaml.safe_load(text)
        except yaml.YAMLError:
            equals = ""
        if not (equals and text.strip()):
            raise InputError(f"--set takes key=value, as in model.widths=[32,32,64], not {assignment!r}.")
    return overrides


def to_yaml(config: Config) -> str:
    """Every setting, in the form that ``resolve`` reads."""
    return yaml.safe_dump(config.model_dump(), sort_keys=False, default_flow_style=None)


def differences(old: Config, new: Config) -> list[str]:
    """A phrase for each setting that differs."""
    before, after = _flatten(old.model_dump()), _flatten(new.model_dump())
    return [f"{key} was {before[key]} and is now {after[key]}" for key in before if before[key] != after[key]]


def _locate(source: str | Path) -> Path:
    if str(source).lower() in presets():
        return CONFIGS / f"{str(source).lower()}.yaml"
    if not Path(source).is_file():
        raise InputError(f"{unknown('preset', str(source), presets())} No config file has that path either.")
    return Path(source)


def _read(path: Path) -> dict[str, object]:
    try:
        document = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise InputError(
            f"{path} holds no settings. Write them under 'model:' and 'training:', as a run's config.yaml does."
        )
    return _flatten(document)


def _flatten(document: Mapping[Any, Any]) -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in document.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{name}": setting for name, setting in value.items()}
        elif value is not None or key not in Config.model_fields:
            flat[str(key)] = value
    return flat


def _full_key(key: str) -> str:
    """No name occurs in both sections, so the section may be left out."""
    if key in _FIELDS or key in _SHORT:
        return _SHORT.get(key, key)
    misplaced = _SHORT.get(key.rpartition(".")[2])
    raise InputError(unknown("config key", key, [misplaced] if misplaced else _FIELDS if "." in key else _SHORT))


def _explain(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"][:2]))
    if error["type"] == "literal_error":
        return unknown(key, str(error["input"]), get_args(_FIELDS[key].annotation))
    if error["type"] == "value_error":
        return f"In the {key} settings, {error['ctx']['error']}."
    value = "that" if isinstance(error["input"], list | dict) else repr(error["input"])
    return f"{key} cannot be {value}. {error['msg']}."
