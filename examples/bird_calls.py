"""Classify short sounds by treating their spectrograms as images.

    python examples/bird_calls.py [--quick]

The calls are generated here, not recorded. For real ones, pass your own waveforms to `spectrogram`.
"""

import sys

import numpy as np
from scipy.signal import ShortTimeFFT
from scipy.signal.windows import hann

from mlpjet import ImageClassifier

RATE, SECONDS = 8000, 0.5
TUNES = {  # the pitch, as a multiple of the bird's own, through a call from 0 to 1
    "rising": lambda t: 0.7 + 0.6 * t,
    "falling": lambda t: 1.3 - 0.6 * t,
    "trill": lambda t: 1 + 0.15 * np.sin(2 * np.pi * 4 * t),
    "two-note": lambda t: np.where(t < 0.5, 1.2, 0.8),
}


def generated_call(kind: str, generator: np.random.Generator) -> np.ndarray:
    """A call of random pitch, start and length, in noise."""
    seconds = np.arange(int(RATE * SECONDS)) / RATE
    along = (seconds - generator.uniform(0, 0.15)) / generator.uniform(0.2, 0.35)
    pitch = generator.uniform(1200, 2600) * TUNES[kind](along.clip(0, 1))
    tone = np.sin(2 * np.pi * np.cumsum(pitch) / RATE) * ((along > 0) & (along < 1))
    return tone + generator.normal(0, 0.8, len(seconds))


def spectrogram(waveform: np.ndarray) -> np.ndarray:
    """Loudness by pitch (rows) and time (columns)."""
    return np.log1p(abs(ShortTimeFFT(hann(96), hop=96, fs=RATE).stft(waveform))).astype(np.float32)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    kinds = generator.choice(list(TUNES), 160 if "--quick" in sys.argv else 2000)
    pictures = np.array([spectrogram(generated_call(kind, generator)) for kind in kinds])
    split = len(kinds) * 3 // 4
    model = ImageClassifier("cnn", quality="fast", random_state=0).fit(pictures[:split], kinds[:split])
    print(f"Generated calls of {len(TUNES)} kinds, as spectrograms of shape {pictures.shape[1:]}.")
    # A mirrored rising call is a falling one, so the flip is never among the augmentations chosen.
    print(f"Augmentation chosen on validation rows: {model.augmentation_}")
    print(f"Accuracy on held-out calls: {model.score(pictures[split:], kinds[split:]):.2%}")
