"""mlpjet: a fast, accurate multilayer perceptron that shows what each neuron does."""
