"""Comparing the network with the classical methods."""
