string model_id
uint64 version       # rises with every change, an undo included
string method
string backbone
string fingerprint
Category[] categories
Category[] staged    # the shared draft, which waits for learn_new_categories
uint32 undo_steps    # how many changes can be undone
Draft[] drafts       # those that only their id reaches
