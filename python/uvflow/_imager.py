"""The imager."""

import json
import re
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from . import _core
from ._arrays import empty
from ._data import Array, ModelImage, Planes, Sampling, Settings, Timings, Visibilities
from ._feed import Feed, FeedOutput
from ._jobs import Images, InFlight, Predicted

_Path: TypeAlias = str | PathLike[str]
_DEFAULTS = Settings()
_DEVICE_KINDS = ("auto", "cpu", "cuda")


class Imager:
    """Holds a device, with the buffers and plans that its calls share.

    ``device`` is "auto", "cpu", "cuda" or "cuda:N". Zero leaves a number to the imager.
    """

    def __init__(
        self,
        device: str = "auto",
        *,
        streams: int = 0,
        buffers: int = 0,
        threads: int = 0,
        memory_bytes: int = 0,
        times_device: bool = True,
    ) -> None:
        if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,4})?", device):
            raise _core.Error(f"{device!r} is not a device: try auto, cpu, cuda or cuda:1")
        kind, _, index = device.partition(":")
        self._core = _core.Imager(
            _DEVICE_KINDS.index(kind),
            int(index or 0),
            streams,
            buffers,
            threads,
            memory_bytes,
            bool(times_device),
        )
        self._in_flight = InFlight()
        weakref.finalize(self, self._in_flight.finish, self._core)

    @property
    def device_name(self) -> str:
        return self._core.device_name

    @property
    def gpu_refusal(self) -> str:
        """Why "auto" chose the CPU, if it did."""
        return self._core.gpu_refusal

    def image(
        self,
        data: Planes | Visibilities,
        settings: Settings = _DEFAULTS,
        *,
        out: Array | None = None,
        psf_out: Array | None = None,
        restored_out: Array | None = None,
        model_out: Array | None = None,
        residual_out: Array | None = None,
        stream: object = None,
    ) -> Images:
        """Images arrays where they lie, and returns without waiting if the images are on a GPU.

        ``stream`` is a CuPy or PyTorch stream or a handle, and by default the arrays' current one.
        CLEAN waits until its last cycle.
        """
        if isinstance(data, Visibilities) and settings.width == settings.height == 0:
            settings = self.choose_settings(data, settings, stream=stream)
        outputs: tuple[Array, ...] = (out, psf_out, restored_out, model_out, residual_out)
        arrays = _core.Input(data, stream)
        if out is None or settings.psf or settings.clean:
            outputs = _with_missing_images(outputs, settings, arrays, data.values)
        job = self._core.enqueue(arrays, settings._native, outputs)
        self._in_flight.add(job, arrays)
        return Images(outputs, job)

    def predict(
        self,
        model: ModelImage,
        sampling: Sampling,
        *,
        epsilon: float = _core.default_epsilon,
        corrects_w: bool = True,
        out: Array | None = None,
        stream: object = None,
    ) -> Predicted:
        """The model's visibilities, by default in an array of the model's kind.

        Streams are as for ``image``.
        """
        arrays = _core.PredictionInput(model, sampling, stream)
        if out is None:
            out = empty(model.pixels_jy, arrays.visibility_shape(), "complex64")
        job = self._core.predict(arrays, epsilon, corrects_w, out)
        self._in_flight.add(job, arrays)
        return Predicted(out, job)

    def choose_settings(
        self, data: Visibilities, settings: Settings = _DEFAULTS, *, stream: object = None
    ) -> Settings:
        """Fills in whichever of the size, pixel and polarisation are left out, from the data."""
        arrays = _core.Input(data, stream)
        width, height, pixel_rad, pols = self._core.choose_settings(arrays, settings._native)
        return replace(settings, width=width, height=height, pixel_rad=pixel_rad, pols=pols)

    def open_feed(
        self,
        model: Planes | Visibilities,
        settings: Settings,
        consumer: Callable[[FeedOutput], object],
        *,
        slots: int = 3,
    ) -> Feed:
        """Slots have the shapes and types of the model's arrays.

        The consumer is given each slot's images in order, on another thread, and may keep them. If
        it raises, it is not called again, and ``acquire`` and ``flush`` raise that exception.
        """
        return Feed(self._core, _core.Input(model, None), settings._native, consumer, slots)

    def image_files(
        self,
        inputs: _Path | Sequence[_Path],
        folder: _Path,
        settings: Settings = _DEFAULTS,
        *,
        check: bool = True,
        **options: Any,
    ) -> dict[str, Any]:
        """Images files, folders and @lists, and returns the report of ``uvflow image``.

        The options are the command's ``fields``, ``overwrite``, ``previews``, ``data_column``,
        ``mask``, ``combine``, ``resume``, ``reports`` and ``trace``. Every input is tried. If any
        fails this raises ``Error``, unless ``check`` is false.
        """
        text, _ = self._core.image_files(
            _listed(inputs), folder, settings._native, _file_options(**options), bool(check)
        )
        report: dict[str, Any] = json.loads(text)
        return report

    def predict_file(
        self,
        model: _Path,
        observation: _Path,
        folder: _Path,
        *,
        epsilon: float = _core.default_epsilon,
        corrects_w: bool = True,
        field: str = "",
        overwrite: bool = False,
        subtract: bool = False,
    ) -> Path:
        """Does what ``uvflow predict`` does, and returns the file written."""
        options = _core.PredictionOptions(field, bool(overwrite), bool(subtract))
        return self._core.predict_file(model, observation, folder, epsilon, corrects_w, options)

    def wait(self) -> None:
        """Waits for every job, and raises the failure of any whose images were dropped unasked."""
        self._in_flight.finish(self._core)
        self._core.wait()

    def timings(self) -> Timings:
        """Waits, and reports on everything since it was made, or last began a run on files."""
        timings: Timings = self._core.timings()
        return timings


def _listed(names: Any) -> list[Any]:
    return [names] if isinstance(names, str | PathLike) else list(names)


def _file_options(
    *,
    fields: str | Sequence[str] = (),
    overwrite: bool = False,
    previews: bool = False,
    data_column: str = "",
    mask: _Path = "",
    combine: bool = False,
    resume: bool = False,
    reports: _Path | Sequence[_Path] = (),
    trace: _Path = "",
) -> _core.FileOptions:
    return _core.FileOptions(
        _listed(fields),
        bool(overwrite),
        bool(previews),
        data_column,
        mask,
        bool(combine),
        bool(resume),
        _core.ReportOptions(_listed(reports), trace),
    )


def _with_missing_images(
    outputs: tuple[Array, ...], settings: Settings, arrays: _core.Input, like: Array
) -> tuple[Array, ...]:
    wanted = (True, settings.psf, *[settings.clean is not None] * 3)
    like = like if outputs[0] is None else outputs[0]
    shape = tuple(getattr(outputs[0], "shape", ())) or arrays.image_shape(settings._native)
    return tuple(
        empty(like, shape, "float32") if given is None and is_wanted else given
        for given, is_wanted in zip(outputs, wanted, strict=True)
    )


def image_file(
    path: _Path, folder: _Path, settings: Settings = _DEFAULTS, **options: Any
) -> list[Path]:
    """Images one file into a folder, on an imager of its own, and returns the files written.

    The options are those of ``Imager.image_files``.
    """
    inputs = [Path(path).absolute()]
    return Imager()._core.image_files(
        inputs, folder, settings._native, _file_options(**options), True
    )[1]
