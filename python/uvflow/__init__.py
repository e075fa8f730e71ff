"""Images radio interferometer data, on a GPU or the CPU."""

from ._core import DeviceError, Error
from ._core import version as __version__
from ._data import (
    Beam,
    Clean,
    CleanOutcome,
    ModelImage,
    Plan,
    Planes,
    Result,
    Sampling,
    Settings,
    StageFigures,
    Timings,
    Visibilities,
)
from ._feed import Feed, FeedOutput, Slot
from ._imager import Imager, image_file
from ._jobs import Images, Predicted

__all__ = [
    "Beam",
    "Clean",
    "CleanOutcome",
    "DeviceError",
    "Error",
    "Feed",
    "FeedOutput",
    "Imager",
    "Images",
    "ModelImage",
    "Plan",
    "Planes",
    "Predicted",
    "Result",
    "Sampling",
    "Settings",
    "Slot",
    "StageFigures",
    "Timings",
    "Visibilities",
    "__version__",
    "image_file",
]
