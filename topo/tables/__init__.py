"""Tables of edges, whether a file or a DataFrame held them, and their way to a `Graph`."""
