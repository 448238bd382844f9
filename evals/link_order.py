#!/usr/bin/env python3
"""Rewrite cli/link_order.txt, which names the functions that runs use. cli/build.rs says why.

Run it on a release build, after a change of compiler or of dependencies, and build again. It takes valgrind and objdump.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from speed import POLICY, RESULTS

ROOT = Path(__file__).resolve().parents[1]
HEADING = "# Made by evals/link_order.py.\n"
# Enough to reach each plan's loops.
LIMITS = "[limits]\nsteps = 100_000\n"
COMPLETED, LIMIT = 0, 5


def functions_used(binary: Path, folder: Path) -> set[str]:
    """Run the plan in a folder, with the policy and any tools there."""
    profile = ["valgrind", "--tool=callgrind", "--demangle=no", "--separate-recs=1", "--callgrind-out-file=%p.out"]
    run = [str(binary), "run", "plan.py", "--policy", "policy.toml"]
    tools = ["--tools", "tools.json"] if (folder / "tools.json").exists() else []
    env = os.environ | {"DYEPACK_STATE": f"{folder}-state"}
    # The first makes the journal, and the second finds it.
    for flags in ["--json"], []:
        done = subprocess.run([*profile, *run, *tools, *flags], cwd=folder, env=env, capture_output=True, check=False)
        if done.returncode not in (COMPLETED, LIMIT):
            sys.exit(done.stderr.decode(errors="replace"))
    return set(re.findall(r"fn=\(\d+\) (\S+)", "".join(path.read_text() for path in folder.glob("*.out"))))


def used_by_example(binary: Path, name: str, plan: str) -> set[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(ROOT / "examples" / name, Path(scratch, name))
        (folder / "plan.py").write_text(plan)
        return functions_used(binary, folder)


def used_by_benchmark(binary: Path, plan: str) -> set[str]:
    tools = {name: {"inputSchema": {}, "returns": RESULTS[name] if f"{name}()" in plan else 0} for name in RESULTS}
    files = {"plan.py": plan, "policy.toml": POLICY + LIMITS, "tools.json": json.dumps({"tools": tools})}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "benchmark")
        folder.mkdir()
        for name, text in files.items():
            (folder / name).write_text(text)
        return functions_used(binary, folder)


def sections(binary: Path) -> dict[str, set[tuple[str, str]]]:
    """For each function, the crates that hold it and its section there."""
    sysroot = subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, text=True, check=True).stdout.strip()
    found = defaultdict(set)
    for library in [*binary.parent.glob("deps/*.rlib"), *Path(sysroot).glob("lib/rustlib/*/lib/*.rlib")]:
        listing = subprocess.run(["objdump", "--syms", library], capture_output=True, text=True, check=False).stdout
        for section, symbol in re.findall(r" F (\.text\S*)\t.* (\S+)", listing):
            found[symbol].add((library.name.removeprefix("lib").partition("-")[0], section))
    return found


def lines(places: set[tuple[str, str]]) -> str:
    hashes: dict[str, set[str]] = defaultdict(set)
    for crate, section in places:
        name, *known = re.sub(r"17h([0-9a-f]{16})E.*", r" \1", section.partition(".llvm.")[0]).split()
        hashes[f"{crate} {name}"].update(known)
    return "".join(" ".join([name, *sorted(known)]) + "\n" for name, known in sorted(hashes.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release/dyepack")
    binary = parser.parse_args().bin.resolve()
    plan = "for i in range(3):\n    print(f'{i}')\n"
    always = used_by_benchmark(binary, plan + "print(pin())\n") | used_by_example(binary, "mail", plan)
    often = used_by_example(binary, "research", plan)
    for path in ROOT.glob("evals/plans/*.py"):
        often |= used_by_benchmark(binary, path.read_text())
    known = sections(binary)
    first, second = ({place for name in names for place in known.get(name, ())} for names in (always, often))
    if not {"dyepack_interpreter", "std"} <= {crate for crate, _ in first}:
        sys.exit(f"the libraries that {binary} was linked from were not found, or objdump cannot read them")
    (ROOT / "cli/link_order.txt").write_text(HEADING + lines(first) + "\n" + lines(second - first))


if __name__ == "__main__":
    main()
