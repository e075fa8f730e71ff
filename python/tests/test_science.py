"""CLEAN and prediction, with arrays in host memory and with files."""

import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from test_host import SETTINGS, noise, observation

import uvflow

DEEP = uvflow.Clean(threshold_jy=1e-3, auto_threshold_sigma=0)


def two_points() -> Any:
    pixels = np.zeros((20, 24), np.float32)
    pixels[6, 15], pixels[14, 5] = 2, 0.5
    return pixels


def observed(imager: uvflow.Imager, pixels: Any, uvw_m: Any) -> uvflow.Visibilities:
    sampling = uvflow.Sampling(uvw_m, [2.9e8, 3e8])
    values = imager.predict(uvflow.ModelImage(pixels, SETTINGS.pixel_rad), sampling).values
    return uvflow.Visibilities(uvw_m, sampling.frequencies_hz, values)


@pytest.fixture(scope="module")
def imager() -> uvflow.Imager:
    return uvflow.Imager()


def test_prediction_is_the_adjoint_of_imaging(imager: uvflow.Imager) -> None:
    data = replace(observation(), weights=None)
    predicted = observed(imager, two_points(), data.uvw_m).values
    dirty = imager.image(data, SETTINGS).dirty
    assert np.vdot(predicted, data.values).real / 200 == pytest.approx(
        np.vdot(two_points(), dirty), abs=1e-4
    )


def test_prediction_fills_the_callers_correlations(imager: uvflow.Imager) -> None:
    model = uvflow.ModelImage(np.array([[[3]], [[1]]], np.float32), 1e-3, pols=("I", "V"))
    sampling = uvflow.Sampling(observation().uvw_m, [3e8], correlations=("LL", "RR"))
    out = np.empty((100, 1, 2), np.complex64)
    predicted = imager.predict(model, sampling, out=out)
    assert predicted.values is out and predicted.result()["plan"] is not None
    np.testing.assert_allclose(out, np.broadcast_to([2, 4], out.shape), atol=1e-2)
    with pytest.raises(uvflow.Error, match="complex64"):
        imager.predict(model, sampling, out=out.astype(complex))


def test_clean_finds_the_model(imager: uvflow.Imager) -> None:
    data = observed(imager, two_points(), observation().uvw_m)
    settings = replace(SETTINGS, clean=DEEP)
    out = np.empty((20, 24), np.float32)
    images = imager.image(data, settings, model_out=out)
    assert images.model is out and images.psf is None
    np.testing.assert_allclose(out, two_points(), atol=0.01)
    assert np.abs(images.residual).max() < 2e-3
    assert images.restored[6, 15] == pytest.approx(2, abs=0.01)
    (outcome,) = images.result()["cleaning"]
    assert outcome.keys() == uvflow.CleanOutcome.__annotations__.keys()
    assert outcome["stopped_by"] == "threshold" and isinstance(outcome["beam"], uvflow.Beam)
    assert pickle.loads(pickle.dumps(settings)).clean.threshold_jy == 1e-3


def test_clean_keeps_to_its_mask_and_beam(imager: uvflow.Imager) -> None:
    data = observed(imager, two_points(), observation().uvw_m)
    clean = replace(DEEP, mask=np.asfortranarray(two_points() > 1), beam=uvflow.Beam(0.3, 0.2, 10))
    images = imager.image(data, replace(SETTINGS, clean=clean))
    assert np.argwhere(images.model).tolist() == [[6, 15]]
    assert images.result()["cleaning"][0]["beam"] == clean.beam


def test_planes_are_cleaned_and_feeds_are_not(imager: uvflow.Imager) -> None:
    planes = uvflow.Planes(np.full((8, 8), 3, "c8"), weights=np.outer(*[np.hanning(8)] * 2))
    planes.values *= planes.weights
    settings = uvflow.Settings(clean=DEEP)
    assert imager.image(planes, settings).model[4, 4] == pytest.approx(3, abs=0.01)
    with pytest.raises(uvflow.Error, match="does not CLEAN"):
        imager.open_feed(uvflow.Planes(noise(4, 4)), settings, print)


def test_files_are_cleaned_and_predicted(imager: uvflow.Imager, tmp_path: Path) -> None:
    command = Path(sys.executable).with_name("uvflow")
    if not command.exists():
        pytest.skip("the package was not installed beside this Python")
    path, model = tmp_path / "sky.uvfits", tmp_path / "sky-model.fits"
    subprocess.run([command, "simulate", path, "--antennas", "12", "--times", "8"], check=True)
    settings = uvflow.Settings(width=64, height=64, clean=uvflow.Clean(max_iterations=20))
    assert model in uvflow.image_file(path, tmp_path, settings)
    for status in ("ok", "skipped"):
        report = imager.image_files([path], tmp_path / "masked", settings, mask=model, resume=True)
        assert report["inputs"][0]["status"] == status
    predicted = imager.predict_file(model, path, tmp_path)
    assert predicted == tmp_path / "sky-predicted.uvfits"
    report = imager.image_files([path, predicted], tmp_path / "both", settings, combine=True)
    assert len(report["inputs"]) == 1
