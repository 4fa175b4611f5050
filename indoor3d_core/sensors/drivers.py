"""The topics that common camera drivers publish under their default settings. Data only."""

DRIVERS: dict[str, dict[str, str]] = {
    "realsense": {
        "image": "/camera/camera/color/image_raw",
        "camera_info": "/camera/camera/color/camera_info",
        "depth": "/camera/camera/depth/image_rect_raw",
        "depth_camera_info": "/camera/camera/depth/camera_info",
        "points": "/camera/camera/depth/color/points",
        "imu": "/camera/camera/imu",
    },
    "orbbec": {
        "image": "/camera/color/image_raw",
        "camera_info": "/camera/color/camera_info",
        "depth": "/camera/depth/image_raw",
        "depth_camera_info": "/camera/depth/camera_info",
        "points": "/camera/depth/points",
        "imu": "/camera/gyro_accel/sample",
    },
    "zed": {
        "image": "/zed/zed_node/rgb/color/rect/image",
        "camera_info": "/zed/zed_node/rgb/color/rect/camera_info",
        "depth": "/zed/zed_node/depth/depth_registered",
        "depth_camera_info": "/zed/zed_node/depth/camera_info",
        "points": "/zed/zed_node/point_cloud/cloud_registered",
        "imu": "/zed/zed_node/imu/data",
    },
    "oak": {
        "image": "/oak/rgb/image_raw",
        "camera_info": "/oak/rgb/camera_info",
        "depth": "/oak/stereo/image_raw",
        "depth_camera_info": "/oak/stereo/camera_info",
        "points": "/oak/points",
        "imu": "/oak/imu/data",
    },
    "kinect": {
        "image": "/rgb/image_raw",
        "camera_info": "/rgb/camera_info",
        "depth": "/depth/image_raw",
        "depth_camera_info": "/depth/camera_info",
        "points": "/points2",
        "imu": "/imu",
    },
    "gazebo": {
        "image": "/rgbd_camera/image",
        "camera_info": "/rgbd_camera/camera_info",
        "depth": "/rgbd_camera/depth_image",
        "depth_camera_info": "/rgbd_camera/camera_info",
        "points": "/rgbd_camera/points",
    },
}
"""By the value of the launch argument `camera`, then by the node's own name for each topic.

Some are off until the driver is asked for them: RealSense's and OAK's `points`, and RealSense's and Orbbec's `imu`.
Gazebo's begin with the sensor's `<topic>`, which is `rgbd_camera` in its examples.
"""
