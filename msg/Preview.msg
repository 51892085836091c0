# What teaching some views under a name would mean.
string name
uint32 views
string most_like      # what most of them are labelled as now; empty in an empty model
float64 score         # the mean score of those
bool known            # whether most views pass as `most_like` now
bool has_agreement    # false for a new name
float64 agreement     # from 0 to 1, how well they fit the name's earlier lessons
string confused_with  # the other category that they would be easily confused with, or empty
string[] doubts       # a sentence for each reason to think again
