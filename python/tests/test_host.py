"""The installed package, with arrays in host memory."""

import dataclasses
import multiprocessing
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import uvflow

SETTINGS = uvflow.Settings(width=24, height=20, pixel_rad=2e-3)


@pytest.fixture(scope="module")
def imager() -> uvflow.Imager:
    return uvflow.Imager()


def noise(*shape: int) -> Any:
    return np.random.default_rng(1).normal(size=(*shape, 2)).astype("f4").view("c8")[..., 0]


def observation() -> uvflow.Visibilities:
    uvw_m = np.random.default_rng(2).uniform(-200, 200, (100, 3))
    return uvflow.Visibilities(uvw_m, [2.9e8, 3e8], noise(100, 2), weights=np.arange(100.0))


def direct_sum(data: Any) -> Any:
    y, x = np.mgrid[-10:10, -12:12] * SETTINGS.pixel_rad
    direction = np.stack([-x, y, np.sqrt(1 - x * x - y * y) - 1], axis=-1)
    turns = (direction @ data.uvw_m.T)[..., None] * np.array(data.frequencies_hz) / 299792458
    terms = data.weights[:, None] * data.values * np.exp(-2j * np.pi * turns)
    return terms.real.sum(axis=(2, 3)) / (2 * data.weights.sum())


def transform(planes: Any) -> Any:
    centred = np.fft.ifftshift(planes, axes=(-2, -1))
    image = np.fft.fft(np.fft.ifft(centred, norm="forward"), axis=-2).real
    return np.fft.fftshift(image, axes=(-2, -1))


def test_numpy_booleans_are_settings_too(imager: uvflow.Imager) -> None:
    settings: Any = dataclasses.replace(SETTINGS, psf=np.True_)
    assert imager.image(observation(), settings).psf.max() == pytest.approx(1, abs=1e-4)


class OnlyDlpack:
    def __init__(self, array: Any) -> None:
        self._array = array

    def __dlpack__(self, **options: Any) -> Any:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._array.__dlpack_device__()


@pytest.mark.parametrize(
    "view", [np.s_[:], np.s_[1], np.s_[::2, :7], np.s_[:, :, 3:], np.s_[::-1, ::-1]]
)
def test_planes_match_numpy(imager: uvflow.Imager, view: Any) -> None:
    planes = noise(3, 12, 16)[view]
    for given in (planes, np.asfortranarray(planes, np.complex128), OnlyDlpack(planes)):
        dirty = imager.image(uvflow.Planes(given)).dirty
        np.testing.assert_allclose(dirty, transform(planes), atol=1e-4)


def test_visibilities_match_the_direct_sum_in_the_callers_array(imager: uvflow.Imager) -> None:
    data = observation()
    out, psf = np.empty((2, 20, 24), np.float32)
    images = imager.image(data, SETTINGS, out=out, psf_out=psf)
    assert images.dirty is out
    np.testing.assert_allclose(out, direct_sum(data), atol=1e-4)
    assert psf[10, 12] == pytest.approx(1, 1e-4)
    result = images.result()
    assert result["samples"]["I"]["flagged"] == 2
    assert result["weight_sums"] == [9900]
    assert (
        result["plan"] is not None and result["plan"].keys() == uvflow.Plan.__annotations__.keys()
    )
    assert result.keys() == uvflow.Result.__annotations__.keys()
    timings = imager.timings()
    assert timings.keys() == uvflow.Timings.__annotations__.keys()
    assert timings["stages"]["grid"].keys() == uvflow.StageFigures.__annotations__.keys()


@pytest.mark.parametrize("times_device", [True, False])
def test_the_devices_stages_can_go_untimed(times_device):
    imager = uvflow.Imager(times_device=times_device)
    imager.image(uvflow.Planes(np.ones((8, 8), np.complex64))).result()
    assert ("fft" in imager.timings()["stages"]) == times_device


def test_settings_left_out_come_from_the_data(imager: uvflow.Imager) -> None:
    images = imager.image(observation(), uvflow.Settings(channels_out="all", psf=True))
    assert images.psf is not None and images.psf.shape == images.dirty.shape
    assert images.dirty.shape[0] == 2 and images.dirty.shape[1] >= 256
    assert images.result()["frequencies_hz"] == [2.9e8, 3e8]


def test_correlations_keep_their_order(imager: uvflow.Imager) -> None:
    planes = noise(4, 8, 8)
    data = uvflow.Planes(planes, correlations=("XX", "XY", "YX", "YY"))
    images = imager.image(data)
    assert images.result()["pols"] == ("I", "Q", "U", "V")
    np.testing.assert_allclose(images.dirty[1], transform(planes[0] - planes[3]) / 2, atol=1e-4)
    with pytest.raises(TypeError, match="in the array's order"):
        imager.image(uvflow.Planes(planes, correlations="XX,XY,YX,YY"))


@pytest.mark.parametrize(
    ("values", "out", "words"),
    [
        (None, None, "values: the array is missing"),
        ([[1j]], None, "values: it must be an array"),
        (np.ones((4, 4), int), None, "values: it must be an array"),
        (np.ones((4, 4), ">c8"), None, "native byte order"),
        (np.ones((4, 4), "f2"), None, "values: it must be an array"),
        (np.ones((4, 4), "c8,f4")["f0"], None, "values: it must be an array"),
        (np.ma.ones((4, 4), "c8"), None, "values: its mask would be ignored"),
        (np.ones((4, 4)), None, "must be complex"),
        (np.ones((0, 4), "c8"), None, "is empty"),
        (np.ones(4, "c8"), None, "the shape is"),
        (noise(4, 4), np.ones((4, 4)), "float32"),
        (noise(4, 4), np.ones((4, 5), "f4"), "the shape is"),
        (noise(4, 4), np.broadcast_to(np.float32(0), (4, 4)), "writable"),
    ],
)
def test_wrong_arrays_are_errors(imager: uvflow.Imager, values: Any, out: Any, words: str) -> None:
    with pytest.raises(uvflow.Error, match=words):
        imager.image(uvflow.Planes(values), out=out)


@pytest.mark.parametrize("name", ["uvw_m", "frequencies_hz", "values", "weights"])
def test_quantities_are_refused(imager: uvflow.Imager, name: str) -> None:
    class Quantity(np.ndarray[Any, Any]):
        unit = "km"

    data = observation()
    setattr(data, name, np.asarray(getattr(data, name)).view(Quantity))
    with pytest.raises(uvflow.Error, match=f"{name}: its unit would be ignored"):
        imager.image(data, SETTINGS)


def test_an_imager_is_refused_after_a_fork(imager: uvflow.Imager) -> None:
    def use() -> None:
        with pytest.raises(uvflow.DeviceError, match="fork"):
            imager.image(uvflow.Planes(noise(4, 4)))
        inherited.clear()

    inherited = [uvflow.Imager("cpu")]
    child = multiprocessing.get_context("fork").Process(target=use, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_wrong_types_are_errors(imager: uvflow.Imager) -> None:
    wrong: Any
    for wrong in (None, noise(4, 4)):
        with pytest.raises(TypeError, match="Planes or"):
            imager.image(wrong)
    with pytest.raises(TypeError, match="clean must be"):
        uvflow.Settings(clean=wrong)
    with pytest.raises(TypeError, match="stream"):
        imager.image(uvflow.Planes(wrong), stream=-1)


def test_a_name_that_is_not_utf8_is_still_named(imager: uvflow.Imager, tmp_path: Path) -> None:
    with pytest.raises(uvflow.Error, match=r"caf\\xe9"):
        imager.image_files("caf\udce9.fits", tmp_path, reports=tmp_path / "run.json")
    assert "failed" in (tmp_path / "run.json").read_text()


def test_wrong_devices_are_errors() -> None:
    with pytest.raises(uvflow.DeviceError):
        uvflow.Imager("cuda:999")
    with pytest.raises(uvflow.Error, match="not a device"):
        uvflow.Imager("gpu")


def test_other_threads_run_during_a_call(imager: uvflow.Imager) -> None:
    planes = uvflow.Planes(np.broadcast_to(noise(256, 256), (200, 256, 256)))
    out = np.full((200, 256, 256), np.nan, np.float32)
    # With no forced switches, this thread runs again early only if the call lets go of the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    finished: list[object] = []
    worker = threading.Thread(target=lambda: finished.append(imager.image(planes, out=out)))
    try:
        worker.start()
        ran_meanwhile = not finished
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert ran_meanwhile and finished


def test_a_feed_delivers_in_order(imager: uvflow.Imager) -> None:
    data = observation()
    outputs: list[uvflow.FeedOutput] = []
    with imager.open_feed(data, SETTINGS, outputs.append, slots=2) as feed:
        for gain in range(6):
            slot: Any = feed.acquire()
            slot.uvw_m[:], slot.values[:] = data.uvw_m, data.values * gain
            slot.weights[:] = data.weights if gain else 0
            feed.commit()
    assert "no usable samples" in outputs[0].error and outputs[0].dirty is None
    assert [output.number for output in outputs] == list(range(6))
    for output in outputs[1:]:
        np.testing.assert_allclose(
            np.array(output.dirty), output.number * direct_sum(data), atol=1e-3
        )


def test_a_consumers_exception_reaches_the_producer(imager: uvflow.Imager) -> None:
    feed = imager.open_feed(uvflow.Planes(noise(4, 4)), uvflow.Settings(), lambda _: 1 / 0)
    feed.acquire().values[:] = 0
    feed.commit()
    for call in (feed.flush, feed.acquire):
        with pytest.raises(ZeroDivisionError):
            call()


def test_a_feed_left_open_is_finished_at_exit() -> None:
    script = """
import numpy, uvflow
model = uvflow.Planes(numpy.ones((64, 64), "c8"))
feed = uvflow.Imager().open_feed(model, uvflow.Settings(), lambda output: print(output.number))
feed.acquire()
feed.commit()
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout, run.stderr) == (0, "0\n", "")


def test_the_command_and_the_module_image_files(imager: uvflow.Imager, tmp_path: Path) -> None:
    path = tmp_path / "sky.fits"
    command = Path(sys.executable).with_name("uvflow")
    if not command.exists():
        pytest.skip("the package was not installed beside this Python")
    subprocess.run([command, "simulate", path, "--planes", "--size", "32"], check=True)
    assert uvflow.image_file(path, tmp_path) == [tmp_path / "sky-dirty.fits"]
    with pytest.raises(uvflow.Error, match="exists"):
        uvflow.image_file(path, tmp_path)
    report = imager.image_files([tmp_path / "absent.fits", path], tmp_path / "out", check=False)
    assert [bool(outcome["outputs"]) for outcome in report["inputs"]] == [False, True]
