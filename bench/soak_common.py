"""What the two soak runs share. They need only Python's standard library."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    built = Path(__file__).resolve().parent.parent / "build" / "bin"
    parser.add_argument("--bin", type=Path, default=built, help="the folder that holds uvflow")
    parser.add_argument("--device", default="auto", help="as for uvflow image")
    parser.add_argument("--scratch", type=Path, help="where to work (default: TMPDIR)")
    return parser


def run_in_scratch(
    soak: Callable[[argparse.Namespace, Path], None], arguments: argparse.Namespace
) -> None:
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        soak(arguments, Path(folder))


def make_inputs(programs: Path, folder: Path, count: int, side: int) -> Path:
    """Fills a folder with links to simulated planes and visibilities of several shapes."""
    planes = ["--planes", "--weights", "--correlations", "2", "--size"]
    visibilities = ["--sky", "points", "--antennas", "8", "--channels", "2", "--times"]
    kinds = [
        [*planes, str(side), "--frames", "3"],
        [*planes, f"{side // 2}x{side}"],
        [*visibilities, "10"],
        [*visibilities, "25"],
    ]
    for number, kind in enumerate(kinds):
        sample = folder / f"sample{number}.fits"
        command = [str(programs / "uvflow"), "simulate", str(sample), "--seed", str(number), *kind]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    inputs = folder / "in"
    inputs.mkdir()
    for number in range(count):
        (inputs / f"{number:06}.fits").symlink_to(folder / f"sample{number % len(kinds)}.fits")
    return inputs
