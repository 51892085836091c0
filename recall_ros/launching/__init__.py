"""What the launch files share. `ros2 launch` runs on the system's Python, without recall_core."""
