# The objects of one frame, sent just before its crops.
std_msgs/Header header  # the frame's
uint32 image_width
uint32 image_height
string crop_mode        # as it is set
Track[] tracks          # the likeliest first
