# What was last seen where.
std_msgs/Header header  # the stamp of the newest sighting, and the fixed frame or else the camera's
SeenObject[] objects    # the most recently seen first
