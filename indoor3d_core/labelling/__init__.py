"""Training frames from a drive: objects fused over it, corrected once each, and projected into every frame."""
