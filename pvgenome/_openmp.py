"""How OpenMP's threads wait for work. torch and the fused kernels both run on them."""

import os
import sys

# GNU OpenMP (Linux) counts spins, 300,000 by default. LLVM's and Intel's (macOS, Windows) count ms, 200 by default.
_SHORT_WAIT = {"GOMP_SPINCOUNT": "1000", "KMP_BLOCKTIME": "0"}
_USER_SETTINGS = (*_SHORT_WAIT, "OMP_WAIT_POLICY", "KMP_LIBRARY")


def limit_spinning() -> None:
    """Make idle threads sleep soon, unless the user has chosen how they wait.

    On a busy machine, a spinning thread holds the core that its partner needs, and a step takes several times as long.
    OpenMP reads these variables once, as torch loads it, so after that the environment is left alone.
    """
    if "torch" not in sys.modules and not any(name in os.environ for name in _USER_SETTINGS):
        os.environ.update(_SHORT_WAIT)
