"""The back end that runs plans on the processor."""
