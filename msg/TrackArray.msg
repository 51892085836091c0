# The objects of one frame, sent just before its crops.
std_msgs/Header header  # the frame's
uint32 image_width
uint32 image_height
string crop_mode        # as it is set
bool fell_back          # the mode needs depth and has none, so the one track is the centre crop
Track[] tracks          # the likeliest first
