"""Objects that keep their ids in a fixed frame, with boxes and classes fused over views."""
