"""Prints pip constraints that keep the torch and the NumPy 1 that this interpreter already has."""

from importlib.metadata import version
from importlib.util import find_spec

TESTED_TORCH = "2.13.0"

print(f"torch=={version('torch') if find_spec('torch') else TESTED_TORCH}")
if find_spec("numpy") and version("numpy").startswith("1."):
    print("numpy<2")
