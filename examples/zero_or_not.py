"""Is this digit a zero? One neuron already does well, and a hidden layer does better.

python examples/zero_or_not.py
"""

from mlpjet import Network
from mlpjet.files.datasets import load_digit_sample
from mlpjet.layers import Dense, Rescale

images, digits, test_images, test_digits = load_digit_sample()
print(f"Always answering 'not zero': {(test_digits != 0).mean():.2%}")

for name, hidden in ("One neuron", []), ("32 hidden neurons", [Dense(32, "relu")]):
    network = Network([Rescale(1 / 255), *hidden, Dense(1, "sigmoid")], random_state=0)
    network.fit(images, digits == 0, epochs=8, schedule="linear")
    said, true = network.predict(test_images) == 1, test_digits == 0
    missed, false_alarms = (true & ~said).sum(), (said & ~true).sum()
    print(f"{name}: {(said == true).mean():.2%}, with {missed} zeros missed and {false_alarms} false alarms")
