"""Where is the digit on a larger canvas, and which is it? One model gives the box, and a second the class.

python examples/locate_digit.py [--quick]
"""

import sys

import numpy as np

from mlpjet import ImageClassifier, ImageRegressor
from mlpjet.files.datasets import load_digit_sample

CANVAS, DIGIT = 48, 28


def scatter(digits: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Put each digit somewhere on a canvas. Its box is (top, left, bottom, right) around its ink."""
    corners = np.random.default_rng(seed).integers(0, CANVAS - DIGIT + 1, (len(digits), 2))
    canvases, boxes = np.zeros((len(digits), CANVAS, CANVAS), np.uint8), np.zeros((len(digits), 4))
    for canvas, box, digit, (top, left) in zip(canvases, boxes, digits, corners, strict=True):
        canvas[top : top + DIGIT, left : left + DIGIT] = digit
        rows, columns = np.nonzero(canvas)
        box[:] = rows.min(), columns.min(), rows.max() + 1, columns.max() + 1
    return canvases, boxes


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The intersection over the union of each pair of boxes."""

    def area(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.maximum(end - start, 0).prod(axis=1)

    shared = area(np.maximum(first[:, :2], second[:, :2]), np.minimum(first[:, 2:], second[:, 2:]))
    return shared / (area(first[:, :2], first[:, 2:]) + area(second[:, :2], second[:, 2:]) - shared)


def cut_out(canvases: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """A digit-sized window around the middle of each box."""
    padded = np.pad(canvases, [(0, 0), (DIGIT // 2,) * 2, (DIGIT // 2,) * 2])
    middles = np.rint((boxes[:, :2] + boxes[:, 2:]) / 2).astype(int).clip(0, CANVAS)
    return np.array(
        [image[y : y + DIGIT, x : x + DIGIT] for image, (y, x) in zip(padded, middles, strict=True)]
    )


def locate_and_read(count: int = 16_000) -> tuple[float, float]:
    """The mean overlap with the true box, and the accuracy of the class, on held-out digits."""
    digits, labels, test_digits, test_labels = (part[:count] for part in load_digit_sample())
    (canvases, boxes), (test_canvases, test_boxes) = scatter(digits, seed=0), scatter(test_digits, seed=1)
    # Moving an image would move its box. The estimator finds that out by itself, and does not augment.
    finder = ImageRegressor("cnn", quality="fast", random_state=0).fit(canvases, boxes)
    reader = ImageClassifier(quality="fast", random_state=0).fit(cut_out(canvases, boxes), labels)
    found = finder.predict(test_canvases)
    return overlap(found, test_boxes).mean(), reader.score(cut_out(test_canvases, found), test_labels)


if __name__ == "__main__":
    mean_overlap, accuracy = locate_and_read(200 if "--quick" in sys.argv else 16_000)
    print(f"Mean intersection over union: {mean_overlap:.3f}. Accuracy of the class: {accuracy:.2%}.")
