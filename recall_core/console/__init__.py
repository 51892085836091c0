"""The web console: its page, and a server that knows the robot only through `robot.py`."""
