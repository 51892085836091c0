string name
uint32 track_id     # the track that the camera views came from; 0 for given images
uint32 views_seen
uint32 views_kept   # without the blurred and the near-identical ones
string most_like    # the closest other category; empty if there is none
float32 similarity  # to `most_like`, from 0 to 1
bool confusable     # whether to expect mix-ups with `most_like`
string[] doubts     # a sentence for each reason to think again
sensor_msgs/RegionOfInterest box  # of the last view that was kept; empty for given images
