#!/usr/bin/env python3
"""Plots how many times faster uvflow is than each peer, from the JSON that run.py saves."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt


def speedups(paths: list[Path]) -> dict[str, float]:
    ours: dict[str, float] = {}
    ratios: dict[str, float] = {}
    for row in (row for path in paths for row in json.loads(path.read_text())):
        case, program = row["case"], row["program"]
        if program.startswith("uvflow"):
            ours.setdefault(case, row["median_ms"])  # the first is timed as the peer is
        elif not program.endswith("alone"):
            ratios[f"{case}\n{program}"] = row["median_ms"] / ours[case]
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()

    ratios = speedups(options.results)
    figure, axes = plt.subplots(figsize=(8, 1 + len(ratios) / 2), layout="constrained")
    axes.bar_label(axes.barh(list(ratios), list(ratios.values())), fmt="{:.1f}×", padding=3)
    axes.axvline(1, color="black", linewidth=1)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_xlabel("The peer's time ÷ uvflow's")
    figure.savefig(options.output)


if __name__ == "__main__":
    main()
