# The objects of one frame.
std_msgs/Header header  # the frame's
uint32 image_width
uint32 image_height
bool tracked            # false if a track is only a place in the image, whose object may be swapped
Crop[] crops
