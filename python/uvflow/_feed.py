"""Imaging a live source."""

import atexit
import contextlib
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _core
from ._data import Array, Result


class Slot(NamedTuple):
    """NumPy views of pinned memory, to be filled before the commit and left alone after it."""

    values: Array
    weights: Array | None
    uvw_m: Array | None


class FeedOutput(NamedTuple):
    """What one slot gave. If ``error`` is not empty there are no images."""

    number: int
    error: str
    dirty: Array | None
    psf: Array | None
    result: Result


class Feed:
    """A ring of slots for one producer thread, made by ``Imager.open_feed``."""

    def __init__(
        self,
        imager: _core.Imager,
        model: _core.Input,
        settings: _core.Settings,
        consumer: Callable[[FeedOutput], object],
        slots: int,
    ) -> None:
        failures: list[BaseException] = []

        def consume(*output: Any) -> None:
            try:
                if not failures:
                    consumer(FeedOutput(*output))
            except BaseException as failure:
                failures.append(failure)

        self._failures = failures
        self._core = _core.Feed(imager, model, settings, consume, slots)
        _open_feeds.add(self)

    def acquire(self) -> Slot:
        """The next slot, once the consumer is done with it."""
        slot = self._acquire(waits=True)
        assert slot is not None
        return slot

    def try_acquire(self) -> Slot | None:
        """The next slot, if it is free now."""
        return self._acquire(waits=False)

    def commit(self, rows: int | None = None) -> None:
        """Sends the slot off. Of visibilities, fewer rows than it holds may be filled."""
        self._core.commit(rows)

    def flush(self) -> None:
        """Waits until the consumer has had every slot committed."""
        self._core.flush()
        self._raise_failure()

    def __enter__(self) -> "Feed":
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()

    def __del__(self) -> None:
        # The garbage collector may be about to take the consumer apart.
        with contextlib.suppress(AttributeError, _core.DeviceError):
            self._core.flush()

    def _acquire(self, *, waits: bool) -> Slot | None:
        arrays = self._core.acquire(waits)
        self._raise_failure()
        return Slot(*arrays) if arrays else None

    def _raise_failure(self) -> None:
        if self._failures:
            raise self._failures[0]


_open_feeds: weakref.WeakSet[Feed] = weakref.WeakSet()


@atexit.register
def _flush_feeds() -> None:
    """Consumers cannot run once the interpreter has begun to shut down."""
    for feed in list(_open_feeds):
        feed.__del__()
