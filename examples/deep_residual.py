"""A network of 100 dense layers learns digits, because each pair of layers only adds to its input.

    python examples/deep_residual.py [MNIST folder, or "mnist"] [--quick]

Without an argument it trains on the sample of digits that ships with mlpjet.
"""

import argparse

from mlpjet import Network, optimizers
from mlpjet.files.datasets import load_digit_sample
from mlpjet.files.image_sets import read_images
from mlpjet.layers import Dense, LayerNorm, Rescale, Residual


def deep_network(width: int = 64, blocks: int = 50) -> Network:
    block = Residual([LayerNorm(), Dense(width, "relu"), Dense(width)])
    layers = [Rescale(1 / 255), Dense(width), *[block] * blocks, LayerNorm(), Dense(10, "softmax")]
    return Network(layers, optimizer=optimizers.AdamW(0.003, weight_decay=0.1), random_state=0)


def accuracy_after_training(source: str | None, epochs: int = 6) -> float:
    if source:
        parts = read_images(source, "train"), read_images(source, "test")
        images, digits, test_images, test_digits = (x for part in parts for x in (part.images, part.labels))
    else:
        images, digits, test_images, test_digits = load_digit_sample()
    network = deep_network().fit(
        images, digits, epochs, batch_size=128, schedule="warm_linear", progress=True
    )
    return (network.predict(test_images) == test_digits).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?")
    parser.add_argument("--quick", action="store_true", help="train for one epoch")
    arguments = parser.parse_args()
    accuracy = accuracy_after_training(arguments.source, 1 if arguments.quick else 6)
    print(f"Accuracy of 100 residual layers on held-out digits: {accuracy:.2%}")
