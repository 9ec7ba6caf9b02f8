"""The version, which hatch reads too."""

VERSION = "0.1.0"
