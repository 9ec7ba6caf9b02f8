"""Every public name is documented with an example. pytest runs the examples themselves, with --doctest-modules."""

import inspect

import pytest

import pvgenome
from pvgenome import analysis, geometry, nn, plots


def documented(module):
    """The public functions and classes, and the methods of ``Model``, each with its own docstring."""
    members = {name: getattr(module, name) for name in module.__all__}
    if module is pvgenome:
        methods = inspect.getmembers(pvgenome.Model, inspect.isfunction)
        members |= {f"Model.{name}": method for name, method in methods if not name.startswith("_")}
    return {name: member.__doc__ or "" for name, member in members.items() if not inspect.ismodule(member)}


@pytest.mark.parametrize("module", [pvgenome, nn, geometry, analysis, plots], ids=lambda module: module.__name__)
def test_every_public_name_has_a_docstring_with_an_example(module):
    assert [name for name, text in documented(module).items() if ">>> " not in text] == []
