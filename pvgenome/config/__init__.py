"""Settings and presets, without torch, so that a mistake is refused at once. Internal."""

__all__: list[str] = []
