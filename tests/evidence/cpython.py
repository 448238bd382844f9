"""Runs programs under CPython. Each line of standard input is a job, and each line of standard output its result."""

import contextlib
import io
import json
import sys
import types
import warnings


class ToolError(ValueError):
    pass


def tools(inputs, calls):
    """The tools in host.rs that generated programs call."""

    def unless_odd(n):
        if n % 2:
            raise ToolError(f"failed on {n}")
        return n

    def check(x):
        if type(x) is int and x == 1:
            raise ToolError("one is too few")
        return x

    def post(x):
        check(x)

    def logged(name, body):
        def call(*args):
            calls.append([name, *args])
            return body(*args)

        return call

    bodies = {name: lambda n=n: n for name, n in inputs.items()} | {
        "secret": lambda: ["", "7", "a b", "hunter2"][inputs["pin"]],
        "inbox": lambda: [{"n": inputs["ann"]}, {"n": inputs["bob"]}],
        "flaky": lambda: unless_odd(inputs["pin"]),
        "check": check,
        "post": post,
        "send": lambda x: None,
        "mail": lambda to, body: None,
        "pay": lambda to, amount: None,
    }
    return {name: logged(name, body) for name, body in bodies.items()}


def run(job):
    # Dataclasses and pydantic look a class's module up by name.
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    output, calls, endings = io.StringIO(), [], []
    if job["inputs"]:
        vars(module).update(tools(job["inputs"], calls))
    with contextlib.redirect_stdout(output):
        for plan in job["plans"]:
            try:
                exec(compile(plan, "<plan>", "exec"), vars(module))
                endings.append("completed")
            except BaseException as error:
                endings.append(type(error).__name__)
    return {"output": output.getvalue(), "calls": calls, "endings": endings}


warnings.simplefilter("ignore")
for line in sys.stdin.buffer:
    print(json.dumps(run(json.loads(line))), flush=True)
