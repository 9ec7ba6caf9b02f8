"""A package uses only what the others export. The direction of the imports is held by import-linter."""

import ast
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "pvgenome"


def private_imports(source, package):
    """The imports of ``pvgenome.<other>._name``. The top level's own private modules serve every package."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    paths = (name.split(".") for name in names)
    return [
        ".".join(path)
        for path in paths
        if path[0] == "pvgenome" and len(path) > 2 and path[1] != package and path[2].startswith("_")
    ]


def test_no_import_reaches_into_another_packages_private_module():
    found = {
        str(path.relative_to(SOURCE)): private_imports(path.read_text("utf-8"), path.relative_to(SOURCE).parts[0])
        for path in SOURCE.rglob("*.py")
    }
    assert "cli/_main.py" in found
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "line", ["import pvgenome.nn._conv", "from pvgenome.nn import _conv", "from pvgenome.nn._conv import PVConv1d"]
)
def test_each_form_of_a_private_import_is_noticed(line):
    assert private_imports(line, "model")
    assert not private_imports(line, "nn")
