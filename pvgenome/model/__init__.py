"""The network and its file. Internal."""

__all__: list[str] = []
