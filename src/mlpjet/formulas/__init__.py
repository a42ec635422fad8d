"""The arithmetic of a network, each piece one plain NumPy function that every back end runs."""
