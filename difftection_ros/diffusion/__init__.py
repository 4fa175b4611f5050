"""The frozen diffusion model, its ControlNets, and what they can do besides detection."""
