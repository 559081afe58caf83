"""Read the data that a matplotlib Axes shows."""

import numpy as np


def get_points(ax, collection_index=0):
    return np.asarray(ax.collections[collection_index].get_offsets()).T


def get_labels(ax):
    return [text.get_text() for text in ax.texts]
