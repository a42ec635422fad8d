"""Classifying small images, and predicting numbers from them."""

from mlpjet.estimators.image.estimators import ImageClassifier, ImageRegressor

__all__ = ["ImageClassifier", "ImageRegressor"]
