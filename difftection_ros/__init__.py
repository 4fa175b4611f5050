"""3DiffTection and the light monocular model: 3D boxes from single images."""
