# A frame for people to look at: small, and with nothing drawn on it.
std_msgs/Header header  # the frame's
uint32 image_width      # of the frame, in whose pixels all regions are given
uint32 image_height
uint8[] jpeg            # at most 960 pixels each way
