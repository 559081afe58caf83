"""Bounding boxes and transforms. Display coordinates are in points, from the figure's lower left corner."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lessonlib.browser.matplotlib.settings import ShimObject
from lessonlib.inputs import FloatArray

# Converts one coordinate to display units or, if the flag is true, from them.
CoordinateTransform = Callable[[FloatArray, bool], FloatArray]


class Bbox(ShimObject):
    def __init__(self, corners: ArrayLike) -> None:
        self.p0, self.p1 = np.array(corners, float)
        (self.x0, self.y0), (self.x1, self.y1) = self.p0.tolist(), self.p1.tolist()
        self.size = self.p1 - self.p0
        self.width, self.height = self.size.tolist()

    @staticmethod
    def null() -> "Bbox":
        return Bbox([[np.inf, np.inf], [-np.inf, -np.inf]])

    @staticmethod
    def from_points(points: FloatArray) -> "Bbox":
        return Bbox([points.min(axis=0), points.max(axis=0)])

    @staticmethod
    def union(boxes: Iterable["Bbox"]) -> "Bbox":
        return Bbox.from_points(np.vstack([box.get_points() for box in boxes]))

    def get_points(self) -> FloatArray:
        return np.array([self.p0, self.p1])

    def get_corners(self) -> FloatArray:
        return np.array([self.p0, [self.x1, self.y0], self.p1, [self.x0, self.y1]])

    def padded(self, pad: float) -> "Bbox":
        return Bbox([self.p0 - pad, self.p1 + pad])

    def contains_points(self, points: FloatArray) -> NDArray[np.bool_]:
        return np.asarray(((points >= self.p0) & (points <= self.p1)).all(axis=-1))


class Transform(ShimObject):
    def __init__(self, x: CoordinateTransform, y: CoordinateTransform, inverse: bool = False) -> None:
        self.x, self.y, self.inverse = x, y, inverse

    def transform(self, points: ArrayLike) -> FloatArray:
        xy = np.asarray(points, float)
        return np.stack([self.x(xy[..., 0], self.inverse), self.y(xy[..., 1], self.inverse)], axis=-1)

    def inverted(self) -> "Transform":
        return Transform(self.x, self.y, not self.inverse)


IDENTITY = Transform(lambda x, _: x, lambda y, _: y)
