# One teach, as the model remembers it.
string id
string category
uint64 unix_time  # in seconds; 0 for a lesson from before models kept any
string robot
uint64 views
bool not_this     # it showed what `category` is not; an empty one then stands for every category
