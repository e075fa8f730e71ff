#!/usr/bin/env python3
"""Runs uvflow's benchmarks beside the peers that are installed, and judges their results.

A headline image or prediction that is further than its epsilon from a direct sum ends the run, as
does a CLEAN that stops early. The sweep reports its errors without judging them.

The peers are CuPy, cufinufft and ducc0 as Python modules, and wsclean with pyuvdata.
"""

import argparse
import dataclasses
import json
import re
import tempfile
from pathlib import Path

import headline
import sweep
import timing_cost
from measure import Bench, Result

SUITES = {
    "gpu": headline.GPU_CASES,
    "cpu": headline.CPU_CASES,
    "sweep": sweep.CASES,
    "timing": timing_cost.CASES,
}
ROW = "{:34} {:26} {:>10} {:>7} {:>8} {:>8}  {}"


def row_of(result: Result) -> str:
    spread = (max(result.times_ms) - min(result.times_ms)) / result.median_ms
    error = "" if result.error is None else f"{result.error:.1e}"
    memory = "" if result.peak_bytes is None else f"{result.peak_bytes / 2**20:.0f}"
    details = result.details
    remark = (
        f"floor {details['floor_ms']:.0f} ms; {details['bottleneck']}"
        if "floor_ms" in details
        else ""
    )
    if "timing_cost" in details:
        remark = f"timing costs {details['timing_cost']:.1%}"
    if "noise" in details:
        remark = f"noise {details['noise']:.4g}"
    if "residual_rms" in details:
        remark = f"residual {details['residual_rms']:.4g} rms"
    return ROW.format(
        result.case,
        result.program,
        f"{result.median_ms:.5g}",
        f"{spread:.0%}",
        error,
        memory,
        remark,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--suite", action="append", choices=SUITES, help="repeatable (default: gpu and cpu)"
    )
    parser.add_argument(
        "--only", default="", help="a regular expression for the names of the cases to run"
    )
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--programs", type=Path, default=Path(__file__).parents[1] / "build/bin")
    parser.add_argument("--scratch", type=Path, help="where to make the inputs, up to 30 GB")
    parser.add_argument("--json", type=Path, help="also save every figure here")
    options = parser.parse_args()

    results: list[Result] = []
    print(ROW.format("case", "program", "median ms", "spread", "error", "peak MiB", ""))
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        bench = Bench(options.programs, Path(scratch), options.repeats)
        for suite in options.suite or ["gpu", "cpu"]:
            for name, case in SUITES[suite].items():
                for result in case(bench, name) if re.search(options.only, name) else []:
                    print(row_of(result), flush=True)
                    results.append(result)
    print(
        "Devices:",
        "; ".join(sorted({result.details.get("device", "") for result in results} - {""})),
    )
    if options.json:
        rows = [{**dataclasses.asdict(result), "median_ms": result.median_ms} for result in results]
        options.json.write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
