"""Work that may still be under way."""

import threading
from collections import deque

from . import _core
from ._data import Array, Result


class _Output:
    __slots__ = ("_job",)
    _job: _core.Job

    def result(self) -> Result:
        """Waits for the arrays, and says how they were made. Raises ``Error`` if they were not."""
        result: Result = self._job.wait()
        return result


class Images(_Output):
    """Float32 ``[frame][polarisation][y][x]``, with the first two axes only if the input has them.

    On a GPU they are ready in the order of the stream, as the result of any CuPy call is. Those
    that were not asked for are None.
    """

    __slots__ = ("dirty", "model", "psf", "residual", "restored")

    def __init__(self, arrays: tuple[Array, ...], job: _core.Job) -> None:
        self.dirty, self.psf, self.restored, self.model, self.residual = arrays
        self._job = job


class Predicted(_Output):
    """Complex64 ``[row][channel][correlation]``, which are ready when images would be."""

    __slots__ = ("values",)

    def __init__(self, values: Array, job: _core.Job) -> None:
        self.values = values
        self._job = job


class InFlight:
    """Keeps arrays from being freed, and their memory reused, while the GPU has work on them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs: deque[tuple[_core.Job, object]] = deque()

    def add(self, job: _core.Job, arrays: object) -> None:
        self.forget_done()
        if not job.is_done():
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
