"""Views that come in several calls, each upload apart from all other views."""

import threading
import uuid

from recall_core.errors import InvalidInputError
from recall_core.teaching.staging import Staging

MAX_UPLOADS = 3


class Uploads:
    def __init__(self) -> None:
        self._open: dict[str, Staging] = {}  # by id, the longest unused first
        self._lock = threading.Lock()

    def get(self, upload_id: str) -> Staging:
        if (upload := self._open.get(upload_id)) is None:
            raise InvalidInputError(
                "there is no such upload: it has ended, expired or made room for newer ones; "
                "send it again"
            )
        return upload

    def take(self, upload_id: str) -> Staging:
        """It is gone from here until it is kept again."""
        upload = self.get(upload_id)
        self.drop(upload_id)
        return upload

    def keep(self, upload_id: str, upload: Staging) -> str:
        """Return its id, which is a new one if none is given."""
        upload_id = upload_id or uuid.uuid4().hex
        with self._lock:
            self._open = dict([*self._open.items(), (upload_id, upload)][-MAX_UPLOADS:])
        return upload_id

    def drop(self, upload_id: str) -> None:
        with self._lock:
            self._open.pop(upload_id, None)

    def expire(self, lifetime: float) -> None:
        with self._lock:
            self._open = {key: u for key, u in self._open.items() if not u.expired(lifetime)}

    def clear(self) -> None:
        with self._lock:
            self._open = {}
