"""Images radio interferometer data, on a GPU or the CPU."""

from ._core import DeviceError, Error
from ._core import version as __version__
from ._data import Plan, Planes, Result, Settings, StageFigures, Timings, Visibilities
from ._feed import Feed, FeedOutput, Slot
from ._imager import Imager, Images, image_file

__all__ = [
    "DeviceError",
    "Error",
    "Feed",
    "FeedOutput",
    "Imager",
    "Images",
    "Plan",
    "Planes",
    "Result",
    "Settings",
    "Slot",
    "StageFigures",
    "Timings",
    "Visibilities",
    "__version__",
    "image_file",
]
