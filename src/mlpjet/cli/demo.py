"""`mlpjet demo`."""

import time

import mlpjet
from mlpjet.cli.explore import PagePath, publish
from mlpjet.cli.options import NoOpen
from mlpjet.cli.outputs import check_output
from mlpjet.cli.running import import_scikit_learn
from mlpjet.cli.terminal import note, say


def demo(
    output: PagePath = "mlpjet-demo.html",
    no_open: NoOpen = False,
) -> None:
    """Learn handwritten digits in a few seconds, then draw your own and watch the network read them."""
    check_output(output)
    from mlpjet.files.datasets import load_digit_sample

    images, labels, test_images, test_labels = load_digit_sample()
    note(f"Learning {len(images):,} handwritten digits from MNIST.")
    import_scikit_learn()
    model = mlpjet.ImageClassifier(quality="fast", progress=True, random_state=0)
    began = time.perf_counter()
    model.fit(images, labels)
    say(f"Trained on {len(images):,} digits in {time.perf_counter() - began:.1f} s.")
    accuracy = (model.predict(test_images) == test_labels).mean()
    say(f"Accuracy on {len(test_images):,} held-out digits: {accuracy:.2%}")
    publish(model.explore(test_images, test_labels), output, no_open)
