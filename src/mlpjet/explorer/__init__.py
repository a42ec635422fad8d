"""The explorer: one self-contained page that runs a model's portable graph and shows each neuron."""
