"""A network that answers when the test says so."""

from recall_core.live.background import Background


class Later:
    """Runs the first job at once, and each other one when told to."""

    def __init__(self):
        self.job, self._first = None, True
        self.background = Background(self._launch, superseded=lambda: True)

    def _launch(self, job):
        self.job = job
        if self._first:
            self._first = False
            self.run()

    def run(self):
        job, self.job = self.job, None
        job()
