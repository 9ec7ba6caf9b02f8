"""Where the shipped presets, data sets and models are."""

from pathlib import Path

PACKAGE = Path(__file__).parent

# A wheel carries both folders inside the package; an editable install leaves them at the top of the checkout.
_ROOT = PACKAGE if (PACKAGE / "configs").is_dir() else PACKAGE.parent
CONFIGS = _ROOT / "configs"
DATA = _ROOT / "data"


def presets() -> list[str]:
    """The names of the shipped configs."""
    return sorted(path.stem for path in CONFIGS.glob("*.yaml"))
