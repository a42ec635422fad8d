"""Models with scikit-learn's interface, each a front for `Network`."""
