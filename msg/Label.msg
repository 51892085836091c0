string name    # the closest category; empty while none is taught, or until the object is described
float32 score  # from 0 to 1; higher means more trust
bool known     # whether to trust the name
Region region
