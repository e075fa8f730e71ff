"""The imager."""

import json
import re
import threading
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from . import _core
from ._arrays import empty_images, export, export_input, is_on_gpu, stream_for
from ._data import Array, Planes, Result, Settings, Timings, Visibilities, to_core
from ._feed import Feed, FeedOutput

_Path: TypeAlias = str | PathLike[str]
_DEFAULTS = Settings()
_DEVICE_KINDS = ("auto", "cpu", "cuda")


class Images:
    """Float32 ``[frame][polarisation][y][x]``, with the first two axes only if the input has them.

    On a GPU they are ready in the order of the stream, as the result of any CuPy call is.
    """

    __slots__ = ("_job", "dirty", "psf")

    def __init__(self, dirty: Array, psf: Array | None, job: _core.Job) -> None:
        self.dirty = dirty
        self.psf = psf
        self._job = job

    def result(self) -> Result:
        """Waits for the images, and says how they were made. Raises ``Error`` if they were not."""
        result: Result = self._job.wait()
        return result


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
    ) -> None:
        if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,4})?", device):
            raise _core.Error(f"{device!r} is not a device: try auto, cpu, cuda or cuda:1")
        kind, _, index = device.partition(":")
        self._core = _core.Imager(
            _DEVICE_KINDS.index(kind), int(index or 0), streams, buffers, threads, memory_bytes
        )
        self._in_flight = _InFlight()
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
        stream: object = None,
    ) -> Images:
        """Images arrays where they lie, and returns without waiting if the images are on a GPU.

        ``stream`` is a CuPy or PyTorch stream or a handle, and by default the arrays' current one.
        """
        self._in_flight.forget_done()
        if isinstance(data, Visibilities) and settings.width == settings.height == 0:
            settings = self.choose_settings(data, settings, stream=stream)
        handle = stream_for(stream, data, out, psf_out)
        arrays = export_input(data, handle)
        core_settings = to_core(settings)
        if out is None:
            out = empty_images(data.values, arrays.image_shape(core_settings))
        if psf_out is None and settings.psf:
            psf_out = empty_images(out, tuple(out.shape))
        waits = handle is None or not all(is_on_gpu(a) for a in (out, psf_out) if a is not None)
        job = self._core.enqueue(
            arrays, core_settings, export(out, handle), export(psf_out, handle), handle, waits
        )
        if not waits:
            self._in_flight.add(job, (arrays, out, psf_out))
        return Images(out, psf_out, job)

    def choose_settings(
        self, data: Visibilities, settings: Settings = _DEFAULTS, *, stream: object = None
    ) -> Settings:
        """Fills in whichever of the size, pixel and polarisation are left out, from the data."""
        handle = stream_for(stream, data)
        width, height, pixel_rad, pols = self._core.choose_settings(
            export_input(data, handle), to_core(settings), handle
        )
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
        like = export_input(model, stream_for(None, model))
        return Feed(self._core, like, to_core(settings), consumer, slots)

    def image_files(
        self,
        inputs: Sequence[_Path],
        folder: _Path,
        settings: Settings = _DEFAULTS,
        *,
        fields: Sequence[str] = (),
        overwrite: bool = False,
        previews: bool = False,
        check: bool = True,
    ) -> dict[str, Any]:
        """Images files, folders and @lists, and returns the report of ``uvflow image``.

        Every input is tried. If any fails this raises ``Error``, unless ``check`` is false.
        """
        report: dict[str, Any] = json.loads(
            self._core.image_files(
                inputs, folder, to_core(settings), fields, overwrite, previews, check
            )
        )
        return report

    def wait(self) -> None:
        """Waits for every job, and raises the failure of any whose images were dropped unasked."""
        self._in_flight.finish(self._core)
        self._core.wait()

    def timings(self) -> Timings:
        """Waits, and reports on everything since the imager was made."""
        timings: Timings = self._core.timings()
        return timings


class _InFlight:
    """Keeps arrays from being freed, and their memory reused, while the GPU has work on them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs: deque[tuple[_core.Job, object]] = deque()

    def add(self, job: _core.Job, arrays: object) -> None:
        self._jobs.append((job, arrays))

    def forget_done(self) -> None:
        if not self._jobs:
            return
        with self._lock:
            while self._jobs and self._jobs[0][0].is_done():
                self._jobs.popleft()

    def finish(self, imager: _core.Imager) -> None:
        if self._jobs:
            imager.wait()
            self.forget_done()


def image_file(
    path: _Path,
    folder: _Path,
    settings: Settings = _DEFAULTS,
    *,
    fields: Sequence[str] = (),
    overwrite: bool = False,
    previews: bool = False,
) -> list[Path]:
    """Images one file into a folder, on an imager of its own, and returns the files written."""
    report = Imager().image_files(
        [Path(path).absolute()],
        folder,
        settings,
        fields=fields,
        overwrite=overwrite,
        previews=previews,
    )
    return [Path(name) for outcome in report["inputs"] for name in outcome["outputs"]]
