"""The docs say what the code does."""

import re
from itertools import pairwise
from pathlib import Path

import pytest
import torch
from samples import library_records, planted_genome, write_bed, write_fasta

from pvgenome import analysis, geometry, nn, plots
from pvgenome._shipped import presets
from pvgenome.config._resolve import resolve

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_example_of_the_layers_runs():
    names = {}
    torch.manual_seed(0)
    exec(re.search(r"```python\n(.*?)```", page("layers.md"), re.DOTALL)[1], names)
    assert names["accuracy"] > 0.9


@pytest.mark.slow
def test_the_example_of_the_measures_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", page("looking-inside.md"), re.DOTALL)[1], names)
    nearest = names["evidence"].query("rank == 1")["label"].to_numpy()
    assert (nearest == names["rows"]["label"][:100]).mean() > 0.8
    assert Path("map.png").exists()


def test_every_setting_preset_and_layer_is_documented():
    settings = [key for section in resolve("default", {}).model_dump().values() for key in section]
    assert [name for name in [*settings, *presets()] if f"`{name}`" not in page("models.md")] == []
    public = [re.sub("^(to|from)_", "", name) for name in [*nn.__all__, *geometry.__all__]]
    assert [name for name in public if f"`{name}`" not in page("layers.md")] == []
    assert [name for name in [*analysis.__all__, *plots.__all__] if f"`{name}" not in page("looking-inside.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_to_files(path):
    targets = re.findall(r"\]\((?!http)([^)#]+)", path.read_text(encoding="utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["own-data.md", "library.md", "scan.md"])
def test_the_commands_of_a_how_to_run(cli, name):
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
