"""The public names' docstrings: what they must mention, and running their examples."""

import dataclasses
import doctest
import inspect
import re


def with_members(classes):
    """Each class, and its public methods and properties, by qualified name."""
    found = {kind.__name__: kind for kind in classes}
    for kind in classes:
        for name in dir(kind):
            member = getattr(kind, name)
            if name[0] != "_" and (inspect.isroutine(member) or isinstance(member, property)):
                found[f"{kind.__name__}.{name}"] = member
    return found


def unexplained(member):
    """Its arguments or fields that the docstring does not list."""
    if dataclasses.is_dataclass(member):
        names = [field.name for field in dataclasses.fields(member)]
    else:
        names = inspect.signature(member).parameters if inspect.isroutine(member) else []
    listed = re.findall(r"^    ([\w, ]+): ", inspect.getdoc(member), re.MULTILINE)
    return set(names) - {"self", *", ".join(listed).split(", ")}


def run_example(name, member, given):
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(member), given, name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed
