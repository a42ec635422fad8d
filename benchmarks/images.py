"""Accuracy and whole-command time on MNIST and Fashion-MNIST, and the two measured examples.

    python benchmarks/images.py MNIST_FOLDER FASHION_FOLDER [--only WORD ...]

The folders hold IDX files; "mnist" and "fashion-mnist" download them. All of it takes about 15 minutes.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measuring import apart, print_table

from mlpjet.files.image_sets import read_images

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from deep_residual import accuracy_after_training
from locate_digit import locate_and_read


def command(source: str, *options: str) -> tuple[float, str]:
    def run(*arguments: str) -> bytes:
        return subprocess.run(
            [sys.executable, "-m", "mlpjet", *arguments], capture_output=True, check=True
        ).stdout

    with tempfile.TemporaryDirectory() as folder:
        model = f"{folder}/model"
        seconds, _ = timed(lambda: run("train", source, "-o", model, "--seed", "0", *options))
        return seconds, f"{json.loads(run('evaluate', model, source, '--json'))['accuracy']:.2%}"


def scikit_learn(source: str) -> tuple[float, str]:
    """The fit alone, with every default, on pixels from 0 to 1."""
    from sklearn.neural_network import MLPClassifier

    train, test = (
        (part.images.reshape(-1, 784) / 255, part.labels)
        for part in map(partial(read_images, source), ("train", "test"))
    )
    model = MLPClassifier(random_state=0)
    return timed(lambda: f"{model.fit(*train).score(*test):.2%}")


def timed(work: Callable[[], object]) -> tuple[float, object]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist")
    parser.add_argument("fashion")
    parser.add_argument("--only", nargs="+", default=[""], help="run the rows whose name holds one of these")
    arguments = parser.parse_args()
    mnist, fashion, cnn = arguments.mnist, arguments.fashion, ("--architecture", "cnn")
    runs = {
        "MNIST, scikit-learn's default fit": lambda: apart(scikit_learn, mnist),
        "MNIST, MLP, `--quality fast`": lambda: command(mnist, "--quality", "fast"),
        "MNIST, MLP, defaults": lambda: command(mnist),
        "MNIST, MLP, `--time-limit 300`": lambda: command(mnist, "--time-limit", "300"),
        "MNIST, CNN, defaults": lambda: command(mnist, *cnn),
        "Fashion-MNIST, MLP, defaults": lambda: command(fashion),
        "Fashion-MNIST, CNN, defaults": lambda: command(fashion, *cnn),
        "MNIST, 100 residual layers": lambda: timed(lambda: f"{accuracy_after_training(mnist):.2%}"),
        "Locating a digit": lambda: timed(lambda: "overlap {:.3f}, class {:.2%}".format(*locate_and_read())),
    }
    command(mnist, "--epochs", "1", "--quality", "fast")  # fills the kernel cache
    chosen = [name for name in runs if any(word in name for word in arguments.only)]
    print_table(["What", "Seconds", "On the test set"], ([name, *runs[name]()] for name in chosen))


if __name__ == "__main__":
    main()
