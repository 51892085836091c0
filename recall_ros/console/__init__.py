"""The web page's node: a client of the public topics and services, like any other."""
