"""Lessons, previews and merge reports, to and from their messages."""

from dataclasses import fields
from datetime import datetime, timezone
from typing import Any, TypeVar

from recall_core.model.corrections import LessonRecord
from recall_core.model.merging.report import MergeReport
from recall_core.teaching.preview import Preview
from recall_ros import msg

Result = TypeVar("Result", LessonRecord, Preview, MergeReport)


def lesson_message(lesson: LessonRecord) -> msg.LessonRecord:
    seconds = int(lesson.time.timestamp()) if lesson.time else 0
    return msg.LessonRecord(**_without(lesson, "time"), unix_time=seconds)


def lesson_of(message: msg.LessonRecord) -> LessonRecord:
    time = datetime.fromtimestamp(message.unix_time, timezone.utc) if message.unix_time else None
    return _read(LessonRecord, message, time=time)


def preview_message(preview: Preview) -> msg.Preview:
    return msg.Preview(
        **_without(preview, "agreement", "left_out"),
        has_agreement=preview.agreement is not None,
        agreement=preview.agreement or 0.0,
    )


def preview_of(message: msg.Preview) -> Preview:
    agreement = message.agreement if message.has_agreement else None
    return _read(Preview, message, agreement=agreement, left_out={})


def report_message(report: MergeReport) -> msg.MergeReport:
    return msg.MergeReport(
        **_without(report, "renamed"),
        renamed_from=[old for old, _ in report.renamed],
        renamed_to=[new for _, new in report.renamed],
    )


def report_of(message: msg.MergeReport) -> MergeReport:
    renamed = tuple(zip(message.renamed_from, message.renamed_to, strict=True))
    return _read(MergeReport, message, renamed=renamed)


def _without(result: Result, *names: str) -> dict[str, Any]:
    plain = {key: value for key, value in vars(result).items() if key not in names}
    return {key: list(value) if isinstance(value, tuple) else value for key, value in plain.items()}


def _read(kind: type[Result], message: Any, **given: Any) -> Result:
    plain = {f.name: getattr(message, f.name) for f in fields(kind) if f.name not in given}
    frozen: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in plain.items()}
    return kind(**frozen, **given)
