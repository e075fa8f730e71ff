from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

version: str
default_epsilon: float

class Error(RuntimeError): ...
class DeviceError(Error): ...

class Settings:
    def __init__(self, settings: object, /) -> None: ...

class Input:
    def __init__(self, data: object, stream: object, /) -> None: ...
    def image_shape(self, settings: Settings, /) -> tuple[int, ...]: ...

class PredictionInput:
    def __init__(self, model: object, sampling: object, stream: object, /) -> None: ...
    def visibility_shape(self) -> tuple[int, ...]: ...

class ReportOptions:
    def __init__(
        self, paths: Sequence[str | PathLike[str]], trace: str | PathLike[str], /
    ) -> None: ...

class FileOptions:
    def __init__(
        self,
        fields: Sequence[str],
        overwrite: bool,
        previews: bool,
        data_column: str,
        mask: str | PathLike[str],
        combine: bool,
        resume: bool,
        reports: ReportOptions,
        /,
    ) -> None: ...

class PredictionOptions:
    def __init__(self, field: str, overwrite: bool, subtract: bool, /) -> None: ...

class Job:
    def is_done(self) -> bool: ...
    def wait(self) -> Any: ...

class Imager:
    def __init__(
        self,
        kind: int,
        index: int,
        streams: int,
        buffers: int,
        threads: int,
        memory_bytes: int,
        times_device: bool,
        /,
    ) -> None: ...
    @property
    def device_name(self) -> str: ...
    @property
    def gpu_refusal(self) -> str: ...
    def enqueue(
        self,
        data: Input,
        settings: Settings,
        outputs: tuple[object, ...],
        /,
    ) -> Job: ...
    def predict(
        self,
        data: PredictionInput,
        epsilon: float,
        corrects_w: bool,
        out: object,
        /,
    ) -> Job: ...
    def choose_settings(
        self, data: Input, settings: Settings, /
    ) -> tuple[int, int, float, tuple[str, ...]]: ...
    def image_files(
        self,
        inputs: Sequence[str | PathLike[str]],
        folder: str | PathLike[str],
        settings: Settings,
        options: FileOptions,
        checks: bool,
        /,
    ) -> tuple[str, list[Path]]: ...
    def predict_file(
        self,
        model: str | PathLike[str],
        observation: str | PathLike[str],
        folder: str | PathLike[str],
        epsilon: float,
        corrects_w: bool,
        options: PredictionOptions,
        /,
    ) -> Path: ...
    def wait(self) -> None: ...
    def timings(self) -> Any: ...

class Feed:
    def __init__(
        self,
        imager: Imager,
        model: Input,
        settings: Settings,
        consumer: Callable[..., None],
        slots: int,
        /,
    ) -> None: ...
    def acquire(self, waits: bool, /) -> tuple[Any, Any, Any] | None: ...
    def commit(self, rows: int | None, /) -> None: ...
    def flush(self) -> None: ...
