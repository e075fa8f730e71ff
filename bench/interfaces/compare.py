"""Times a blocking call through each interface, in turn on the same arrays, and prints the best."""

import argparse
import ctypes
import random
import time
from typing import Any

import numpy as np

import uvflow

FREQUENCY_HZ = 299792458.0
PIXEL_RAD = 1e-5
# Imagers differ by more than interfaces do, with the hardware queues and cores that they get.
IMAGERS = 6
CASES = [  # name, side, rows, rounds
    ("64² plane", 64, 0, 600),
    ("1,000 visibilities to 64²", 64, 1000, 300),
    ("4096² plane", 4096, 0, 30),
    ("4 million visibilities to 2048²", 2048, 4_000_000, 10),
]


class Case(ctypes.Structure):
    _fields_ = [
        ("side", ctypes.c_int64),
        ("rows", ctypes.c_int64),
        ("pixel_rad", ctypes.c_double),
        ("frequency_hz", ctypes.c_double),
        ("uvw_m", ctypes.c_void_p),
        ("values", ctypes.c_void_p),
        ("image", ctypes.c_void_p),
    ]


def address_of(array: Any) -> int:
    return int(array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr)


def best_times(
    calls: ctypes.CDLL, imager: uvflow.Imager, xp: Any, side: int, rows: int, rounds: int
) -> list[float]:
    """In seconds, for C++, C and Python."""
    uvw_m = xp.asarray(np.random.default_rng(1).uniform(-1, 1, (rows or 1, 3)) * [2e4, 2e4, 200])
    values = xp.ones((rows, 1) if rows else (side, side), np.complex64)
    image = xp.empty((side, side), np.float32)
    case = Case(side, rows, PIXEL_RAD, FREQUENCY_HZ, *map(address_of, (uvw_m, values, image)))
    data = uvflow.Visibilities(uvw_m, [FREQUENCY_HZ], values) if rows else uvflow.Planes(values)
    geometry = uvflow.Settings(width=side, height=side, pixel_rad=PIXEL_RAD)
    settings = geometry if rows else uvflow.Settings()

    def seconds_for(interface: int) -> float:
        if interface < 2:
            return float(calls.seconds_for(ctypes.byref(case), interface))
        start = time.perf_counter()
        imager.image(data, settings, out=image).result()
        return time.perf_counter() - start

    best = [float("inf")] * 3
    for _ in range(rounds):
        for interface in random.sample(range(3), 3):
            best[interface] = min(best[interface], seconds_for(interface))
    assert min(best) > 0, "a call failed"
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", help="the path of uvflow-bench-interfaces.so")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--arrays", choices=["numpy", "cupy"], default="numpy")
    arguments = parser.parse_args()

    calls = ctypes.CDLL(arguments.calls)
    calls.seconds_for.restype = ctypes.c_double
    xp = __import__(arguments.arrays)
    trials = []
    for _ in range(IMAGERS):
        imager = uvflow.Imager(arguments.device)
        calls.open_imagers(arguments.device == "cuda")
        trials.append([best_times(calls, imager, xp, *sizes) for _, *sizes in CASES])
        calls.close_imagers()
    print(f"{imager.device_name}, {arguments.arrays} arrays\n")
    print("| Input | C++ (µs) | C (µs) | Python (µs) |\n|---|--:|--:|--:|")
    for (name, *_), row in zip(CASES, np.min(trials, axis=0), strict=True):
        print(f"| {name} |", *(f"{1e6 * seconds:,.0f} |" for seconds in row))


if __name__ == "__main__":
    main()
