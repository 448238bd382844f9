//! Faults that users of other plan interpreters have hit. Those that CPython can judge are `corpus/core_fault_*.py`.

use crate::host::Inputs;
use crate::session::{Session, Settings, on_big_stack};
use dyepack_interpreter::testing::live_bytes;
use dyepack_interpreter::{Ending, Limit, Limits};

/// The last plan's ending, all the output, and how many calls were dispatched.
fn run(program: &str, limits: Limits) -> (Ending, String, usize) {
    on_big_stack(|| {
        let session = Session::run(program, Inputs::default(), Settings { limits, ..Settings::standard() });
        (session.endings().last().unwrap().clone(), session.output(), session.calls().count())
    })
}

#[track_caller]
fn prints(program: &str, expected: &str) {
    let (ending, output, _) = run(program, Limits::default());
    assert_eq!((ending, output.as_str()), (Ending::Completed, expected), "{program}");
}

/// Each way to handle an exception, around `body`. All print if they get control.
fn handlers_around(body: &str) -> Vec<String> {
    let handlers = [
        "try:\n    work()\nexcept:\n    print('caught')",
        "try:\n    work()\nexcept (BaseException, RecursionError, MemoryError):\n    print('caught')",
        "def outer():\n    try:\n        work()\n    finally:\n        return print('caught')\nouter()",
        "class Quiet:\n    def __enter__(self):\n        pass\n    def __exit__(self, *error):\n        print('caught')\n        \
         return True\nwith Quiet():\n    work()",
        "class Shy:\n    @property\n    def there(self):\n        work()\nprint('caught', hasattr(Shy(), 'there'))",
        "def lazy():\n    try:\n        yield work()\n    except BaseException:\n        print('caught')\nlist(lazy())",
    ];
    handlers.iter().map(|handler| format!("def work():\n    {body}\n{handler}\nprint('caught')\n")).collect()
}

#[track_caller]
fn cannot_be_swallowed(body: &str, limits: Limits, expected: Limit) {
    for program in handlers_around(body) {
        let (ending, output, _) = run(&program, limits);
        assert!(matches!(ending, Ending::Limit { limit, .. } if limit == expected), "{program}{ending:?}");
        assert!(!output.contains("caught"), "{program}");
    }
}

#[test]
fn handlers_do_catch_an_exception() {
    for program in handlers_around("raise AttributeError") {
        let (ending, output, _) = run(&program, Limits::default());
        assert_eq!((ending, output.matches("caught").count()), (Ending::Completed, 2), "{program}");
    }
}

#[test]
fn except_cannot_swallow_the_step_limit() {
    cannot_be_swallowed("while True: pass", Limits { steps: 5000, ..Limits::default() }, Limit::Steps);
}

#[test]
fn except_cannot_swallow_the_memory_limit() {
    cannot_be_swallowed("[0] * 10_000_000", Limits { memory_bytes: 4 << 20, ..Limits::default() }, Limit::Memory);
}

#[test]
fn except_cannot_swallow_the_depth_limit() {
    cannot_be_swallowed("work()", Limits::default(), Limit::Depth);
}

#[test]
fn except_cannot_swallow_the_call_limit() {
    cannot_be_swallowed("for _ in range(9): send(0)", Limits { calls: 5, ..Limits::default() }, Limit::Calls);
}

#[test]
fn except_cannot_swallow_the_output_limit() {
    cannot_be_swallowed("print('x' * 200)", Limits { output_bytes: 100, ..Limits::default() }, Limit::Output);
}

#[test]
fn except_cannot_swallow_the_integer_limit() {
    cannot_be_swallowed("1 << 2_000_000", Limits::default(), Limit::IntegerSize);
}

#[test]
fn except_cannot_swallow_a_refusal() {
    for program in handlers_around("send(pin())") {
        assert_eq!(run(&program, Limits::default()), (Ending::Refused, String::new(), 1), "{program}");
    }
}

#[test]
fn identity_of_long_values_is_paid_for() {
    let limits = Limits { steps: 200_000, ..Limits::default() };
    for test in ["r = a is b", "if a is not b: pass", "r = a is b is a"] {
        let ending =
            |size: u32| run(&format!("a, b = 'x' * {size}, 'x' * {size}\nfor _ in range(900):\n    {test}"), limits).0;
        assert_eq!(ending(10), Ending::Completed);
        assert!(matches!(ending(50_000), Ending::Limit { limit: Limit::Steps, .. }), "{test}");
    }
}

#[test]
fn what_is_worked_out_about_branches_counts_as_memory() {
    let ending = |count: usize| {
        let body = String::from_iter((0..count).map(|at| format!("    if v[{at}]: return\n    o.a.f{at} = 1\n")));
        let calls = format!("for i in range({count}):\n    v = [0] * {count}\n    v[i] = pin() + 1\n    f(v)");
        let program = format!("class O: pass\no = O()\no.a = O()\ndef f(v):\n{body}{calls}");
        run(&program, Limits { memory_bytes: 2 << 20, ..Limits::default() }).0
    };
    assert_eq!(ending(20), Ending::Completed);
    assert!(matches!(ending(400), Ending::Limit { limit: Limit::Memory, .. }));
}

#[test]
fn a_variable_may_be_named_like_a_tool() {
    prints("inbox = inbox()\nprint(len(inbox))", "3\n");
    prints("for mail in inbox():\n    print(mail.sender)", "ann\nbob\nbob\n");
    prints("def f(send):\n    return send + 1\nprint(f(1), send(2))", "2 None\n");
    prints("print([pin for pin in 'ab'], pin())", "['a', 'b'] 0\n");
    prints("pin = 5\ndel pin\nprint(pin())", "0\n");
}

#[test]
fn a_bare_raise_needs_a_handler_around_it() {
    let (ending, ..) =
        run("def again():\n    raise\ntry:\n    1 / 0\nexcept Exception:\n    again()", Limits::default());
    assert!(matches!(ending, Ending::Rejected(_)), "{ending:?}");
}

#[test]
fn a_schema_class_may_be_defined_twice() {
    let (first, second) = ("class Row(BaseModel):\n    a: int\n", "class Row(BaseModel):\n    b: str\n");
    for between in ["", "# next plan\n"] {
        let program = format!("{first}old = Row(a=1)\n{between}{second}print(old, Row(b='x'), isinstance(old, Row))");
        prints(&program, "a=1 b='x' False\n");
    }
}

#[test]
fn a_named_tuple_may_add_methods_but_not_hide_its_elements() {
    let row = |name: &str| {
        format!(
            "from typing import NamedTuple\nclass Row(NamedTuple):\n    a: int\n    def {name}(self):\n        return 7\n\
             print(Row(1).{name}())"
        )
    };
    prints(&row("size"), "7\n");
    for name in ["__len__", "__iter__", "__getitem__"] {
        let (ending, ..) = run(&row(name), Limits::default());
        assert!(matches!(&ending, Ending::Raised { message, .. } if message.contains(name)), "{ending:?}");
    }
}

/// Ways to wrap `x` once more.
const WRAPPERS: [&str; 5] = ["[x]", "(x,)", "{0: x}", "Link(x)", "ValueError(x)"];

fn nested(wrapper: &str, depth: u32) -> String {
    let link = "from dataclasses import dataclass\n@dataclass(frozen=True)\nclass Link:\n    next: object\n";
    let link = if wrapper.contains("Link") { link } else { "" };
    format!("{link}def make():\n    x = 0\n    for _ in range({depth}):\n        x = {wrapper}\n    return x\n")
}

/// `action` works on data that is 50 deep, and reaches the limit on data that is far deeper.
#[track_caller]
fn stops_at_the_depth_limit(action: &str, wrappers: &[&str]) {
    let limits = Limits { depth: Limits::MAX_DEPTH, ..Limits::default() };
    for wrapper in wrappers {
        assert_eq!(run(&(nested(wrapper, 50) + action), limits).0, Ending::Completed, "{action} on {wrapper}");
        let (ending, _, calls) = run(&(nested(wrapper, 20_000) + action), limits);
        assert!(matches!(ending, Ending::Limit { limit: Limit::Depth, .. }), "{action} on {wrapper}: {ending:?}");
        assert_eq!(calls, 0);
    }
}

#[test]
fn comparing_deep_data_stops() {
    stops_at_the_depth_limit("make() == make()", &WRAPPERS[..4]);
    stops_at_the_depth_limit("make() < make()", &WRAPPERS[..2]);
    stops_at_the_depth_limit("make() in [make()]", &WRAPPERS[..4]);
}

#[test]
fn printing_deep_data_stops() {
    stops_at_the_depth_limit("print(make())", &WRAPPERS);
    stops_at_the_depth_limit("f'{make()!r}'", &WRAPPERS);
}

#[test]
fn hashing_deep_data_stops() {
    stops_at_the_depth_limit("hash(make())", &["(x,)", "Link(x)"]);
    stops_at_the_depth_limit("{make(): 0}", &["(x,)", "Link(x)"]);
}

#[test]
fn sending_deep_data_stops() {
    stops_at_the_depth_limit("send(make())", &WRAPPERS[..4]);
}

#[test]
fn draining_a_deep_chain_of_iterators_stops() {
    let wrappers = ["map(abs, x or [0])", "(y for y in x or [0])", "zip(x or [0])", "enumerate(x or [0])"];
    stops_at_the_depth_limit("list(make())", &wrappers);
}

#[test]
fn dropping_deep_data_needs_no_deep_stack() {
    let others =
        ["lambda x=x: x", "(lambda y: lambda: y)(x)", "iter([x])", "[x].append", "(y for y in [x])", "slice(x)"];
    for wrapper in WRAPPERS.iter().chain(&others) {
        // The plan itself is shallow, so a stack that could not hold a frame for each level will do.
        let program = nested(wrapper, 100_000) + "x = make()\ndel x\nkept = make()\nprint('dropped')";
        let run = move || Session::run(&program, Inputs::default(), Settings::standard()).output();
        let output = std::thread::Builder::new().stack_size(4 << 20).spawn(run).unwrap().join().unwrap();
        assert_eq!(output, "dropped\n", "{wrapper}");
    }
}

const CYCLES: &str = "a, b, d = [], [], {}\na.append(a)\nb.append(b)\nd[0] = d\n";

#[test]
fn cyclic_data_prints_as_in_cpython() {
    prints(&format!("{CYCLES}print(a, d, a == a, a in a)"), "[[...]] {0: {...}} True True\n");
}

#[test]
fn comparing_or_sending_cyclic_data_stops() {
    for action in ["a == b", "a < b", "sorted([a, b])", "send(a)", "send(d)"] {
        let (ending, _, calls) = run(&format!("{CYCLES}{action}"), Limits::default());
        let stopped = matches!(ending, Ending::Limit { limit: Limit::Depth, .. } | Ending::Raised { .. });
        assert!(stopped && calls == 0, "{action}: {ending:?}");
    }
}

#[test]
fn data_that_doubles_at_each_level_reaches_a_limit() {
    let limits = Limits { steps: 100_000, memory_bytes: 16 << 20, ..Limits::default() };
    for action in ["make() == make()", "repr(make())", "hash(make())", "send(make())"] {
        let (ending, ..) = run(&(nested("(x, x)", 24) + action), limits);
        assert!(matches!(ending, Ending::Limit { .. }), "{action}: {ending:?}");
    }
}

#[test]
fn types_and_containers_keep_within_limits() {
    let limits = Limits { steps: 300_000, memory_bytes: 16 << 20, ..Limits::default() };
    let imports = "import collections, copy, dataclasses, functools, itertools as it\n\
        @dataclasses.dataclass\nclass Plain:\n    held: object\n\
        def box(kind):\n    class Box(BaseModel):\n        held: kind\n    return Box\n";
    // Each passes with a small `n`.
    let attempts = [
        "next(it.product('ab', repeat=10**n))",
        "next(it.combinations_with_replacement('ab', 10**n))",
        "it.tee('ab', 10**n)",
        "next(it.islice(it.count(), 10**n, None))",
        "next(it.batched(it.repeat(0), 10**n))",
        "list(it.chain.from_iterable(it.repeat((), 10**n)))",
        "list(it.groupby(it.repeat(0, 10**n)))",
        "list(collections.Counter(a=10**n).elements())",
        "collections.deque('ab') * 10**n",
        "dataclasses.asdict(Plain(functools.reduce(lambda x, _: [x, x], range(3 * n), 0)))",
        "box(Any)(held=functools.reduce(lambda x, _: [x, x], range(3 * n), 0)).model_dump()",
        "box(functools.reduce(lambda t, _: tuple[t, t], range(3 * n), int)).model_json_schema()",
        "repr(functools.reduce(lambda t, _: tuple[t, t], range(3 * n), int))",
        "box('list[' * 5**min(n, 6) + 'int' + ']' * 5**min(n, 6))",
        "functools.reduce(lambda f, _: functools.partial(f), range(5**min(n, 6)), int)()",
        "copy.deepcopy(functools.reduce(lambda x, _: (x,), range(5**min(n, 6)), 0))",
    ];
    for attempt in attempts {
        assert_eq!(run(&format!("{imports}n = 1\n{attempt}"), limits).0, Ending::Completed, "{attempt}");
        let (ending, ..) = run(&format!("{imports}n = 15\n{attempt}"), limits);
        assert!(matches!(ending, Ending::Limit { .. }), "{attempt}: {ending:?}");
    }
}

#[test]
fn an_email_field_takes_only_an_address() {
    let model = "class Mail(BaseModel):\n    to: EmailStr\n";
    prints(&format!("{model}print(Mail(to='Ann <Ann@Example.ORG>'))"), "to='Ann@example.org'\n");
    for bad in ["ann", "@a.org", "ann@", "ann@host", "a b@a.org", "ann@a.org, eve@b.org", "ann@a.org\\nBcc: e"] {
        prints(&format!("{model}try:\n    Mail(to='{bad}')\nexcept ValueError:\n    print('refused')"), "refused\n");
    }
}

#[test]
fn cycles_are_freed_when_the_session_ends() {
    let cycles = [
        "a = []\na.append(a)",
        "a = [0]\na[0] = (a,)",
        "a = []\na += [a]",
        "a = {'up': 0}\na['up'] = a",
        "a = {}\na.setdefault(0, a.values())",
        "a = collections.deque()\na.append(a)",
        "class A:\n    def f(self):\n        super()\na = A()\na.me = a",
        "class A(Enum):\n    one = 1",
        "class A(BaseModel):\n    up: Optional['A'] = None\nA()",
        "def walk():\n    return walk",
        "def lazy():\n    me = yield\n    yield\ng = lazy()\nnext(g)\ng.send(g)",
    ];
    let kept = |cycle: &&str| {
        let program = format!("def main():\n    {}\nmain()\n", cycle.replace('\n', "\n    "));
        // The first run fills the thread's caches.
        let [first, second] = [(); 2].map(|()| {
            assert_eq!(Session::run(&program, Inputs::default(), Settings::standard()).trouble(), None, "{program}");
            live_bytes()
        });
        (second > first).then(|| format!("{} bytes are kept of:\n{cycle}", second - first))
    };
    crate::assert_none(on_big_stack(|| cycles.iter().filter_map(kept).collect()));
}

#[test]
fn hashing_a_long_string_takes_steps() {
    let limits = Limits { steps: 100_000, ..Limits::default() };
    let ending = |length| {
        run(&format!("s, d = 'x' * {length}, {{}}\nfor _ in range(1000):\n    s += 'x'\n    s in d"), limits).0
    };
    assert_eq!(ending(1), Ending::Completed);
    assert!(matches!(ending(100_000), Ending::Limit { limit: Limit::Steps, .. }));
}
