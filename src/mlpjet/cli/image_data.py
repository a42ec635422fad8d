"""Reading the images that DATA names."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mlpjet.cli.terminal import note
from mlpjet.files.image_sets import ImageSet, Part, read_images
from mlpjet.files.picture_folders import find_pictures


def images_from(sources: Sequence[str], part: Part) -> ImageSet:
    images = read_images(sources, part)
    for line in images.notes:
        note(line)
    return images


def labels_of(images: ImageSet, source: str) -> np.ndarray:
    if images.labels is None:
        raise ValueError(
            f"The images in {source} have no labels. Put the pictures in a folder for each class,"
            " or give IDX or .npz files that hold labels."
        )
    return images.labels


def held_out_part(source: str, training: ImageSet) -> ImageSet | None:
    """The labelled images that `source` keeps apart from `training`, if there are any."""
    if training.names is not None:
        listed = {str(path) for paths in find_pictures(Path(source), "test", []).values() for path in paths}
        if not listed.isdisjoint(training.names):
            return None
    test = read_images(source, "test")
    same = training.names is None and np.array_equal(np.asarray(test.images), np.asarray(training.images))
    if test.labels is None or same:
        return None
    for line in test.notes:
        note(line)
    return test
