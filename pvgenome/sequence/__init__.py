"""DNA and its files, without torch. Internal."""

__all__: list[str] = []
