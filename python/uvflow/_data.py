"""Inputs, settings and results, as plain data."""

import functools
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

import numpy as np

from . import _core

Array: TypeAlias = Any
"""A NumPy, CuPy or PyTorch array, or any other that has ``__dlpack__``."""


class Beam(NamedTuple):
    """Full widths at half maximum, and the major axis's angle east of north."""

    major_deg: float
    minor_deg: float
    angle_deg: float = 0


@dataclass(frozen=True, kw_only=True, eq=False)
class Clean:
    """Each plane is cleaned on its own, until its peak is under the larger of the thresholds."""

    max_iterations: int = 1_000_000
    gain: float = 0.1
    major_gain: float = 0.8
    threshold_jy: float = 0
    auto_threshold_sigma: float = 3
    auto_mask_sigma: float = 0
    mask: Array | None = None
    """A host array, ``[y][x]`` or ``[frame][polarisation][y][x]``: zero allows no component."""
    beam: Beam | None = None

    def __post_init__(self) -> None:
        if self.beam is not None:
            object.__setattr__(self, "beam", Beam(*self.beam))
        if self.mask is None:
            return
        if np.ndim(self.mask) not in (2, 4):
            raise _core.Error("mask: it must be [y][x] or [frame][polarisation][y][x]")
        given = self.mask.filled(0) if isinstance(self.mask, np.ma.MaskedArray) else self.mask
        allowed = np.array(np.isfinite(given) & np.not_equal(given, 0), order="C", ndmin=4)
        allowed.flags.writeable = False
        object.__setattr__(self, "mask", allowed)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What to make. Only ``pols``, ``psf`` and ``clean`` apply to planes.

    A size or pixel of zero is chosen from the data. Ranges include both ends.
    """

    pols: str | Sequence[str] = ()
    psf: bool = False
    clean: Clean | None = None
    width: int = 0
    height: int = 0
    pixel_rad: float = 0
    epsilon: float = _core.default_epsilon
    corrects_w: bool = True
    max_w_wavelengths: float | None = None
    """A promise about every ``|w|``, with which a GPU call need not wait to see the data."""
    weighting: Literal["natural", "uniform", "briggs"] = "natural"
    robustness: float = 0
    taper_rad: float = 0
    uv_wavelengths: tuple[float, float] = (0, math.inf)
    uv_metres: tuple[float, float] = (0, math.inf)
    channels: Sequence[tuple[int, int]] = ()
    times: Sequence[tuple[int, int]] = ()
    channels_out: int | Literal["all"] = 1
    intervals_out: int | Literal["all"] = 1

    def __post_init__(self) -> None:
        if not isinstance(self.clean, Clean | None):
            raise TypeError("clean must be uvflow.Clean(...) or None")
        # Lists become tuples, so that settings cannot change, and can be hashed.
        for name in ("pols", "uv_wavelengths", "uv_metres"):
            if not isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, tuple(value))
        for name in ("channels", "times"):
            object.__setattr__(self, name, tuple(map(tuple, getattr(self, name))))

    @functools.cached_property
    def _native(self) -> _core.Settings:
        return _core.Settings(self)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_native"}


@dataclass(eq=False, slots=True)
class Planes:
    """Gridded uv planes: complex ``[frame][correlation][v][u]``, with weights of that shape.

    The frame axis is optional, and the correlation axis is there only if they are named. Cell ``i``
    lies at ``(i - origin) * step``, and the origin is by default ``size // 2``.
    """

    values: Array
    _: KW_ONLY
    weights: Array | None = None
    correlations: Sequence[str] = ()
    stokes_is_sum: bool = False
    u_step_wavelengths: float = 0
    v_step_wavelengths: float = 0
    u_origin: int | None = None
    v_origin: int | None = None


@dataclass(eq=False, slots=True)
class Visibilities:
    """``uvw_m`` is ``[row][3]``, and ``values`` is complex ``[row][channel][correlation]``.

    Without names for the correlations there is no last axis, and the values are Stokes I. Weights
    may leave axes off the end, and one that is not positive flags its sample. The frequencies are
    in host memory.
    """

    uvw_m: Array
    frequencies_hz: Array | Sequence[float]
    values: Array
    _: KW_ONLY
    weights: Array | None = None
    correlations: Sequence[str] = ()
    stokes_is_sum: bool = False


@dataclass(eq=False)
class ModelImage:
    """Packed float32 ``[frame][polarisation][y][x]``, with pixels placed as in uvflow's images.

    The first axis is there if the frames have frequencies, of which a channel takes the nearest.
    The second is there if the polarisations are named. Otherwise the model is Stokes I.
    """

    pixels_jy: Array
    pixel_rad: float
    _: KW_ONLY
    pols: Sequence[str] = ()
    frequencies_hz: Array | Sequence[float] = ()


@dataclass(eq=False)
class Sampling:
    """``Visibilities`` without their values."""

    uvw_m: Array
    frequencies_hz: Array | Sequence[float]
    _: KW_ONLY
    correlations: Sequence[str] = ()
    stokes_is_sum: bool = False


class CleanOutcome(TypedDict):
    polarisation: str
    frame: int
    stopped_by: str
    iterations: int
    major_cycles: int
    model_flux: float
    peak: float  # of the residual, as is the noise
    noise: float
    beam: Beam | None


class Plan(TypedDict):
    support: int
    grid_width: int
    grid_height: int
    w_method: Literal["ignored", "negligible", "interpolated", "stacked"]
    w_terms: int
    reprojected: bool
    expected_error: float


class Result(TypedDict):
    pols: tuple[str, ...]
    pixel_x_rad: float
    pixel_y_rad: float
    frequencies_hz: list[float]  # of the frames made from visibilities
    weight_sums: list[float]  # [frame][polarisation], flattened
    non_finite_cells: int
    samples: dict[str, dict[str, int]]  # by polarisation, and then by what became of them
    plan: Plan | None
    cleaning: list[CleanOutcome]  # [frame][polarisation], flattened


class StageFigures(TypedDict):
    count: int
    total_ms: float
    median_ms: float
    p95_ms: float
    bytes: int


class Timings(TypedDict):
    startup_ms: float
    wall_ms: float
    overlap: float
    bottleneck: str
    stages: dict[str, StageFigures]
