"""A RealSense camera and recall_ros, finding the objects on a table.

Needs the package realsense2_camera. Add crop_mode:=nearest for objects held up to the camera.
"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription
from launch.substitutions import PathJoinSubstitution
from launch_ros.substitutions import FindPackageShare


def include(package: str, file: str, arguments: dict[str, str]) -> IncludeLaunchDescription:
    path = PathJoinSubstitution([FindPackageShare(package), "launch", file])
    return IncludeLaunchDescription(path, launch_arguments=arguments.items())


def generate_launch_description() -> LaunchDescription:
    # Depth must be registered to colour, and carry the same stamps.
    driver = {"align_depth.enable": "true", "enable_sync": "true"}
    topics = {
        "image_topic": "/camera/camera/color/image_raw",
        "depth_topic": "/camera/camera/aligned_depth_to_color/image_raw",
        "camera_info_topic": "/camera/camera/color/camera_info",
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument("crop_mode", default_value="tabletop"),
            # The driver warns about every argument that is not its own.
            GroupAction([include("realsense2_camera", "rs_launch.py", driver)], forwarding=False),
            include("recall_ros", "recall.launch.py", topics),
        ]
    )
