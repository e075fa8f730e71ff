from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

version: str
default_epsilon: float

class Error(RuntimeError): ...
class DeviceError(Error): ...

class Settings:
    def __init__(self, settings: object, /) -> None: ...

class Input:
    def __init__(self, data: object, values: object, weights: object, uvw_m: object, /) -> None: ...
    def image_shape(self, settings: Settings, /) -> tuple[int, ...]: ...

class Job:
    def is_done(self) -> bool: ...
    def wait(self) -> Any: ...

class Imager:
    def __init__(
        self, kind: int, index: int, streams: int, buffers: int, threads: int, memory_bytes: int, /
    ) -> None: ...
    @property
    def device_name(self) -> str: ...
    @property
    def gpu_refusal(self) -> str: ...
    def enqueue(
        self,
        data: Input,
        settings: Settings,
        dirty: object,
        psf: object,
        stream: int | None,
        waits: bool,
        /,
    ) -> Job: ...
    def choose_settings(
        self, data: Input, settings: Settings, stream: int | None, /
    ) -> tuple[int, int, float, tuple[str, ...]]: ...
    def image_files(
        self,
        inputs: Sequence[str | PathLike[str]],
        folder: str | PathLike[str],
        settings: Settings,
        fields: Sequence[str],
        overwrite: bool,
        previews: bool,
        checks: bool,
        /,
    ) -> str: ...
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
