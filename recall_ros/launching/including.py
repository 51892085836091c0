"""Which launch configurations are meant for a file that may be included by others."""

from dataclasses import dataclass

from launch import LaunchContext, LaunchDescription, LaunchDescriptionEntity
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    ResetLaunchConfigurations,
)
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions


@dataclass(frozen=True)
class Passed:
    direct: set[str]  # by the include itself, or by the command line if there is no other
    meant: set[str]  # those, and the ones from farther out that no file on the way declares


def passed_arguments(context: LaunchContext, action: LaunchDescriptionEntity) -> Passed:
    """For the file that `action` is in. launch keeps no record of who set a configuration, so
    this goes by the descriptions around it. They do not show an include that a function returns,
    and then all is meant, as is usual in ROS.
    """
    root = getattr(context.locals.event, "launch_description", LaunchDescription())
    direct: set[str] | None = None
    meant: set[str] = set()
    declared: set[str] = set()
    for entity in _path_to(action, root):
        if isinstance(entity, LaunchDescription):
            declared |= {e.name for e in entity.entities if isinstance(e, DeclareLaunchArgument)}
        elif isinstance(entity, GroupAction) and _isolates_one_include(entity):
            meant, declared = set(context.launch_configurations), set()
        elif isinstance(entity, IncludeLaunchDescription):
            direct = {
                perform_substitutions(context, normalize_to_list_of_substitutions(name))
                for name, _ in entity.launch_arguments
            }
            meant, declared = meant - declared | direct, set()
    if direct is None:
        return Passed(set(), set(context.launch_configurations))
    return Passed(direct, meant)


def _path_to(
    action: LaunchDescriptionEntity, entity: LaunchDescriptionEntity
) -> list[LaunchDescriptionEntity]:
    """The entities from this one down to `action`; empty if that is not below it."""
    if entity is action:
        return [entity]
    conditional = (each for _, some in entity.describe_conditional_sub_entities() for each in some)
    for below in (*entity.describe_sub_entities(), *conditional):
        if path := _path_to(action, below):
            return [entity, *path]
    return []


def _isolates_one_include(group: GroupAction) -> bool:
    kinds = [type(entity) for entity in group.get_sub_entities()]
    return ResetLaunchConfigurations in kinds and kinds.count(IncludeLaunchDescription) == 1
