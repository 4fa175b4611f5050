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
