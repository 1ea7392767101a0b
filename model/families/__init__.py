"""The kinds of network that Torrone runs, behind the interface in `interface`."""
