"""CuPy and PyTorch arrays and streams. These skip without a GPU, unless UVFLOW_TEST_REQUIRE_GPU."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pytest
from test_host import SETTINGS, direct_sum, noise, observation, transform
from test_science import DEEP, observed, two_points

import uvflow

STALL_CYCLES = 2_000_000_000  # about a second, against the microseconds that a call takes


class CuPy:
    def __init__(self) -> None:
        self.module = pytest.importorskip("cupy")
        self.stream = self.module.cuda.Stream(non_blocking=True)
        self._stall = self.module.RawKernel(
            'extern "C" __global__ void stall(long long cycles) {'
            "  for (long long end = clock64() + cycles; clock64() < end;) {} }",
            "stall",
        )

    def to_gpu(self, array: Any) -> Any:
        return self.module.asarray(array)

    def to_host(self, array: Any) -> Any:
        return array.get()

    def on_stream(self) -> Any:
        return self.stream

    def stall(self, cycles: int) -> None:
        self._stall((1,), (1,), (np.int64(cycles),))

    def is_busy(self) -> bool:
        return not self.stream.done


class PyTorch:
    def __init__(self) -> None:
        self.module = pytest.importorskip("torch")
        self.stream = self.module.cuda.Stream()

    def to_gpu(self, array: Any) -> Any:
        return self.module.as_tensor(array, device="cuda")

    def to_host(self, array: Any) -> Any:
        return array.cpu().numpy()

    def on_stream(self) -> Any:
        return self.module.cuda.stream(self.stream)

    def stall(self, cycles: int) -> None:
        self.module.cuda._sleep(cycles)

    def is_busy(self) -> bool:
        return not self.stream.query()


@pytest.fixture
def imager() -> uvflow.Imager:
    try:
        return uvflow.Imager("cuda")
    except uvflow.DeviceError as error:
        if "UVFLOW_TEST_REQUIRE_GPU" in os.environ:
            raise
        pytest.skip(str(error))


@pytest.fixture(params=[CuPy, PyTorch])
def library(request: pytest.FixtureRequest, imager: uvflow.Imager) -> Any:
    return request.param()


def image_behind_stall(library: Any, values: Any, image: Any) -> Any:
    """Images `values` doubled by work that is still queued. The first round warms everything up."""
    with library.on_stream():
        for cycles in (1, STALL_CYCLES):
            given = values * 0
            library.stream.synchronize()
            library.stall(cycles)
            given += values
            given += values
            images = image(given)
            was_busy = library.is_busy()
            found = library.to_host(images.dirty / 2)
            images.result()
    assert was_busy, "the call waited for the stream"
    return found


def test_planes_are_ordered_on_the_current_stream(imager: uvflow.Imager, library: Any) -> None:
    planes = noise(2, 20, 24)
    with library.on_stream():
        values = library.to_gpu(planes)
        out = library.to_gpu(np.zeros(planes.shape, np.float32))
    found = image_behind_stall(
        library, values, lambda given: imager.image(uvflow.Planes(given), out=out)
    )
    np.testing.assert_allclose(found, transform(planes), atol=1e-3)


def test_bounded_visibilities_are_ordered_too(imager: uvflow.Imager, library: Any) -> None:
    data = observation()
    settings = replace(SETTINGS, max_w_wavelengths=201)
    with library.on_stream():
        uvw_m, values, weights = map(library.to_gpu, (data.uvw_m, data.values, data.weights))
        out = library.to_gpu(np.zeros((20, 24), np.float32))
    on_gpu = replace(data, uvw_m=uvw_m, weights=weights)
    found = image_behind_stall(
        library,
        values,
        lambda given: imager.image(replace(on_gpu, values=given), settings, out=out),
    )
    np.testing.assert_allclose(found, direct_sum(data), atol=1e-4)


def test_strided_arrays_give_their_own_kind(imager: uvflow.Imager, library: Any) -> None:
    planes = noise(3, 20, 24)
    values = library.to_gpu(planes)[::2, :, 4:]
    dirty = imager.image(uvflow.Planes(values)).dirty
    assert type(dirty) is type(values)
    np.testing.assert_allclose(library.to_host(dirty), transform(planes[::2, :, 4:]), atol=1e-3)


def test_a_named_stream_follows_the_arrays_own(imager: uvflow.Imager, library: Any) -> None:
    planes = noise(20, 24)
    values = library.to_gpu(planes)
    library.stall(STALL_CYCLES // 10)
    values += values
    out = np.empty(planes.shape, np.float32)
    imager.image(uvflow.Planes(values), out=out, stream=library.stream)
    np.testing.assert_allclose(out, 2 * transform(planes), atol=1e-3)


def test_prediction_and_clean_follow_the_stream(imager: uvflow.Imager, library: Any) -> None:
    with library.on_stream():
        pixels, uvw_m = library.to_gpu(two_points()), library.to_gpu(observation().uvw_m)
        library.stall(STALL_CYCLES // 10)
        pixels += pixels
        data = observed(imager, pixels, uvw_m)
        model = imager.image(data, replace(SETTINGS, clean=DEEP)).model
        assert type(data.values) is type(model) is type(pixels)
        np.testing.assert_allclose(library.to_host(model), 2 * two_points(), atol=0.01)


def test_the_cpu_refuses_gpu_arrays(library: Any) -> None:
    with pytest.raises(uvflow.Error, match="CPU"):
        uvflow.Imager("cpu").image(uvflow.Planes(library.to_gpu(noise(4, 4))))
