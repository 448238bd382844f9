#!/usr/bin/env python3
"""Time plans under Dyepack, with labels enforced, and under CPython, and print the ratios.

Usage: evals/speed.py [--bin PATH] [--python PATH] [PLAN.py ...]
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROUNDS = 3
PRIVATE = {"pin": 3, "secret": "hunter2"}


@dataclass(frozen=True)
class Measurement:
    output: str
    seconds: float


def measure(command: list[str]) -> Measurement:
    """Run a command to its end. A time that it prints to standard error replaces that of the whole process."""
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return Measurement(done.stdout, float(done.stderr or seconds))


def as_function(plan: str) -> str:
    """The plan as a function's body, which is CPython's fastest form, timed without CPython's start-up."""
    tools = "".join(f"{name} = lambda: {value!r}\n" for name, value in PRIVATE.items())
    timed = "start = time.perf_counter()\nmain()\nprint(time.perf_counter() - start, file=sys.stderr)\n"
    body = textwrap.indent(plan, "    ")
    return f"import collections, datetime, json, re, sys, time\n{tools}def main():\n{body}\n{timed}"


def write_settings(folder: Path) -> list[str]:
    """Flags for a policy under which every tool's result is private."""
    policy, tools = folder / "policy.toml", folder / "tools.json"
    policy.write_text("version = 1\n" + "".join(f"[tools.{name}]\naudience = []\n" for name in PRIVATE))
    tools.write_text(json.dumps({"tools": {name: {"inputSchema": {}, "returns": PRIVATE[name]} for name in PRIVATE}}))
    return ["--policy", str(policy), "--tools", str(tools)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plans", nargs="*", type=Path, default=sorted((HERE / "plans").glob("*.py")))
    parser.add_argument("--bin", default=str(HERE.parent / "target/release/dyepack"))
    # The system's build is profile-optimised, and so the harder peer.
    parser.add_argument("--python", default=shutil.which("python3", path=os.defpath) or sys.executable)
    args = parser.parse_args()
    times = []
    print(f"{'plan':<12} {'Dyepack':>9} {'CPython':>9} {'ratio':>6}")
    with tempfile.TemporaryDirectory() as folder:
        flags = write_settings(Path(folder))
        for plan in args.plans:
            commands = [args.bin, "run", str(plan), *flags], [args.python, "-c", as_function(plan.read_text())]
            rounds = [[measure(command) for command in commands] for _ in range(ROUNDS)]
            ours, theirs = (min(side, key=lambda run: run.seconds) for side in zip(*rounds, strict=True))
            if ours.output != theirs.output:
                sys.exit(f"{plan}: Dyepack printed {ours.output!r}, and CPython {theirs.output!r}")
            times.append(ours.seconds / theirs.seconds)
            spent = f"{ours.seconds * 1e3:6.0f} ms {theirs.seconds * 1e3:6.0f} ms"
            print(f"{plan.stem:<12} {spent} {times[-1]:6.2f}")
    print(f"geometric mean {statistics.geometric_mean(times):.2f} x CPython's time, worst {max(times):.2f}")


if __name__ == "__main__":
    main()
