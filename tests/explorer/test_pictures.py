"""Drawing for an image model, and giving it pictures."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from simulated_photos import KINDS, photograph

from mlpjet import MLPClassifier

ONE = (0.52, 0.15), (0.48, 0.85)
SEVEN = (0.25, 0.22), (0.75, 0.2), (0.42, 0.85)


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_a_drawn_one_and_seven_are_recognised(read, digits):
    model, X, y = digits
    page = read(model.explore(X, y))
    page.draw(*ONE)  # over the first example
    assert page.verdict == "1"
    page.press("Clear")
    assert not page.pixels("#seen")[..., 0].any()
    page.draw(*SEVEN)
    assert page.verdict == "7"


def test_a_small_drawing_in_a_corner_is_centred_and_scaled(read, digits):
    model, subject = digits[0], digits[0].form_.subject
    page = read(model.explore())
    page.draw(*(np.array(SEVEN) * 0.5))
    seen = page.pixels("#seen")[..., 0]
    assert page.verdict == "7"
    assert np.abs(np.subtract(ndimage.center_of_mass(seen), subject.centre)).max() <= 0.51
    assert seen.any(axis=1).sum() == subject.box
    np.testing.assert_allclose(page.outputs, model.predict_proba(seen.astype(np.uint8))[0], atol=0.01)


def test_drawing_with_a_finger_on_a_phone(read, digits):
    page = read(digits[0].explore(), width=360, has_touch=True)
    box, screen = page.tab.locator("#pad").bounding_box(), page.tab.context.new_cdp_session(page.tab)
    for kind, (x, y) in zip(("touchStart", "touchMove", "touchMove"), SEVEN, strict=True):
        finger = {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.tab.locator("#input .echo", has_text="→ 7").wait_for()


def test_drawing_with_the_keyboard(read, digits):
    page = read(digits[0].explore())
    for key in ["Tab", "Tab", *["ArrowUp"] * 5, "Space", *["ArrowDown"] * 10, "Space"]:
        page.tab.keyboard.press(key)
    assert page.verdict == "1"
    page.tab.keyboard.press("Delete")
    assert not page.pixels("#seen")[..., 0].any()


def test_dropped_photos_are_read_as_their_clean_digits_are(read, digits):
    model, X, _ = digits
    page, random = read(model.explore()), np.random.default_rng(0)
    clear = X[model.predict_proba(X).max(axis=1) > 0.95]
    misread = []
    for digit, kind in zip(clear, KINDS * 2, strict=False):
        page.drop(png(photograph(digit, kind, random)))
        misread += [kind] * (page.verdict != str(model.predict(digit)[0]))
    assert len(misread) <= 1


def test_a_picture_in_the_training_form_is_left_alone(read, digits):
    model, X, _ = digits
    page = read(model.explore())
    page.tab.set_input_files("[type=file]", {"name": "a.png", "mimeType": "image/png", "buffer": png(X[0])})
    page.tab.locator("#verdict", has_text=str(model.predict(X[0])[0])).wait_for()
    np.testing.assert_allclose(page.outputs, model.predict_proba(X[0])[0], atol=1e-4)


@pytest.mark.parametrize("ink", [0, 255])
def test_a_drawing_on_a_transparent_background(read, digits, ink):
    model, X, y = digits
    page, shape = read(model.explore()), np.kron(X[0], np.ones((4, 4), np.uint8))
    page.drop(png(np.dstack([np.full_like(shape, ink)] * 3 + [shape])))
    assert page.verdict == str(y[0])


def test_a_file_that_is_no_picture_is_named(read, digits):
    page = read(digits[0].explore())
    page.drop(b"age,income", "table.csv")
    assert "table.csv is not a picture" in page.text(".problem")


def test_first_layer_weights_are_pictures_that_open_their_neuron(read, digits):
    page = read(digits[0].explore())
    page.press("Show all")
    page.field("Weights of neuron 5").click()
    assert page.text(".subject") == "Dense 1: neuron 5"
    red, _, blue, strength = np.moveaxis(page.pixels("#neuron canvas"), 2, 0)
    weights = digits[0].network_.weights[0][:, 5]
    assert np.corrcoef((np.sign(red - blue) * strength).ravel(), weights)[0, 1] > 0.99


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_drop_in_model_of_flattened_digits_can_be_drawn_for(read, digits):
    _, X, y = digits
    rows = X.reshape(len(X), -1) / 255
    page = read(MLPClassifier((32,), max_iter=150, random_state=0).fit(rows, y).explore(rows, y))
    page.draw(*ONE)
    assert page.verdict == "1"
