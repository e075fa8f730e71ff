"""Whole processes on inputs of many shapes, each beside the floor of its bytes and operations."""

import gzip
import shutil
from pathlib import Path
from typing import Any

from headline import Case, checked
from measure import Bench, Result, file_name

# Of the machine that docs/performance.md describes.
READ_BYTES_PER_MS = 50e6
WRITE_BYTES_PER_MS = 4.4e6  # for each file; several are written at once
FILES_AT_ONCE = 8
GPU_BYTES_PER_MS = 2.9e9
GPU_OPERATIONS_PER_MS = 60e9
KERNELS = ("decode", "weight", "sort", "grid", "aggregate", "fft", "reproject", "shift")


def gridding_operations(outcome: dict[str, Any]) -> int:
    """The least: a multiplication and an addition for each part of each cell of one layer."""
    used = sum(account["used"] for account in outcome["samples"])
    return int(4 * used * outcome["gridding"]["support"] ** 2) if outcome["gridding"] else 0


def with_floor(bench: Bench, result: Result) -> list[Result]:
    report = result.details
    moved = {stage["name"]: stage["bytes"] for stage in report["stages"]}
    files = min(len(list(bench.out.glob("*.fits"))), len(report["inputs"]), FILES_AT_ONCE)
    floor_ms = max(moved["read"] / READ_BYTES_PER_MS, moved["write"] / WRITE_BYTES_PER_MS / files)
    floor_ms = max(
        floor_ms,
        sum(moved.get(name, 0) for name in KERNELS) / GPU_BYTES_PER_MS,
        sum(map(gridding_operations, report["inputs"])) / GPU_OPERATIONS_PER_MS,
    )
    report["floor_ms"] = report["startup_ms"] + floor_ms
    del report["inputs"][1:]
    return [result]


def gzipped(path: Path) -> Path:
    packed = path.with_name(path.name + ".gz")
    with path.open("rb") as plain, gzip.open(packed, "wb", compresslevel=1) as out:
        shutil.copyfileobj(plain, out)
    return packed


def imaging(
    made_with: str, options: str = "", copies: int = 0, packed: bool = False, check: bool = True
) -> Case:
    """Only naturally weighted images of one frame can be checked, from inputs that fit memory."""

    def case(bench: Bench, name: str) -> list[Result]:
        source = bench.simulate(file_name(made_with) + ".fits", *made_with.split())
        given = gzipped(source) if packed else source
        if copies:
            given = bench.copies(file_name(name), [given], copies)
        result = bench.command(name, given, *options.split())
        if check:
            image = f"{copies - 1 if copies else source.stem}-dirty.fits"
            checked(bench, result, source, image, *({"--no-w"} & set(options.split())))
        return with_floor(bench, result)

    return case


TRACK = "--array track --seed 7 --times 100 --sources 2"
AT_4096 = "--size 4096 --scale 1.5asec"
CASES: dict[str, Case] = {
    "demo observation": imaging("--array demo"),
    "demo observation, CPU": imaging("--array demo", "--device cpu"),
    **{
        f"planes of {n}": imaging(f"--planes --size {n} --sources 1")
        for n in (128, 1009, 3001, 4099)
    },
    "one plane of 16384": imaging("--planes --size 16384 --sources 1 --correlations 1"),
    **{
        f"half track at {n}": imaging(TRACK, f"--size {n} --scale 1.5asec")
        for n in (128, 2503, 4096, 16384)
    },
    "half track, IQUV": imaging(TRACK, f"{AT_4096} --pol IQUV"),
    "half track, Briggs and PSF": imaging(TRACK, f"{AT_4096} --weight briggs:0 --psf", check=False),
    # Without w there is no reprojection to spread the samples out, so a few tiles take them all.
    "half track, dense core": imaging(TRACK, "--size 4096 --scale 0.01asec --no-w"),
    **{
        f"half track, {n} CPU threads": imaging(TRACK, f"{AT_4096} --device cpu --threads {n}")
        for n in (2, 16)
    },
    "one channel, 20 M rows": imaging(
        "--array track --channels 1 --times 10000 --correlations 1 --sources 1", AT_4096
    ),
    # VLBI in proportion: a few tracks across a large grid, with no w to speak of.
    "sparse, 10 antennas": imaging("--array track --antennas 10 --channels 8", f"{AT_4096} --no-w"),
    **{
        f"one hand, {times} times": imaging(
            f"--array track --times {times} --correlations 1 --sources 1",
            AT_4096,
            check=times < 1000,
        )
        for times in (260, 2600)
    },
    "1,000 channels of 512": imaging(
        "--array track --times 20 --channels 1000 --correlations 2 --sources 1",
        "--size 512 --scale 1.5asec --channels-out all",
        check=False,
    ),
    "1,000 snapshots of 256": imaging(
        "--array snapshot --times 1000 --channels 2 --correlations 2 --sources 1",
        "--size 256 --scale 45asec --intervals-out all",
        check=False,
    ),
    "1,000 files of planes": imaging("--planes --size 256", copies=1000),
    "1,000 observations": imaging("--array demo", copies=1000),
    "gzip, 16 files": imaging(
        "--array track --times 4 --noise 1", "--size 1024 --scale 1.5asec", 16, packed=True
    ),
}
