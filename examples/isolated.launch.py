"""recall_ros inside a robot's launch file, whose `namespace` and `device` are not meant for it."""

from ament_index_python.packages import get_package_share_path
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration


def generate_launch_description() -> LaunchDescription:
    file = get_package_share_path("recall_ros") / "launch" / "recall.launch.py"
    recall = GroupAction(
        [IncludeLaunchDescription(PythonLaunchDescriptionSource(str(file)))],
        forwarding=False,
        # It sees these, and nothing else.
        launch_configurations={"image_topic": LaunchConfiguration("camera"), "max_rate": "10"},
    )
    return LaunchDescription(
        [
            DeclareLaunchArgument("namespace", default_value="rover"),
            DeclareLaunchArgument("device", default_value="/dev/ttyUSB0"),
            DeclareLaunchArgument("camera", default_value="/camera/image_raw"),
            recall,
        ]
    )
