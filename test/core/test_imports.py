import subprocess
import sys

CHECK = """
import gc
from indoor3d_core.imports import import_for_good
assert import_for_good("fractions").Fraction(1, 2) == 0.5
frozen = gc.get_freeze_count()
assert frozen and gc.isenabled()
later = [[] for _ in range(1000)]
import_for_good("fractions")
assert gc.get_freeze_count() <= frozen
try:
    import_for_good("no_such_module")
except ImportError:
    assert gc.isenabled()
    print("raised")
"""


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.strip()


def test_only_a_first_import_freezes_and_the_collector_always_resumes():
    assert python(CHECK) == "raised"


def test_the_api_imports_no_slow_library_before_it_is_used():
    assert python("import sys, indoor3d; print({'torch', 'scipy', 'numba', 'pydantic'} & set(sys.modules))") == "set()"
