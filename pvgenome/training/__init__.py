"""Training runs; the only place that imports Lightning and torchmetrics. Internal."""

__all__: list[str] = []
