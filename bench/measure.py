"""Running programs, and what is kept of their results."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Word = str | int | Path


@dataclass
class Result:
    case: str
    program: str
    times_ms: list[float]
    error: float | None = None
    peak_bytes: int | None = None
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def median_ms(self) -> float:
        return statistics.median(self.times_ms)


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise SystemExit(f"FAILED: {complaint}")


def within(epsilon: float, result: Result) -> Result:
    is_right = result.error is not None and result.error <= epsilon
    require(is_right, f"{result.case}: {result.program}'s error is {result.error}, past {epsilon}")
    return result


def result_from(case: str, program: str, printed: dict[str, Any]) -> Result:
    figures = [printed.pop(key, None) for key in ("times_ms", "error", "peak_bytes")]
    return Result(case, program, figures[0], figures[1], figures[2], printed)


def file_name(words: str) -> str:
    return "".join(filter(str.isalnum, words))


def output_of(*words: Word) -> str:
    return subprocess.run(
        [str(word) for word in words], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def time_process(words: Sequence[Word], folder: Path) -> tuple[float, int]:
    """Milliseconds and peak resident bytes of one run, which starts with `folder` empty."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    # A child starts with this process's own peak, unless that is forgotten first.
    Path("/proc/self/clear_refs").write_text("5")
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    elapsed_ms = 1e3 * (time.perf_counter() - start)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return elapsed_ms, 1024 * usage.ru_maxrss


@dataclass
class Bench:
    programs: Path
    scratch: Path
    repeats: int

    @property
    def out(self) -> Path:
        return self.scratch / "out"

    def tool(self, *words: Word) -> dict[str, Any]:
        printed: dict[str, Any] = json.loads(output_of(self.programs / "uvflow-bench", *words))
        return printed

    def in_memory(self, case: str, *words: Word) -> Result:
        result = result_from(case, "uvflow", self.tool(*words, "--repeats", self.repeats))
        return within(1e-4 if str(words[0]).endswith("-wide") else 1e-5, result)

    def simulate(self, name: str, *words: Word) -> Path:
        path = self.scratch / name
        if not path.exists():
            output_of(self.programs / "uvflow", "simulate", path, *words)
        return path

    def copies(self, name: str, originals: Sequence[Path], count: int) -> Path:
        """A folder of hard links, which are separate inputs but take no more of the page cache."""
        folder = self.scratch / name
        folder.mkdir()
        for index in range(count):
            original = originals[index % len(originals)]
            os.link(original, folder / f"{index}{''.join(original.suffixes)}")
        return folder

    def command(self, case: str, *words: Word, per: int = 1) -> Result:
        """Whole processes of `uvflow image`, after one that warms the caches."""
        report = self.out / "report.json"
        command = [self.programs / "uvflow", "image", *words, "-o", self.out, "--report", report]
        time_process(command, self.out)
        result = Result(case, "uvflow", [])
        started_ms = []
        for _ in range(self.repeats):
            elapsed_ms, result.peak_bytes = time_process(command, self.out)
            result.details = json.loads(report.read_text())
            result.times_ms.append(elapsed_ms / per)
            started_ms.append((result.details["wall_ms"] - result.details["startup_ms"]) / per)
        result.details["started_ms"] = started_ms
        return result

    def peer(self, case: str, name: str, *words: Word) -> list[Result]:
        """Empty if the peer is not installed."""
        script = Path(__file__).with_name("peers.py")
        printed = json.loads(output_of(sys.executable, script, name, self.repeats, *words))
        if not printed:
            print(f"{name} is not installed", file=sys.stderr)
        return [result_from(case, printed.pop("name"), printed)] if printed else []
