"""What the tests and the docstring examples have in common. The tests' own fixtures are in tests/conftest.py."""

from pathlib import Path

import pytest

SLOW_FIXTURES = {"trained", "scanner", "librarian", "te_model", "browser"}
SLOW_CALLS = ("pvgenome.train(", ".export(", 'load("TEs")')


@pytest.fixture(autouse=True)
def own_folders(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Run in an empty folder, so that nothing sees the developer's runs or downloads."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PVGENOME_DATA", str(tmp_path / "downloads"))


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--quick", action="store_const", dest="markexpr", const="not slow", help='short for -m "not slow"')


@pytest.hookimpl(tryfirst=True)  # before -m deselects
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Mark as slow every test that needs a trained model or a browser, and every example that takes seconds."""
    for item in items:
        slow_example = isinstance(item, pytest.DoctestItem) and any(
            call in example.source for example in item.dtest.examples for call in SLOW_CALLS
        )
        if slow_example or SLOW_FIXTURES.intersection(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.slow)
