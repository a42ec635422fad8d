"""Lifting a written mark off a scan or photo and redrawing it like the training images."""

import numpy as np
from scipy import ndimage

from mlpjet.images.arrays import resize
from mlpjet.images.subject import Subject, measure, stroke_widths

WORKING_SIDE = 768
_PAPER_SIDE = 64  # light changes slowly, so the paper is estimated on a small copy
_LEAST_CONTRAST = 0.06
_FINE_BOX = 100  # strokes are thickened or thinned at about this size


def redraw(grey: np.ndarray, subject: Subject, height: int, width: int) -> np.ndarray:
    """Return `grey` (any size, 0 to 1) as an image (height, width) that looks like the training images."""
    grey = _shrink(grey, WORKING_SIDE)
    ink = _lift_ink(grey if _is_dark_on_light(grey) else 1 - grey, one_mark=subject.centring is not None)
    if subject.centring is None or not ink.any():
        drawn = resize(ink, height, width)
    else:
        drawn = _place(_fit_box(ink, subject, height, width), subject, height, width)
    return subject.background + drawn * (subject.ink - subject.background)


def _shrink(grey: np.ndarray, long_side: int) -> np.ndarray:
    return _zoom(grey, min(1.0, long_side / max(grey.shape)))


def _zoom(grey: np.ndarray, factor: float) -> np.ndarray:
    return resize(grey, max(1, round(grey.shape[0] * factor)), max(1, round(grey.shape[1] * factor)))


def _is_dark_on_light(grey: np.ndarray) -> bool:
    """Ink is what departs from its surroundings; the middle counts most, as edges may show a table."""
    small = _shrink(grey, 24)
    if np.median(small) > 0.6 or np.median(np.concatenate(_edges(small))) > 0.6:
        return True
    departure = grey - resize(ndimage.median_filter(small, 11, mode="nearest"), *grey.shape)
    weights = np.outer(np.hanning(grey.shape[0]), np.hanning(grey.shape[1])) ** 2
    return bool((departure * departure * departure * weights).sum() < 0)


def _lift_ink(grey: np.ndarray, *, one_mark: bool) -> np.ndarray:
    """Return the ink alone, from 0 (paper) to 1."""
    dark_edges = _edges(grey < 0.75 * grey.max())
    corners_light = grey[:: max(1, len(grey) - 1), :: max(1, grey.shape[1] - 1)] > 0.8 * grey.max()
    cropped = all(edge.any() for edge in dark_edges) and corners_light.sum() >= 2 and grey.std() > 0.2
    if not (cropped and np.concatenate(dark_edges).mean() < 0.4):
        ink = _clean(_darkness(grey, cropped=False), one_mark=one_mark)
        if ink.any() and _extent(ink) <= 0.7:
            return ink
    # In a tight crop, strokes along the edges must not be taken for shadows and ruled lines.
    return _clean(_darkness(grey, cropped=True), one_mark=one_mark)


def _edges(image: np.ndarray) -> list[np.ndarray]:
    return [image[0], image[-1], image[:, 0], image[:, -1]]


def _extent(ink: np.ndarray) -> float:
    return max(np.ptp(at) / size for at, size in zip(np.nonzero(ink > 0.3), ink.shape, strict=True))


def _darkness(grey: np.ndarray, *, cropped: bool) -> np.ndarray:
    """How much darker than the paper around it each pixel is, whatever the light."""
    small = _shrink(grey, _PAPER_SIDE)
    reach = max(2, round(max(small.shape) * (0.3 if cropped else 0.15)))
    # A closing fills in whatever is dark and narrow. Shadows and table edges are wide, or run off the edge.
    padded = np.pad(small, 2 * reach, mode="reflect" if cropped else "edge")
    paper = ndimage.grey_closing(padded, 2 * reach + 1)[2 * reach : -2 * reach, 2 * reach : -2 * reach]
    if small.shape != grey.shape:
        paper = ndimage.minimum_filter(paper, 3)  # else the blurred rim of a shadow would pass for ink
    paper = resize(paper, *grey.shape)
    darkness = (paper - grey) / np.maximum(paper, max(0.5 * float(paper.max()), 0.05))
    if not cropped:
        for axis in (0, 1):  # ruled lines cross the whole picture
            every = max(1, darkness.shape[axis] // 64)
            samples = darkness[::every] if axis == 0 else darkness[:, ::every]
            darkness -= np.maximum(np.quantile(samples, 0.2, axis=axis, keepdims=True), 0)
    return darkness


def _clean(darkness: np.ndarray, *, one_mark: bool) -> np.ndarray:
    """Drop grain, specks and stray marks, and bring the ink to full strength."""
    level, grain = _paper_grain(darkness)
    if grain > 0.01 and max(darkness.shape) > 2 * _PAPER_SIDE:
        darkness = ndimage.gaussian_filter(darkness, 1.0)
        level, grain = _paper_grain(darkness)
    darkness = darkness - level
    threshold = max(
        0.25 * float(darkness.max()), min(4 * grain, 0.6 * float(darkness.max())), _LEAST_CONTRAST
    )
    marked = darkness > threshold
    if not marked.any() or darkness.max() < 5 * grain:
        return np.zeros_like(darkness)
    if one_mark:
        marked = _main_mark(marked, darkness)
    full = float(np.quantile(darkness[marked], 0.8))
    floor = min(2 * grain, 0.3 * full)
    ink = np.clip((darkness - floor) / (full - floor), 0, 1)
    return ink * ndimage.maximum_filter(marked, 3)


def _paper_grain(darkness: np.ndarray) -> tuple[float, float]:
    """The paper's level and standard deviation, from low quantiles: the rest may be ink."""
    sample = darkness[:: 1 + len(darkness) // 100, :: 1 + darkness.shape[1] // 100].ravel()
    # Three in ten differences of Gaussian noise are below 0.545 deviations.
    grain = float(np.quantile(np.abs(np.diff(sample, append=sample[0])), 0.3)) / 0.545
    return min(float(np.quantile(sample, 0.31)) + grain / 2, 3 * grain + _LEAST_CONTRAST), grain


def _main_mark(marked: np.ndarray, darkness: np.ndarray) -> np.ndarray:
    """Keep the heaviest connected mark, and the strokes near it that the pen made separately."""
    pieces, _ = ndimage.label(marked, np.ones((3, 3)))
    mass = np.bincount(pieces[marked], darkness[marked])[1:]
    boxes = np.array([(r.start, c.start, r.stop, c.stop) for r, c in ndimage.find_objects(pieces)])
    at_edge = (boxes[:, :2] == 0).any(axis=1) | (boxes[:, 2:] == marked.shape).any(axis=1)
    main = int(np.argmax(mass * np.where(at_edge, 0.1, 1)))
    eligible = (mass > 0.02 * mass[main]) & (at_edge <= at_edge[main])
    kept = np.arange(len(mass)) == main
    for _ in range(8):  # a faint pen leaves a chain of pieces
        start, stop = boxes[kept, :2].min(axis=0), boxes[kept, 2:].max(axis=0)
        gaps = np.maximum(boxes[:, :2] - stop, start - boxes[:, 2:]).max(axis=1)
        kept |= eligible & (gaps <= (stop - start).max() * np.where(mass > 0.15 * mass[main], 0.5, 0.1))
    return np.append(False, kept)[pieces]


def _crop(ink: np.ndarray) -> np.ndarray:
    rows, columns = np.nonzero(ink > 0.25 * ink.max())
    return ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def _fit_box(ink: np.ndarray, subject: Subject, height: int, width: int) -> np.ndarray:
    """Scale the mark to the usual box, with strokes of a usual width."""
    mark = _crop(ink)
    fine = _zoom(mark, _FINE_BOX / max(mark.shape))
    fine = np.minimum(fine / np.quantile(fine[fine > 0.25 * fine.max()], 0.8), 1)
    stroke = float(stroke_widths(fine[None])[0])
    thin, thick = (limit * _FINE_BOX / subject.box for limit in subject.stroke_range)
    radius = min(round((min(max(stroke, thin), thick) - stroke) / 2), _FINE_BOX // 12)
    if radius:
        reach = min(abs(radius), _FINE_BOX // 25) if radius < 0 else radius
        disc = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) <= reach + 0.3
        change = ndimage.maximum_filter if radius > 0 else ndimage.minimum_filter
        mark = _crop(changed) if (changed := change(np.pad(fine, reach), footprint=disc)).any() else mark
    mark = _zoom(mark, min(subject.box / max(mark.shape), height / mark.shape[0], width / mark.shape[1]))
    return mark / max(float(mark.max()), 1e-6)


def _place(mark: np.ndarray, subject: Subject, height: int, width: int) -> np.ndarray:
    """Shift by whole pixels, which keeps the mark sharp, and never off the canvas."""
    centre = measure(mark[None])[2][subject.centring or "mass"][0]
    room = (height - mark.shape[0], width - mark.shape[1])
    top, left = np.clip(np.rint(subject.centre - centre), 0, room).astype(int)
    return np.pad(mark, ((top, room[0] - top), (left, room[1] - left)))
