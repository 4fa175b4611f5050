"""TR3D and TR3D+FF: sparse convolutional detectors for depth images and point clouds."""
