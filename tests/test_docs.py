"""The docs say what the code does."""

import doctest
import re
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from samples import library_records, planted_genome, write_bed, write_fasta

from pvgenome import analysis, geometry, nn, plots
from pvgenome._shipped import presets
from pvgenome.config._resolve import resolve

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "data/README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("example", [0, 1])
def test_the_examples_of_the_layers_run(example):
    names = {}
    exec(re.findall(r"```python\n(.*?)```", page("layers.md"), re.DOTALL)[example], names)
    assert names["accuracy"] > 0.9


@pytest.mark.slow
def test_the_example_of_the_measures_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", page("looking-inside.md"), re.DOTALL)[1], names)
    nearest = names["evidence"].query("rank == 1")["label"].to_numpy()
    assert (nearest == names["rows"]["label"][:100]).mean() > 0.9
    assert Path("map.png").exists()


def test_every_setting_preset_and_layer_is_documented():
    settings = [key for section in resolve("default", {}).model_dump().values() for key in section]
    assert [name for name in [*settings, *presets()] if f"`{name}`" not in page("models.md")] == []
    public = [re.sub("^(to|from)_", "", name) for name in [*nn.__all__, *geometry.__all__]]
    assert [name for name in public if f"`{name}`" not in page("layers.md")] == []
    assert [name for name in [*analysis.__all__, *plots.__all__] if f"`{name}" not in page("looking-inside.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(path):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        target = path.parent / name if name else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def comparable(line):
    """The line with single spaces, and with numbers cut to two decimals, as later ones depend on the machine."""
    return re.sub(r"(\.\d\d)\d+", r"\1", " ".join(line.split()))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["commands.md", "looking-inside.md", "howto/scan.md", "howto/library.md", "howto/annotate.md"]
)
def test_the_output_shown_under_a_command_is_what_it_prints(cli, name):
    """Except that of training, whose figures differ between machines."""
    shutil.copytree(ROOT / "examples", "examples")
    examples = re.findall(r"```console\n\$ pvgenome (?!train)(.*?)\n(.*?)```", page(name), re.DOTALL)
    assert examples
    for command, shown in examples:
        outcome = cli(*command.split())
        printed = [comparable(line) for line in (outcome.out + outcome.err).splitlines()]
        for line in shown.splitlines():
            start = comparable(line.removesuffix("..."))
            assert any(other.startswith(start) for other in printed), line


@pytest.mark.slow
def test_the_python_session_prints_what_is_shown():
    shutil.copytree(ROOT / "examples", "examples")
    failed, attempted = doctest.testfile(str(ROOT / "docs/commands.md"), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed


@pytest.mark.slow
@pytest.mark.parametrize("name", ["own-data.md", "library.md", "scan.md", "annotate.md"])
def test_the_commands_of_a_how_to_run(cli, name):
    shutil.copytree(ROOT / "examples", "examples")
    records, rows = planted_genome({"chr1": 15, "chr2": 5}, 0)
    write_fasta("genome.fa", records)
    write_bed("repeats.bed", rows)
    write_fasta("curated.fa", library_records(45))
    write_fasta("families.fa", [(name.split("#")[0] + "#Unknown", text) for name, text in library_records(5, seed=1)])
    lines = re.findall(r"^pvgenome (.*)", page(f"howto/{name}"), re.MULTILINE)
    assert lines
    for line in lines:
        words = line.split()
        brief = ["--epochs", 2, *["--set", "locator_steps=3"] * ("my-set" in words)] if words[0] == "train" else []
        assert cli(*words, *brief).status == 0, line
        assert all(Path(path).exists() for flag, path in pairwise(words) if flag in ("-o", "--out"))
