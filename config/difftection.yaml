# Parameters of difftection_node, at their defaults. Copy this file and start the node with
#   ros2 launch indoor3d difftection.launch.py params_file:=my.yaml
# The lines that are commented out are unset by default, and show an example.
/**:
  ros__parameters:
    model: mono-lite
    device: auto
    precision: auto
    ensemble: false
    gravity: auto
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
    # output_frame: odom
    # level_frame: difftection_node_level
