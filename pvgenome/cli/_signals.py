"""Turns SIGTERM and Ctrl-C into exceptions, which unlike the default action let half-written files be removed."""

import os
import signal
import sys
import threading
import traceback
from types import FrameType


def stop_on_signals() -> None:
    """From now on SIGTERM raises ``SystemExit`` and Ctrl-C ``KeyboardInterrupt``, at a place where they get through."""
    signal.signal(signal.SIGTERM, _stop)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, _stop)
    sys.unraisablehook = _repeat_if_dropped


def _stop(number: int, frame: FrameType | None) -> None:
    # LLVM calls back into Python while numba compiles. An exception there is dropped, and the compilation then fails.
    if any(caller.f_globals.get("__name__", "").startswith("llvmlite.") for caller, _ in traceback.walk_stack(frame)):
        _send_soon(number)
    else:
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


def _repeat_if_dropped(dropped: "sys.UnraisableHookArgs") -> None:
    """Python also drops an exception that is raised in a finaliser."""
    if dropped.exc_type in (KeyboardInterrupt, SystemExit):
        _send_soon(signal.SIGINT if dropped.exc_type is KeyboardInterrupt else signal.SIGTERM)
    else:
        sys.__unraisablehook__(dropped)


def _send_soon(number: int) -> None:
    timer = threading.Timer(0.02, os.kill, (os.getpid(), number))
    timer.daemon = True
    timer.start()
