"""The script of docs/howto/custom-layer.md runs as a user's own file, and prints what the page shows."""

import re
import runpy
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/howto/custom-layer.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_script_trains_its_own_layer_and_prints_what_the_page_shows(capsys):
    script, shown = (re.search(rf"```{kind}\n(.*?)```", PAGE, re.DOTALL)[1] for kind in ("python", "text"))
    assert len(script.splitlines()) < 40
    Path("my_layer.py").write_text(script, encoding="utf-8")
    layer = runpy.run_path("my_layer.py")["network"].fc
    printed, numbers = capsys.readouterr().out, re.compile(r"\d+\.?\d*")
    assert numbers.sub("", printed) == numbers.sub("", shown)
    assert [*map(float, numbers.findall(printed))] == pytest.approx([*map(float, numbers.findall(shown))], abs=0.02)
    assert layer.gate.abs().min() > 0
    assert layer.bias.abs().min() > 0
