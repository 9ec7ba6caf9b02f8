"""The command line, one thin file a command. Internal."""

__all__: list[str] = []
