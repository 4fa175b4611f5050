"""Large libraries, imported without the garbage collector's repeated walks through them."""

import gc
import sys
from importlib import import_module
from types import ModuleType


def import_for_good(name: str) -> ModuleType:
    """Import a module, and hide all that is then alive from later collections, including the one at exit.

    This is for programs as they start. A library must leave its caller's collector alone.
    """
    if name in sys.modules:
        return import_module(name)
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()
