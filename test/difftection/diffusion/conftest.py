import json

import pytest
import torch


@pytest.fixture(scope="session")
def hub_base(tmp_path_factory):
    """A seeded pipeline with Stable Diffusion 1's structure, but narrow, saved by diffusers itself."""
    from diffusers import AutoencoderKL, PNDMScheduler, StableDiffusionPipeline, UNet2DConditionModel
    from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

    torch.manual_seed(0)
    folder, words = tmp_path_factory.mktemp("hub") / "narrow", tmp_path_factory.mktemp("words")
    (words / "vocab.json").write_text(json.dumps({"!": 0, "a</w>": 1, "<|startoftext|>": 2, "<|endoftext|>": 3}))
    (words / "merges.txt").write_text("#version: 0.2\n")
    text = {"hidden_size": 12, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    StableDiffusionPipeline(
        vae=AutoencoderKL(
            down_block_types=["DownEncoderBlock2D"] * 4,
            up_block_types=["UpDecoderBlock2D"] * 4,
            block_out_channels=[8] * 4,
            norm_num_groups=4,
        ),
        unet=UNet2DConditionModel(
            block_out_channels=(8, 16, 24, 24), norm_num_groups=4, cross_attention_dim=12, attention_head_dim=2
        ),
        text_encoder=CLIPTextModel(CLIPTextConfig(vocab_size=4, bos_token_id=2, eos_token_id=3, **text)),
        tokenizer=CLIPTokenizer.from_pretrained(words, model_max_length=77),
        scheduler=PNDMScheduler(
            beta_start=0.00085, beta_end=0.012, beta_schedule="scaled_linear", skip_prk_steps=True, steps_offset=1
        ),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    ).save_pretrained(folder)
    return folder
