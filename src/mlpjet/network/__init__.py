"""A list of layers with a loss and an optimizer, and the one loop that trains it."""
