"""ROS messages in, frames out, for live topics and bags alike. Imports no ROS."""
