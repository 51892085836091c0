# Views that wait in the learner's memory, to be learned or dropped.
string id
Category[] categories
