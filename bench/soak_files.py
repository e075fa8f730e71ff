#!/usr/bin/env python3
"""Images many files in one run, and checks that memory and descriptors stay flat."""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from measure import require
from soak_common import argument_parser, make_inputs, run_in_scratch

SAMPLES = 50
# Thread pools and the allocator settle in the first fifth, and then wander by this much.
ALLOWED_MIB = 2
# They vary with how many inputs are open ahead, and how many outputs are being written.
ALLOWED_DESCRIPTORS = 32


class Usage(NamedTuple):
    host_mib: float
    gpu_mib: float
    descriptors: int


def gpu_mib() -> float:
    """Of all GPUs together, since a container cannot see which process holds it."""
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(float, subprocess.check_output(query).split()))


def usage_of(process: int, on_gpu: bool) -> Usage:
    status = Path(f"/proc/{process}/status").read_text()
    host_kib = float(status.split("VmRSS:")[1].split()[0])
    descriptors = len(os.listdir(f"/proc/{process}/fd"))
    return Usage(host_kib / 1024, gpu_mib() if on_gpu else 0, descriptors)


def watch(command: list[str], files: int) -> list[Usage]:
    usages = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        first_line = process.stdout.readline()
        print(first_line, end="")
        on_gpu = "NVIDIA" in first_line
        # The run waits for its output to be read, so it is still there at the last sample.
        for done, _ in enumerate((line for line in process.stdout if " -> " in line), 1):
            if done % (files // SAMPLES) == 0 and done <= files - 500:
                usages.append(usage_of(process.pid, on_gpu))
    require(process.returncode == 0, f"uvflow exited with {process.returncode}")
    return usages


def soak(arguments: argparse.Namespace, folder: Path) -> None:
    files = arguments.files
    inputs, report = make_inputs(arguments.bin, folder, files, 32), folder / "run.json"
    command = [str(arguments.bin / "uvflow"), "image", str(inputs), "-o", str(folder / "out")]
    command += ["--device", arguments.device, "--size", "32", "--psf", "--report", str(report)]
    start = time.monotonic()
    usages = watch(command, files)
    print(f"{files} files in {time.monotonic() - start:.1f} s. The most used in each fifth:")
    statuses = [outcome["status"] for outcome in json.loads(report.read_text())["inputs"]]
    require(statuses == ["ok"] * files, "the report does not list every input as imaged")

    peaks = []
    for fifth in range(5):
        some = usages[len(usages) * fifth // 5 : len(usages) * (fifth + 1) // 5]
        peaks.append(Usage(*map(max, zip(*some, strict=True))))
        print("  host {:7.1f} MiB   GPU {:6.0f} MiB   {:3} descriptors".format(*peaks[-1]))
    first, last = peaks[0], peaks[-1]
    require(last.host_mib - first.host_mib <= ALLOWED_MIB, "host memory grew")
    require(last.gpu_mib - first.gpu_mib <= ALLOWED_MIB, "GPU memory grew")
    require(last.descriptors - first.descriptors <= ALLOWED_DESCRIPTORS, "descriptors grew")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--files", type=int, default=10_000, help="at least 1000")
    run_in_scratch(soak, parser.parse_args())


if __name__ == "__main__":
    main()
