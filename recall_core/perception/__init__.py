"""A frame's way to its labels, without ROS, a clock or a thread."""
