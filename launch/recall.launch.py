"""Start the four nodes. An argument left empty keeps the value from the parameter file."""

import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.logging import get_logger
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

NODES = ("camera", "feature", "learner", "classifier")
RESPAWN_SECONDS = 1.0
DEFAULTS = "recall.yaml"
# Argument: the nodes that take it, its type, and what it is.
PARAMETERS: dict[str, tuple[tuple[str, ...], type, str]] = {
    "image_topic": (("camera",), str, "Colour images, raw or compressed"),
    "depth_topic": (("camera",), str, "Depth images, registered to the colour images"),
    "camera_info_topic": (("camera",), str, "The colour camera's calibration"),
    "boxes_topic": (("camera",), str, "A detector's Detection2DArray, for crop_mode:=boxes"),
    "source": (("camera",), str, "Instead of topics: a webcam, a video, a folder or a bag"),
    "crop_mode": (("camera",), str, "center, objects, nearest, tabletop or boxes"),
    "finder": (("camera",), str, "For crop_mode:=objects, a folder from `recall export --finder`"),
    "model_dir": (("learner",), str, "Where the model is kept"),
    "backbone": (("feature", "learner"), str, "A name, or a folder from `recall export`"),
    "method": (("learner",), str, "Such as analytic, recall or recall-var-reg"),
    "device": (("camera", "feature"), str, "auto, tensorrt, cuda, cpu or openvino"),
    "precision": (("camera", "feature"), str, "auto, fp32, fp16 (TensorRT) or int8 (CPU)"),
    "fixed_frame": (("classifier",), str, "Where objects are remembered, such as map or odom"),
    "use_sim_time": (NODES, bool, "Take the time from /clock"),
    "autostart": (NODES, bool, "false leaves the nodes to a lifecycle manager"),
}


def start_nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    chosen = [word.removesuffix("_node") for word in _words(given["nodes"])]
    if not chosen or not set(chosen) <= set(NODES):
        raise ValueError(f"nodes must be some of {','.join(NODES)}, not {given['nodes']!r}")
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():
        raise ValueError(f"params_file {params_file} does not exist")
    _name_misspellings(given)
    # Later files win. The shipped one lists the defaults, which must not undo a preset.
    preset, is_shipped = _preset(given["preset"]), params_file == _config() / DEFAULTS
    files = [params_file, *preset] if is_shipped else [*preset, params_file]
    return [
        Node(
            package="recall_ros",
            executable=f"{node}_node",
            name=f"{node}_node",
            namespace=given["namespace"],
            parameters=[*files, _overrides(node, given)],
            output="screen",
            respawn=IfCondition(LaunchConfiguration("respawn")).evaluate(context),
            respawn_delay=RESPAWN_SECONDS,
        )
        for node in NODES
        if node in chosen
    ]


def _config() -> Path:
    return Path(get_package_share_directory("recall_ros")) / "config"


def _preset(name: str) -> list[Path]:
    presets = {path.stem: path for path in _config().glob("*.yaml") if path.name != DEFAULTS}
    if (name := name.strip().lower()) and name not in presets:
        raise ValueError(f"preset must be empty or {' or '.join(presets)}, not {name!r}")
    return [presets[name]] if name else []


def _name_misspellings(given: dict[str, str]) -> None:
    """Only a warning, since an including launch file's own arguments show here too."""
    ours = ["namespace", "nodes", "params_file", "preset", "respawn", *PARAMETERS]
    for name in given.keys() - {"ros_namespace", *ours}:
        if close := get_close_matches(name.lower(), ours, 1, 0.8):
            get_logger("recall").warning(f"there is no argument {name}; did you mean {close[0]}?")


def _overrides(node: str, given: dict[str, str]) -> dict[str, Any]:
    sources = {name: name for name in PARAMETERS}
    if not given["finder"] and given["backbone"]:
        exported = Path(given["backbone"]).expanduser() / "finder.onnx"
        sources["finder"] = "backbone" if exported.is_file() else "finder"
    # With its type named, `source:=0` or `model_dir:=007` stays text.
    return {
        name: ParameterValue(LaunchConfiguration(sources[name]), value_type=kind)
        for name, (nodes, kind, _) in PARAMETERS.items()
        if node in nodes and given[sources[name]]
    }


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def generate_launch_description() -> LaunchDescription:
    shipped = _config() / DEFAULTS
    arguments = [
        ("namespace", "recall", "The namespace of the nodes, topics and services"),
        ("nodes", ",".join(NODES), "Which nodes to start on this host"),
        ("params_file", str(shipped), "A parameter file; it need not list every parameter"),
        ("preset", "", "find: objects anywhere in the image. params_file and arguments go over it"),
        ("respawn", "true", "Start a node again when it ends"),
        *((name, "", description) for name, (_, _, description) in PARAMETERS.items()),
    ]
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in arguments
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start_nodes)])
