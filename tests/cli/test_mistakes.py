import subprocess
import sys

import pytest
import typer
from samples import INPUTS

import pvgenome
from pvgenome.cli._main import app

WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from pvgenome.cli._main import main; main()"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --dataset SINES-familes", "Did you mean SINE-families"),
        ("train --dataset LINEs", "pvgenome data download LINEs"),
        ("train --dataset SINEs --config papr", "Did you mean paper"),
        ("train --dataset SINEs --set model.widht=3", "Did you mean model.widths"),
        ("train --dataset SINEs --set model.readout=flaten", "Did you mean flatten"),
        ("train --dataset SINEs --device cdua", "Did you mean cuda"),
        ("train --dataset SINEs --epochs 0", "training.epochs cannot be 0"),
        ("evaluate --dataset SINE", "Did you mean SINEs"),
        ("evaluate --dataset SINEs --split tset", "Did you mean test"),
        ("predict a.fa --model SIENs", "Did you mean SINEs"),
        ("predict a.fa", "a.fa does not exist"),
        ("predict a.fa --model .", "has no model.safetensors"),
    ],
)
def test_a_mistake_is_refused_in_one_line_before_torch_loads(arguments, message):
    command = [sys.executable, "-c", WITHOUT_TORCH, *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_training_from_a_file_without_labels_says_what_is_needed(cli):
    assert cli("train", "--dataset", INPUTS / "p_plain.fa").refused("no labelled record", ">name#Class")


def test_help_and_version(cli):
    assert "model.dropout=0.2" in cli("train", "--help").out
    assert cli("--version").out == f"pvgenome {pvgenome.__version__}\n"


def test_every_argument_and_option_has_a_sentence_of_help():
    commands, helps = [typer.main.get_command(app)], {}
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        helps |= {f"{command.name} {parameter.name}": parameter.help or "" for parameter in command.params}
    assert "build seed" in helps
    assert [name for name, text in helps.items() if not text.endswith(".") or text.startswith("Default")] == []
