"""The headline cases, each beside the peers that are installed."""

import importlib.util
import os
import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from measure import Bench, Result, Word, output_of, require, time_process, within

Case = Callable[[Bench, str], list[Result]]
BATCH = 32
GEOMETRY = {"snapshot": (2048, "45asec"), "track": (4096, "1.5asec")}


def geometry_options(workload: str) -> list[Word]:
    return ["--size", GEOMETRY[workload][0], "--scale", GEOMETRY[workload][1]]


def exported(bench: Bench, workload: str) -> Path:
    path = bench.scratch / f"{workload}.bin"
    output_of(bench.programs / "uvflow-bench", "export", workload, path)
    return path


def checked(bench: Bench, result: Result, source: Path, image: str, *words: Word) -> Result:
    result.error = bench.tool("check", source, bench.out / image, *words)["error"]
    return result


def bare_copy(bench: Bench, case: str, folder: Path) -> Result:
    """What this host takes only to read those files and to write half as much, on every core."""
    piece_bytes = 4 << 20

    def copy(path: Path) -> None:
        piece = memoryview(bytearray(piece_bytes))
        with path.open("rb", buffering=0) as source, (bench.out / path.name).open("wb") as out:
            os.posix_fallocate(out.fileno(), 0, path.stat().st_size // 2)
            while count := source.readinto(piece):
                out.write(piece[: count // 2])

    times_ms = []
    for _ in range(bench.repeats):
        shutil.rmtree(bench.out)
        bench.out.mkdir()
        start = time.perf_counter()
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
            list(threads.map(copy, folder.iterdir()))
        times_ms.append(1e3 * (time.perf_counter() - start) / BATCH)
    return Result(case, "copying alone", times_ms)


def planes_files(bench: Bench, case: str) -> list[Result]:
    originals = [
        bench.simulate(f"planes{seed}.fits", "--planes", "--size", 4096, "--seed", seed)
        for seed in range(4)
    ]
    folder = bench.copies("planes", originals, BATCH)
    ours = bench.command(case, folder, "--device", "cuda", per=BATCH)
    for index in (0, BATCH - 1):
        within(1e-5, checked(bench, ours, originals[index % 4], f"{index}-dirty.fits"))
    serial_ms = bench.tool("serial-baseline", bench.out, *originals)["times_ms"]
    serial = Result(case, "serial CFITSIO + cuFFT", serial_ms[1:])
    # The baseline's figure leaves out starting CUDA, so ours is given both ways.
    started = Result(case, "uvflow, once started", ours.details["started_ms"], ours.error)
    ours.program = "uvflow, whole process"
    return [
        started,
        ours,
        within(1e-5, checked(bench, serial, originals[0], "0.fits")),
        bare_copy(bench, case, folder),
    ]


def pinned(name: str, bench: Bench, case: str) -> list[Result]:
    ours = bench.in_memory(case, name)
    return [ours, Result(case, "plain copies alone", ours.details.pop("link_ms"))]


def planes_resident(bench: Bench, case: str) -> list[Result]:
    return [bench.in_memory(case, "planes-resident"), *bench.peer(case, "cupy")]


def flat(workload: str, bench: Bench, case: str) -> list[Result]:
    return [
        bench.in_memory(case, f"{workload}-flat"),
        *bench.peer(case, "cufinufft", exported(bench, workload)),
    ]


def wide_on_cpu(workload: str, threads: int, bench: Bench, case: str) -> list[Result]:
    if threads > len(os.sched_getaffinity(0)):
        return []
    ours = bench.in_memory(case, f"{workload}-wide", "--device", "cpu", "--threads", threads)
    return [ours, *bench.peer(case, "ducc0", exported(bench, workload), threads)]


def alone(*words: Word) -> Case:
    return lambda bench, case: [bench.in_memory(case, *words)]


def track_file(bench: Bench, case: str) -> list[Result]:
    source = bench.simulate("track.uvfits", "--array", "track", "--sources", 3, "--noise", 10)
    ours = bench.command(
        case, source, *geometry_options("track"), "--pol", "IQUV", "--device", "cuda"
    )
    return [within(1e-4, checked(bench, ours, source, "track-dirty.fits"))]


def wsclean(bench: Bench, case: str, source: Path, workload: str, *words: Word) -> list[Result]:
    """Converting its input to a MeasurementSet, with pyuvdata, is not timed."""
    if not shutil.which("wsclean") or not importlib.util.find_spec("pyuvdata"):
        print("wsclean or pyuvdata is not installed", file=sys.stderr)
        return []
    converted = source.with_suffix(".ms")
    convert = "import sys, pyuvdata; pyuvdata.UVData.from_file(sys.argv[1]).write_ms(sys.argv[2])"
    output_of(sys.executable, "-W", "ignore", "-c", convert, source, converted)
    size, scale = GEOMETRY[workload]
    command: list[Word] = ["env", "OPENBLAS_NUM_THREADS=1", "wsclean", "-j", 2, "-use-wgridder"]
    command += [
        "-wgridder-accuracy",
        "1e-4",
        "-no-small-inversion",
        "-weight",
        "natural",
        "-size",
        size,
        size,
    ]
    command += [
        "-scale",
        scale,
        "-no-update-model-required",
        "-name",
        bench.out / "w",
        *words,
        converted,
    ]
    runs = [time_process(command, bench.out) for _ in range(bench.repeats)]
    return [Result(case, "WSClean", [elapsed for elapsed, _ in runs], peak_bytes=runs[-1][1])]


def snapshot_file(bench: Bench, case: str) -> list[Result]:
    source = bench.simulate("snapshot.uvfits", "--array", "snapshot", "--noise", 10)
    ours = bench.command(
        case, source, *geometry_options("snapshot"), "--device", "cpu", "--threads", 2
    )
    results = [within(1e-4, checked(bench, ours, source, "snapshot-dirty.fits"))]
    return results + [
        checked(bench, peer, source, "w-dirty.fits")
        for peer in wsclean(bench, case, source, "snapshot")
    ]


def residual_rms(path: Path) -> float:
    return float(importlib.import_module("astropy.io.fits").getdata(path).astype(float).std())


def clean_track(device: str, bench: Bench, case: str) -> list[Result]:
    source = bench.simulate(
        "sources.uvfits", "--array", "track", "--sources", 100, "--noise", 10, "--correlations", 2
    )
    threads: list[Word] = ["--threads", 2] if device == "cpu" else []
    results = [
        bench.command(
            case, source, *geometry_options("track"), "--clean", "--device", device, *threads
        )
    ]
    (plane,) = results[0].details["inputs"][0]["cleaning"]
    require(plane["stopped_by"] == "auto-threshold", f"{case}: stopped by {plane['stopped_by']}")
    results[0].details["noise"] = plane["noise"]
    if device == "cpu":
        ours = shutil.copy(bench.out / "sources-residual.fits", bench.scratch)
        results += wsclean(
            bench, case, source, "track", "-niter", 1000000, "-mgain", "0.8", "-auto-threshold", 3
        )
        for result, residual in zip(
            results, (Path(ours), bench.out / "w-residual.fits"), strict=False
        ):
            result.details["residual_rms"] = residual_rms(residual)
        rms = [result.details["residual_rms"] for result in results]
        require(rms[0] <= 1.02 * rms[-1], f"{case}: the residual is higher than WSClean's")
    return results


GPU_CASES: dict[str, Case] = {
    "planes, file to file": planes_files,
    "planes, pinned to pinned": partial(pinned, "planes-pinned"),
    "planes, resident": planes_resident,
    "small planes, pinned to pinned": partial(pinned, "small-planes-pinned"),
    **{f"{name}, flat, resident": partial(flat, name) for name in GEOMETRY},
    **{f"{name}, wide, resident": alone(f"{name}-wide") for name in GEOMETRY},
    **{f"{name}, wide, predicted": alone(f"{name}-wide", "--predict") for name in GEOMETRY},
    "track, wide, IQUV, whole process": track_file,
    "track, CLEAN, whole process": partial(clean_track, "cuda"),
}
CPU_CASES: dict[str, Case] = {
    **{
        f"CPU, {name}, wide, {n} threads": partial(wide_on_cpu, name, n)
        for name in GEOMETRY
        for n in (2, 16)
    },
    "CPU, snapshot, whole process": snapshot_file,
    "CPU, track, CLEAN, whole process": partial(clean_track, "cpu"),
}
