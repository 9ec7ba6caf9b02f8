"""Labelled data sets and where to find them, without torch. Internal."""

__all__: list[str] = []
