"""Training on images, and the report of it."""

import time
from typing import Any

import numpy as np

import mlpjet
from mlpjet.cli.examples import image_examples
from mlpjet.cli.image_data import held_out_part, images_from, labels_of
from mlpjet.cli.reports import say_classes, say_test_scores
from mlpjet.cli.running import import_scikit_learn
from mlpjet.cli.scores import scores_of
from mlpjet.cli.terminal import counted, note, say
from mlpjet.columns import read_target
from mlpjet.columns.inference import levels_identify


def train_on_images(
    source: str, output: str, task: str | None, settings: dict[str, Any], checkpoint: str | None
) -> None:
    training = images_from([source], "train")
    labels = labels_of(training, source)
    task, reason = (task, "it was asked for") if task else _task_of(labels, training.names is not None)
    if task == "regression" and labels.dtype.kind in "UO":
        labels = read_target(labels, task, name="label").values
    note(f"Learning from {counted(len(labels), 'image')} ({task}).")
    import_scikit_learn()
    estimator = mlpjet.ImageClassifier if task == "classification" else mlpjet.ImageRegressor
    began = time.perf_counter()
    model: Any = estimator(progress=True, **settings).fit(training.images, labels, checkpoint=checkpoint)
    seconds = time.perf_counter() - began
    model.save(output)  # before anything else can fail
    say(f"Task: {task}, because {reason}.")
    if task == "classification":
        say_classes(model.classes_)
    size = f"{model.form_.width} x {model.form_.height} pixels"
    say(f"Trained on {counted(len(labels), 'image')} of {size} in {seconds:.1f} s.\n")
    try:
        test = held_out_part(source, training)
        if test is None:
            say("The data has no test part. Score the model on other images with `mlpjet evaluate`.")
        else:
            say_test_scores(scores_of(model, [image_examples(model, test)]), "test image")
    except (ValueError, FileNotFoundError, PermissionError) as error:
        note(f"Warning: The test part could not be scored. {error}")
    say(f"\nSaved the model to {output}")


def _task_of(labels: np.ndarray, from_folders: bool) -> tuple[str, str]:
    if labels.ndim > 1:
        return "regression", f"each image has {labels.shape[1]} numbers"
    if labels.dtype.kind == "f" and (labels % 1 != 0).any():
        return "regression", "the labels are not whole numbers"
    if (
        labels.dtype.kind in "iuf"
        and not from_folders
        and levels_identify(len(np.unique(labels)), len(labels))
    ):
        return "regression", "most images have a number of their own"
    return "classification", "each image has a label"
