"""What timing the device's stages costs: the same work with and without it, run by turns."""

import statistics
from collections.abc import Callable
from functools import partial

from headline import Case, geometry_options
from measure import Bench, Result, Word, file_name, time_process

Run = Callable[[bool], float]  # milliseconds, given whether stages are timed


def by_turns(bench: Bench, case: str, run: Run) -> list[Result]:
    run(True)
    pairs = []
    for repeat in range(bench.repeats):
        times_ms = {is_timed: run(is_timed) for is_timed in (repeat % 2 == 0, repeat % 2 == 1)}
        pairs.append((times_ms[True], times_ms[False]))
    cost = statistics.median(timed / untimed - 1 for timed, untimed in pairs)
    return [
        Result(case, "uvflow", [timed for timed, _ in pairs], details={"timing_cost": cost}),
        Result(case, "uvflow, untimed", [untimed for _, untimed in pairs]),
    ]


def in_memory(name: str, bench: Bench, case: str) -> list[Result]:
    def run(is_timed: bool) -> float:
        printed = bench.tool(name, "--repeats", 51, *([] if is_timed else ["--untimed"]))
        return float(statistics.median(printed["times_ms"]))

    return by_turns(bench, case, run)


def on_files(
    made_with: str, count: int, options: list[Word], bench: Bench, case: str
) -> list[Result]:
    """The timed run also prints its lines and its table."""
    name = file_name(case)
    folder = bench.copies(name, [bench.simulate(f"{name}.fits", *made_with.split())], count)
    command = [bench.programs / "uvflow", "image", folder, "-o", bench.out, *options]

    def run(is_timed: bool) -> float:
        return time_process(command if is_timed else [*command, "--quiet"], bench.out)[0]

    return by_turns(bench, case, run)


CASES: dict[str, Case] = {
    **{
        f"timing, {name}": partial(in_memory, name)
        for name in ("planes-resident", "snapshot-flat", "track-flat", "snapshot-wide")
    },
    "timing, track process": partial(
        on_files, "--array track --sources 1", 1, geometry_options("track")
    ),
    "timing, 1,000 observations": partial(on_files, "--array demo", 1000, []),
    "timing, 1,000 files of planes": partial(on_files, "--planes --size 256", 1000, []),
}
