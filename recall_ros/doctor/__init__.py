"""`ros2 run recall_ros doctor`: why no labels come."""
