"""Use a running graph from Python, without spinning anything yourself."""

from recall_ros.client.recall_client import RecallClient

__all__ = ["RecallClient"]
