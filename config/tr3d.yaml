# Parameters of tr3d_node, at their defaults. Copy this file and start the node with
#   ros2 launch indoor3d tr3d.launch.py params_file:=my.yaml
# The lines that are commented out are unset by default, and show an example.
/**:
  ros__parameters:
    model: tr3d-ff-lite
    input: depth
    device: auto
    engine: auto
    precision: auto
    gravity: auto
    cloud_axes: auto
    reliability: auto
    tracking: false
    tracking_frame: odom
    autostart: true
    # threads: 2
    # max_rate: 5
    # max_range: 6
    # score_threshold: 0.3
    # classes: [chair, table]
    # gravity_frame: base_link
    # camera_roll: 180
    # depth_scale: 0.0001
    # output_frame: odom
    # level_frame: tr3d_node_level
