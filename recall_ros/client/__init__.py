"""Use a running graph from Python, without spinning anything yourself.

In the examples, `robot` is a client whose robot has been taught "book" and then "scissors", and now
looks at the book. `photos` holds RGB uint8 arrays by name, and `new_photo` shows the book again.
"""

from recall_ros.client.recall_client import RecallClient

__all__ = ["RecallClient"]
