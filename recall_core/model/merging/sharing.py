"""What travels between robots."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from recall_core.model.formats.model_file import encode
from recall_core.model.journal.records import Journal
from recall_core.model.journal.union import is_same, union, with_deferred
from recall_core.model.model import Model


def encode_for_sharing(model: Model) -> bytes:
    """As its file, without what holds on this host alone: a backbone's folder, and the history."""
    return encode(replace(model, backbone_folder=None), [])


def updates_for_each(models: Sequence[Model]) -> Iterator[Model | None]:
    """For each of these mergeable models, all the others as one; None if it lacks nothing.

    Its own part is left out, or the others would seem to have heard of it, and hide a conflict.
    """
    journals = with_deferred([model.lessons_kept()[0] for model in models])
    from_here = list(accumulate(reversed(journals), union, initial=Journal()))
    everything, before = from_here.pop().tidied(), Journal()
    for model, own in zip(models, journals, strict=True):
        after = from_here.pop()
        lacks_nothing = is_same(model.lessons_kept()[0], everything)
        yield None if lacks_nothing else model.following(union(before, after))
        before = union(before, own)
