"""R's random numbers, so that a student who follows along in R draws the same sample."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.inputs import FloatArray, validate_integer


class RStream:
    """The stream that R's `set.seed(seed)` starts. Each call continues where the last one stopped.

    >>> print(RStream(1).normal(0, 1, 3).round(4))  # set.seed(1); rnorm(3)
    [-0.6265  0.1836 -0.8356]
    """

    def __init__(self, seed: int) -> None:
        # R and NumPy both use the Mersenne Twister; they differ in how a seed fills its 624 words.
        word, words = int(seed), []
        for _ in range(51 + 624):
            word = (69069 * word + 1) % 2**32
            words.append(word)
        self._generator = np.random.MT19937()
        self._generator.state = {
            "bit_generator": "MT19937",
            "state": {"key": np.array(words[51:], dtype=np.uint32), "pos": 624},
        }

    def uniform(self, low: float = 0, high: float = 1, n: int = 1) -> FloatArray:
        """Draw R's `runif(n, low, high)`."""
        return low + (high - low) * (self._generator.random_raw(validate_integer(n, "n", 0)) / 2**32)

    def normal(self, mean: ArrayLike = 0, sd: ArrayLike = 1, n: int = 1) -> FloatArray:
        """Draw R's `rnorm(n, mean, sd)`: the inverse normal CDF of two uniforms combined for precision."""
        means, sds = np.asarray(mean, dtype=np.float64), np.asarray(sd, dtype=np.float64)
        if (sds < 0).any():
            raise ValueError(f"sd must be non-negative; got {sds.min():g}")
        coarse, fine = self.uniform(n=2 * validate_integer(n, "n", 0)).reshape(n, 2).T
        uniforms: FloatArray = (np.floor(2**27 * coarse) + fine) / 2**27
        z: FloatArray = np.fromiter(map(NormalDist().inv_cdf, uniforms), np.float64)
        return means + sds * z
