"""A plan is one whole step of training or prediction, written as a flat list of ops over fixed buffers."""
