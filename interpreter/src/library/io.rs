//! `io.StringIO`, a file in memory.

use super::exceptions::STOP_ITERATION;
use super::kinds::ITERATOR;
use super::text::split::push_piece;
use crate::error::{Res, raise};
use crate::value::{Args, Behaviour, Charge, Module, Native, Str, Type, Value};
use crate::vm::Vm;
use std::cell::{Cell, RefCell};

pub static MODULE: Module = Module {
    types: &[&STRING_IO],
    constants: &[
        ("SEEK_SET", |_| Ok(0i64.into())),
        ("SEEK_CUR", |_| Ok(1i64.into())),
        ("SEEK_END", |_| Ok(2i64.into())),
    ],
    ..Module::named("io")
};

static STRING_IO: Type = Type {
    new: Some(Native::computes("StringIO", "initial_value? newline?", new)),
    methods: &[
        Native::computes("write", "self s", |vm, args| this(args)?.write_value(vm, &args[1]).map(Value::from))
            .mutating(),
        Native::computes("getvalue", "self", |vm, args| text_of(vm, &this(args)?.letters.borrow()).map(Value::from)),
        Native::computes("read", "self size?", |vm, args| read(vm, args, false)).mutating(),
        READ_LINE,
        Native::computes("readlines", "self", |vm, args| {
            let (file, mut lines) = (this(args)?, Vec::new());
            while let Some(line) = file.next_line(vm)? {
                push_piece(vm, &mut lines, &line)?;
            }
            Ok(vm.list(lines))
        })
        .mutating(),
        Native::computes("writelines", "self lines", |vm, args| {
            let (lines, file) = (vm.collect(&args[1])?, this(args)?);
            lines.iter().try_for_each(|line| file.write_value(vm, line).map(drop)).map(|()| Value::NONE)
        })
        .mutating(),
        Native::computes("seek", "self pos whence?", seek).mutating(),
        Native::computes("tell", "self", |_, args| Ok(this(args)?.position.get().into())),
        Native::computes("truncate", "self size?", |vm, args| {
            let file = this(args)?;
            let size = args.given(1).map_or(Ok(file.position.get() as i64), |size| vm.int(size))?;
            let Ok(size) = usize::try_from(size) else { raise!(VALUE_ERROR, "Negative size value {size}") };
            file.letters.borrow_mut().truncate(size);
            Ok(size.into())
        })
        .mutating(),
        Native::computes("flush", "self", |_, args| this(args).map(|_| Value::NONE)),
        Native::computes("close", "self", close).mutating(),
        Native::selects("__enter__", "self", |vm, args| {
            vm.open(&args[0]);
            this(args).map(|_| args[0].clone())
        }),
        Native::computes("__exit__", "self =*", close).mutating(),
        Native::computes("__next__", "self", |vm, args| {
            this(args)?.next_line(vm)?.map(Value::from).ok_or_else(|| STOP_ITERATION.error_with(Vec::new()))
        })
        .mutating(),
    ],
    ..Type::named("StringIO")
};

const READ_LINE: Native = Native::computes("readline", "self size?", |vm, args| read(vm, args, true)).mutating();

struct StringIo {
    letters: RefCell<Vec<char>>,
    position: Cell<usize>,
    /// The argument `newline`.
    newline: Option<&'static str>,
    closed: Cell<bool>,
    charge: Charge,
}

/// Writes to anything with a `write` method. It must be called from a function that is `mutating` that file.
pub fn write_to(vm: &mut Vm, file: &Value, text: String) -> Res {
    if let Some(file) = file.downcast::<StringIo>() {
        return file.open()?.write(vm, &text).map(Value::from);
    }
    let (write, text) = (vm.get_attribute(file, &Str::new("write"))?, vm.computed(text));
    vm.call(&write, &[text])
}

fn new(vm: &mut Vm, args: Args) -> Res {
    let newline = match args.optional(1) {
        None => Some("\n"),
        Some(Value::None(_)) => None,
        Some(given) => {
            match vm.text(given).map(|given| ["", "\n", "\r", "\r\n"].into_iter().find(|it| *it == given.as_str()))? {
                None => raise!(VALUE_ERROR, "illegal newline value: {}", vm.repr(given)?),
                known => known,
            }
        }
    };
    let (letters, position, closed, charge) = Default::default();
    let file = StringIo { letters, position, newline, closed, charge };
    match args.given(0).map(|initial| vm.primitive(initial)) {
        None => {}
        Some(Value::Str(_, text)) => drop(file.write(vm, text)?),
        Some(other) => raise!(TYPE_ERROR, "initial_value must be str or None, not {}", other.type_name()),
    }
    file.position.set(0);
    Ok(vm.object(file))
}

fn receiver<'a>(args: Args<'a>) -> Res<&'a StringIo> {
    match args.optional(0).and_then(Value::downcast) {
        Some(file) => Ok(file),
        None => raise!(TYPE_ERROR, "a method of 'StringIO' does not apply to a '{}' object", args[0].type_name()),
    }
}

fn this<'a>(args: Args<'a>) -> Res<&'a StringIo> {
    receiver(args)?.open()
}

fn close(_: &mut Vm, args: Args) -> Res {
    receiver(args)?.closed.set(true);
    Ok(Value::NONE)
}

fn text_of(vm: &mut Vm, letters: &[char]) -> Res<String> {
    vm.reserve(size_of_val(letters))?;
    Ok(letters.iter().collect())
}

fn read(vm: &mut Vm, args: Args, one_line: bool) -> Res {
    let most = usize::try_from(args.given(1).map_or(Ok(-1), |size| vm.int(size))?).unwrap_or(usize::MAX);
    this(args)?.read(vm, most, one_line).map(Value::from)
}

fn seek(vm: &mut Vm, args: Args) -> Res {
    let (file, offset) = (this(args)?, vm.int(&args[1])?);
    file.position.set(match (args.optional(2).map_or(Ok(0), |whence| vm.int(whence))?, offset) {
        (0, 0..) => offset as usize,
        (0, _) => raise!(VALUE_ERROR, "Negative seek position {offset}"),
        (1, 0) => file.position.get(),
        (2, 0) => file.letters.borrow().len(),
        (1 | 2, _) => raise!(OS_ERROR, "Can't do nonzero cur-relative seeks"),
        (whence, _) => raise!(VALUE_ERROR, "Invalid whence ({whence}, should be 0, 1 or 2)"),
    });
    Ok(file.position.get().into())
}

impl StringIo {
    fn open(&self) -> Res<&StringIo> {
        if self.closed.get() {
            raise!(VALUE_ERROR, "I/O operation on closed file");
        }
        Ok(self)
    }

    fn write_value(&self, vm: &mut Vm, value: &Value) -> Res<usize> {
        match vm.primitive(value) {
            Value::Str(_, text) => self.write(vm, text),
            other => raise!(TYPE_ERROR, "string argument expected, got '{}'", other.type_name()),
        }
    }

    fn write(&self, vm: &mut Vm, given: &str) -> Res<usize> {
        let text = match self.newline {
            _ if given.is_empty() => return Ok(0),
            None => &given.replace("\r\n", "\n").replace('\r', "\n"),
            Some("" | "\n") => given,
            Some(ending) => &given.replace('\n', ending),
        };
        let (mut letters, start) = (self.letters.borrow_mut(), self.position.get());
        let end = start.saturating_add(text.chars().count());
        vm.reserve((end - start.min(letters.len())).saturating_mul(size_of::<char>()))?;
        if end > letters.len() {
            letters.resize(end, '\0');
            self.charge.set(letters.capacity() * size_of::<char>());
        }
        letters.iter_mut().skip(start).zip(text.chars()).for_each(|(place, letter)| *place = letter);
        self.position.set(end);
        Ok(given.chars().count())
    }

    fn read(&self, vm: &mut Vm, most: usize, one_line: bool) -> Res<String> {
        let letters = self.letters.borrow();
        let rest = letters.get(self.position.get()..).unwrap_or_default();
        let rest = rest.get(..most).unwrap_or(rest);
        let ends_line = |end: &usize| match (self.newline, rest.split_at(*end)) {
            (Some(""), ([.., '\r'], after)) => after.first() != Some(&'\n'),
            (Some("\r"), (before, _)) => before.ends_with(&['\r']),
            (Some("\r\n"), (before, _)) => before.ends_with(&['\r', '\n']),
            (_, (before, _)) => before.ends_with(&['\n']),
        };
        let length = one_line.then(|| (1..rest.len()).find(ends_line)).flatten().unwrap_or(rest.len());
        self.position.set(self.position.get() + length);
        text_of(vm, rest.split_at(length).0)
    }

    fn next_line(&self, vm: &mut Vm) -> Res<Option<String>> {
        Ok(Some(self.read(vm, usize::MAX, true)?).filter(|line| !line.is_empty()))
    }
}

impl Behaviour for StringIo {
    fn ty(&self) -> &'static Type {
        &STRING_IO
    }

    fn attribute(&self, _: &mut Vm, name: &str) -> Res<Option<Value>> {
        Ok((name == "closed").then(|| self.closed.get().into()))
    }

    fn iterate(&self, vm: &mut Vm, this: &Value) -> Res<Option<Value>> {
        let file = [this.clone()];
        Ok(Some(vm.iterator(&ITERATOR, move |vm| {
            let line = vm.call(&(&READ_LINE).into(), &file)?;
            Ok(vm.truth(&line)?.then_some(line))
        })))
    }
}
