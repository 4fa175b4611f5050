"""What the detectors share: geometry, sensors, files, model files, scoring, training and the ROS base."""
