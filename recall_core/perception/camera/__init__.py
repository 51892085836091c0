"""The camera stage: which objects there are, and what work is due on their pixels."""
