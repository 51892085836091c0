# Internal: one frame's objects, as recall_core's `Scene`. Each array holds a column, row after row.
std_msgs/Header header
uint32[2] size
string mode
uint32 max_objects
bool complete
bool fell_back
bool depth_missed
string backbone  # empty until one runs
string fingerprint
uint32 dimension
float64[] corners
float64[] ratings
uint8[] parts
uint32[] ids
float64[] motions
float64[] positions
float64[] sizes
int64[] views
int64[] appearances
float64[] ages
float32[] features
