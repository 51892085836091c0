"""Which launch configurations are meant for a file that may be included by others."""

import inspect
from dataclasses import dataclass

from launch import LaunchContext, LaunchDescription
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


def passed_arguments(context: LaunchContext) -> Passed:
    """Call from an OpaqueFunction. launch keeps no record of who set a configuration, but it
    visits its entities recursively, so the enclosing ones are on the stack.
    """
    direct: set[str] | None = None
    meant: set[str] = set()
    declared: set[str] = set()
    for frame in reversed(inspect.stack(0)):
        entity = frame.frame.f_locals.get("entity")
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


def _isolates_one_include(group: GroupAction) -> bool:
    kinds = [type(entity) for entity in group.get_sub_entities()]
    return ResetLaunchConfigurations in kinds and kinds.count(IncludeLaunchDescription) == 1
