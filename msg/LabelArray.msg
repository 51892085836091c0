# The labels of one frame.
std_msgs/Header header  # the frame's
uint64 model_version
Label[] labels
