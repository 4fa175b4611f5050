import os
import subprocess
import sys

import pytest
import torch

from indoor3d_core.vision.attention import attend


@pytest.mark.parametrize(("tokens", "spread"), [(1, 1), (37, 0.1), (433, 0.5), (64, 100)])
def test_bfloat16_attention_is_softmax_attention(tokens, spread):
    torch.manual_seed(tokens)
    query, key, value = (torch.randn(3, 2, tokens, 64) * torch.tensor([spread, 1, 1])[:, None, None, None]).bfloat16()
    key += 3  # as DINOv2's keys have: a large part that they share
    expected = (query.double() @ key.double().mT).softmax(2) @ value.double()
    errors = (attend(query, key, value) - expected).norm(dim=2) / expected.norm(dim=2)
    assert errors.isfinite().all() and errors.median() < 0.03


SIDE_BY_SIDE = """
from concurrent.futures import ThreadPoolExecutor
import torch
from indoor3d_core.vision.attention import attend

parts = torch.randn(3, 5, 433, 64).bfloat16()
torch.set_num_threads(2)
shared = attend(*parts)
with ThreadPoolExecutor(4, initializer=torch.set_num_threads, initargs=[1]) as pool:
    for alone in pool.map(lambda _: attend(*parts), range(40)):
        torch.testing.assert_close(alone, shared, atol=0.02, rtol=0.02)
"""


def test_threads_attend_side_by_side_on_numbas_own_pool():
    environment = os.environ | {"NUMBA_THREADING_LAYER": "workqueue", "NUMBA_NUM_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", SIDE_BY_SIDE], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
