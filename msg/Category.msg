string name
uint64 views
