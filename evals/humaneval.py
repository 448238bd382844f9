"""Runs each of HumanEval's 164 reference solutions, with its own tests, as a plan.

HumanEval is by OpenAI (Chen et al., 2021, "Evaluating Large Language Models Trained on Code"), under the MIT licence.
The problems are read from the `human-eval` package, which is downloaded into target/ and never installed or run.
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

TARGET = Path(__file__).resolve().parent.parent / "target"
VERSION = "1.0.3"
PROBLEM_COUNT = 164
# Its solution calls `eval`.
MUST_BE_REJECTED = "HumanEval/160"


def download_wheel() -> Path:
    wheel = TARGET / "humaneval" / f"human_eval-{VERSION}-py3-none-any.whl"
    if not wheel.exists():
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        subprocess.run([*pip, "--dest", wheel.parent, f"human-eval=={VERSION}"], check=True)
    return wheel


def read_plans(data: Path) -> dict[str, str]:
    if data.suffix == ".whl":
        with zipfile.ZipFile(data) as wheel:
            packed = wheel.read("human_eval/data/HumanEval.jsonl.gz")
    else:
        packed = data.read_bytes()
    template = "{prompt}{canonical_solution}\n{test}\ncheck({entry_point})\n"
    problems = map(json.loads, gzip.decompress(packed).splitlines())
    return {problem["task_id"]: template.format_map(problem) for problem in problems}


def run(dyepack: Path, policy: Path, plan: str) -> tuple[str, str]:
    """The plan's status, and the reason if it did not complete."""
    command: list[str | Path] = [dyepack, "run", "-", "--policy", policy, "--json"]
    ended = subprocess.run(command, input=plan.encode(), capture_output=True)
    if not ended.stdout:
        return f"exit code {ended.returncode}", ended.stderr.decode(errors="replace")
    report = json.loads(ended.stdout)
    return report["status"], json.dumps(report.get("error") or report.get("limit") or report.get("problems"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dyepack", type=Path, default=TARGET / "release" / "dyepack", help="the binary to test")
    parser.add_argument("--data", type=Path, help="the human-eval wheel, or HumanEval.jsonl.gz (default: download)")
    arguments = parser.parse_args()
    for path in (arguments.dyepack, arguments.data):
        if path and not path.is_file():
            parser.error(f"{path} is not a file")
    plans = read_plans(arguments.data or download_wheel())
    if len(plans) != PROBLEM_COUNT:
        parser.error(f"the data holds {len(plans)} problems, not {PROBLEM_COUNT}")

    passed = surprises = 0
    with tempfile.TemporaryDirectory() as folder:
        policy = Path(folder, "policy.toml")
        policy.write_text("version = 1\n")
        for task, plan in plans.items():
            status, reason = run(arguments.dyepack, policy, plan)
            passed += status == "completed"
            if status != ("rejected" if task == MUST_BE_REJECTED else "completed"):
                surprises += 1
                print(f"{task}: {status}: {reason}", flush=True)
    print(f"{passed} of {len(plans)} pass; {surprises} ended otherwise than expected")
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
