"""From typed columns to the matrix that a network reads."""

from mlpjet.encoding.features import Curve, Encoding, Feature, Lookup, PairLookup, WordFlags

__all__ = ["Curve", "Encoding", "Feature", "Lookup", "PairLookup", "WordFlags"]
