# What taking another model changed, or would change.
bool changed  # false if the model had everything already
string[] added
string[] forgotten
string[] renamed_from  # a category that was joined counts as renamed
string[] renamed_to    # one for each of renamed_from
uint32 lessons_added
uint32 lessons_removed
uint32 lessons_moved
string[] conflicts  # sentences for people
string[] warnings
string[] restorable  # categories of the other model that stay forgotten, unless they are restored
