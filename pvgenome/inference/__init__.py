"""What a trained model does. Internal."""

__all__: list[str] = []
