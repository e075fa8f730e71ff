"""Times one other imager, and prints JSON: {} if it is not installed. Each runs in its own process.

peers.py cupy REPEATS
peers.py cufinufft|ducc0 REPEATS GEOMETRY THREADS
"""

import importlib
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
LIGHT_SPEED = 299792458.0


@dataclass
class Workload:
    uvw_m: Array
    frequencies_hz: Array
    size: int
    pixel_rad: float
    values: Array
    weights: Array

    @staticmethod
    def load(path: str) -> "Workload":
        numbers = np.fromfile(path)
        rows, channels, size = numbers[:3].astype(int)
        random = np.random.default_rng(1)
        values = (2 * random.random((rows, 2 * channels), np.float32) - 1).view(np.complex64)
        weights = 2 * random.random((rows, channels), np.float32) + 0.5
        uvw_m = numbers[4:-channels].reshape(rows, 3)
        return Workload(uvw_m, numbers[-channels:], int(size), numbers[3], values, weights)

    def error_of(self, image: Array, wide: bool, pixels: int = 24) -> float:
        """`image` is [x][y], of exp(+2πi (u x + v y - w (n - 1))), and not normalised."""
        xy = np.random.default_rng(0).integers(self.size, size=(pixels, 2))
        lm = (xy - self.size // 2) * self.pixel_rad
        depth = 1 - np.sqrt(1 - (lm**2).sum(1)) if wide else np.zeros(pixels)
        rad_per_hz = 2 * np.pi * self.uvw_m @ np.column_stack([lm, depth]).T / LIGHT_SPEED
        turn = np.exp(1j * rad_per_hz * self.frequencies_hz[0])
        step = np.exp(1j * rad_per_hz * (self.frequencies_hz[1] - self.frequencies_hz[0]))
        exact = np.zeros(pixels)
        for channel in np.ascontiguousarray((self.values * self.weights).T):
            exact += (channel @ turn).real
            turn *= step
        return float(np.linalg.norm(image[xy[:, 0], xy[:, 1]] - exact) / np.linalg.norm(exact))


def timed(
    work: Callable[[], Any], repeats: int, wait: Callable[[], None]
) -> tuple[list[float], Any]:
    times_ms = []
    for _ in range(repeats + 1):
        wait()
        start = time.perf_counter()
        result = work()
        wait()
        times_ms.append(1e3 * (time.perf_counter() - start))
    return times_ms[1:], result


def cupy_planes(repeats: int) -> dict[str, Any]:
    cupy = importlib.import_module("cupy")
    size, axes, frames = 4096, (1, 2), 8  # in a row with no wait between, as uvflow's are
    planes = (cupy.random.random((4, size, 2 * size), cupy.float32) - 0.5).view(cupy.complex64)

    def image() -> Any:
        for _ in range(frames):
            transformed = cupy.fft.ifft2(cupy.fft.ifftshift(planes, axes), norm="forward")
            images = cupy.fft.fftshift(transformed.real, axes)
        return images

    times_ms, images = timed(image, repeats, cupy.cuda.runtime.deviceSynchronize)
    times_ms = [time_ms / frames for time_ms in times_ms]
    centred = np.arange(size) - size // 2
    phasors = np.exp(2j * np.pi * np.outer(centred[::512] + 5, centred) / size)
    exact = (phasors @ planes[0].get() @ phasors.T).real
    error = np.linalg.norm(images[0, 5::512, 5::512].get() - exact) / np.linalg.norm(exact)
    return {"name": "CuPy", "times_ms": times_ms, "error": float(error)}


def cufinufft_flat(repeats: int, geometry: str) -> dict[str, Any]:
    """Its best method. Scaling the coordinates and weighting the values are not timed."""
    cupy, cufinufft = importlib.import_module("cupy"), importlib.import_module("cufinufft")
    load = Workload.load(geometry)
    scale = 2 * np.pi * load.pixel_rad * load.frequencies_hz / LIGHT_SPEED
    x, y = (cupy.asarray(np.outer(load.uvw_m[:, i], scale).ravel(), cupy.float32) for i in (0, 1))
    values = cupy.asarray((load.values * load.weights).ravel())
    image = cupy.empty((load.size, load.size), cupy.complex64)

    def time_method(method: int) -> list[float]:
        plan = cufinufft.Plan(
            1, image.shape, eps=1e-5, isign=1, dtype="complex64", gpu_method=method
        )

        def transform() -> None:
            plan.setpts(x, y)
            plan.execute(values, out=image)

        return timed(transform, repeats, cupy.cuda.runtime.deviceSynchronize)[0]

    times = {method: time_method(method) for method in (1, 2, 3)}
    best = min(times, key=lambda method: float(np.median(times[method])))
    time_method(best)  # for its image
    error = load.error_of(image.real.get(), wide=False)
    return {
        "name": f"cuFINUFFT {cufinufft.__version__}, method {best}",
        "times_ms": times[best],
        "error": error,
    }


def ducc0_wide(repeats: int, geometry: str, threads: int) -> dict[str, Any]:
    ducc0 = importlib.import_module("ducc0")
    load = Workload.load(geometry)

    def image() -> Any:
        return ducc0.wgridder.vis2dirty(
            uvw=load.uvw_m, freq=load.frequencies_hz, vis=load.values, wgt=load.weights,
            npix_x=load.size, npix_y=load.size, pixsize_x=load.pixel_rad, pixsize_y=load.pixel_rad,
            epsilon=1e-4, do_wgridding=True, divide_by_n=False, nthreads=threads,
        )  # fmt: skip

    times_ms, dirty = timed(image, min(repeats, 3), lambda: None)
    # Its binary packages may use only SSE2. A build of the gridder alone cannot say.
    lanes = f", {ducc0.misc.native_vector_lengths()[0]} lanes" if hasattr(ducc0, "misc") else ""
    return {
        "name": f"ducc0 {ducc0.__version__}{lanes}",
        "times_ms": times_ms,
        "error": load.error_of(dirty, wide=True),
    }


def run(name: str, repeats: int, words: list[str]) -> dict[str, Any]:
    try:
        if name == "cupy":
            return cupy_planes(repeats)
        if name == "cufinufft":
            return cufinufft_flat(repeats, words[0])
        return ducc0_wide(repeats, words[0], int(words[1]))
    except ModuleNotFoundError:
        return {}


if __name__ == "__main__":
    print(json.dumps(run(sys.argv[1], int(sys.argv[2]), sys.argv[3:])))
