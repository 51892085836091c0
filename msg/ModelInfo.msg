string model_id
uint64 version       # rises with every change, an undo included
string method
string backbone
string fingerprint
Category[] categories
Category[] staged    # views that wait for learn_new_categories
uint32 undo_steps    # how many changes can be undone
