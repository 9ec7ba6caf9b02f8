"""What is settled, or refused, before a training run loads torch: its settings, data and processes. Internal."""

from pvgenome.planning._plan import Plan, make_plan, refuse_other_config, steps_per_epoch, why_no_locator
from pvgenome.planning._pretrained import OwnModule, Pretrained
from pvgenome.planning._ranks import Ranks, find_ranks

__all__ = [
    "OwnModule",
    "Plan",
    "Pretrained",
    "Ranks",
    "find_ranks",
    "make_plan",
    "refuse_other_config",
    "steps_per_epoch",
    "why_no_locator",
]
