"""The exchangeable backbones, from pictures to feature pyramids."""
