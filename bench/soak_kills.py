#!/usr/bin/env python3
"""Kills batches with SIGKILL at random moments, resumes them, and checks every output."""

import argparse
import contextlib
import math
import os
import random
import shlex
import signal
import struct
import subprocess
import time
from pathlib import Path

from measure import require
from soak_common import argument_parser, make_inputs, run_in_scratch

BLOCK_BYTES = 2880
KILLS_PER_BATCH = 4
# Open MPI, through shared memory and loopback alone.
MPIRUN = shlex.split(
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated --mca pml ob1"
    " --mca btl self,vader --mca oob_tcp_if_include lo --mca odls_base_sigkill_timeout 0"
)


def pixels_of(content: bytes) -> tuple[float, ...]:
    cards: dict[bytes, bytes] = {}
    while b"END" not in cards:
        card, content = content[:BLOCK_BYTES], content[BLOCK_BYTES:]
        cards |= {card[i : i + 8].strip(): card[i + 10 : i + 30] for i in range(0, len(card), 80)}
    count = math.prod(int(cards[b"NAXIS%d" % (i + 1)]) for i in range(int(cards[b"NAXIS"])))
    return struct.unpack_from(f">{count}f", content)


class Checker:
    """Compares outputs with those of an undisturbed run."""

    def __init__(self, right: Path) -> None:
        self.right = {path.name: path.read_bytes() for path in right.iterdir()}
        self.passed = set(self.right.items())

    def check(self, path: Path) -> None:
        content = path.read_bytes()
        if (path.name, content) in self.passed:
            return
        right = self.right[path.name]
        require(len(content) == len(right), f"{path} has the wrong size")
        # This remainder is the FITS checksum, which the CHECKSUM cards bring to zero.
        require(int.from_bytes(content, "big") % (2**32 - 1) == 0, f"{path} has a wrong checksum")
        found, wanted = pixels_of(content), pixels_of(right)
        require(math.dist(found, wanted) <= 2e-4 * math.hypot(*wanted), f"{path} has wrong pixels")
        self.passed.add((path.name, content))


def children_of(parent: int) -> list[int]:
    children = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{parent}\n" in status.read_text():
                children.append(int(status.parent.name))
    return children


def names_in(folder: Path) -> set[str]:
    return set(os.listdir(folder))


def kill_at_random(command: list[str], out: Path, seconds: float, kills_a_rank: bool) -> bool:
    """Returns whether the kill came before the end."""
    before = names_in(out)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        # Starting up can take most of a run, so most kills wait for it to write.
        waits = random.random() < 0.9
        while waits and process.poll() is None and names_in(out) <= before:
            time.sleep(0.001)
        time.sleep(random.uniform(0, seconds))
        if not kills_a_rank:
            process.kill()
        elif process.poll() is None and (ranks := children_of(process.pid)):
            with contextlib.suppress(ProcessLookupError):
                os.kill(random.choice(ranks), signal.SIGKILL)
        return process.wait(timeout=120) != 0


def soak(arguments: argparse.Namespace, folder: Path) -> None:
    inputs = make_inputs(arguments.bin, folder, arguments.files, 128)
    options = ["image", str(inputs), "--device", arguments.device, "--psf", "--resume", "-q", "-o"]
    program = [str(arguments.bin / "uvflow")]
    right, out = folder / "right", folder / "out"
    subprocess.run([*program, *options, str(right)], check=True)
    checker = Checker(right)
    written_at = [path.stat().st_mtime for path in right.iterdir()]
    seconds = max(written_at) - min(written_at)
    if arguments.ranks:
        program = [*MPIRUN, "-n", str(arguments.ranks), str(arguments.bin / "uvflow-mpi")]
    command = [*program, *options, str(out)]

    out.mkdir()
    kills = batches = with_leftovers = 0
    while kills < arguments.kills:
        for _ in range(min(KILLS_PER_BATCH, arguments.kills - kills)):
            kills += kill_at_random(command, out, seconds / 3, arguments.ranks > 0)
            with_leftovers += any(out.glob(".*"))
            for path in out.glob("[!.]*"):
                checker.check(path)
        subprocess.run(command, check=True)
        require(names_in(out) == names_in(right), "resuming left files missing, or leftovers")
        for path in list(out.iterdir()):
            checker.check(path)
            path.unlink()
        batches += 1
    print(f"{kills} kills in {batches} batches of {arguments.files} files; hidden partial files")
    print(f"stood after {with_leftovers}. Every output was right, and resuming cleared the rest.")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--files", type=int, default=32, help="in each batch")
    parser.add_argument("--ranks", type=int, default=0, help="use uvflow-mpi, and kill one rank")
    run_in_scratch(soak, parser.parse_args())


if __name__ == "__main__":
    main()
