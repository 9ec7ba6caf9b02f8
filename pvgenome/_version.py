"""The version, which hatch reads too."""

__version__ = "0.1.0"
