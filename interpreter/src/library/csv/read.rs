//! `csv.reader` and `csv.DictReader`.

use super::{Dialect, ERROR, Quoting, with_dialect};
use crate::error::{Res, raise};
use crate::library::exceptions::STOP_ITERATION;
use crate::library::kinds::ITERATOR;
use crate::library::numbers::FLOAT;
use crate::library::text::split::push_piece;
use crate::value::{Args, Behaviour, Native, Type, Value};
use crate::vm::Vm;
use std::cell::{Cell, RefCell};

const MAX_FIELD_BYTES: usize = 4 * MAX_FIELD;
/// CPython's limit, in characters.
const MAX_FIELD: usize = 131_072;

const NEXT: Native = Native::measures("__next__", "self", |vm, args| {
    next(vm, &args[0])?.ok_or_else(|| STOP_ITERATION.error_with(Vec::new()))
});

pub static READER: Type = Type { methods: &[NEXT], ..Type::named("reader") };

pub static DICT_READER: Type = Type {
    new: Some(Native::measures("DictReader", with_dialect!("f fieldnames? restkey? restval?"), |vm, args| {
        let given = |position| args.optional(position).cloned().unwrap_or(Value::NONE);
        let state = State::start(vm, args, 4, given(1))?;
        Ok(vm.object(Reader { state, rest: Some([given(2), given(3)]) }))
    })),
    methods: &[NEXT],
    ..Type::named("DictReader")
};

pub fn reader(vm: &mut Vm, args: Args) -> Res {
    State::start(vm, args, 1, Value::NONE).map(|state| vm.object(Reader { state, rest: None }))
}

/// It never changes. Its state is a value of its own, so that reading `fieldnames` can be a write to that.
struct Reader {
    state: Value,
    /// `restkey` and `restval`, if rows are dicts.
    rest: Option<[Value; 2]>,
}

struct State {
    lines: Value,
    dialect: Dialect,
    lines_read: Cell<usize>,
    names: RefCell<Value>,
}

fn next(vm: &mut Vm, reader: &Value) -> Res<Option<Value>> {
    vm.open(reader);
    let Some(reader) = reader.downcast::<Reader>() else { raise!(TYPE_ERROR, "__next__ needs a CSV reader") };
    let row = reader.with_state(vm, |vm, state| match &reader.rest {
        None => Ok(state.row(vm)?.map(|fields| vm.list(fields))),
        Some(rest) => state.record(vm, rest),
    })?;
    Ok(row.map(|row| vm.computed(row)))
}

impl Reader {
    fn with_state(&self, vm: &mut Vm, run: impl FnOnce(&mut Vm, &State) -> Res<Option<Value>>) -> Res<Option<Value>> {
        vm.changing(&self.state, |vm| self.state.downcast().map_or(Ok(None), |state| run(vm, state)))
    }
}

impl Behaviour for Reader {
    fn ty(&self) -> &'static Type {
        if self.rest.is_some() { &DICT_READER } else { &READER }
    }

    fn attribute(&self, vm: &mut Vm, name: &str) -> Res<Option<Value>> {
        match name {
            "fieldnames" if self.rest.is_some() => self.with_state(vm, |vm, state| state.names(vm).map(Some)),
            "line_num" => {
                vm.open(&self.state);
                Ok(self.state.downcast::<State>().map(|state| state.lines_read.get().into()))
            }
            _ => Ok(None),
        }
    }

    fn iterate(&self, vm: &mut Vm, this: &Value) -> Res<Option<Value>> {
        let reader = this.clone();
        Ok(Some(vm.iterator(&ITERATOR, move |vm| next(vm, &reader))))
    }
}

impl Behaviour for State {
    fn ty(&self) -> &'static Type {
        &READER
    }
}

impl State {
    fn start(vm: &mut Vm, args: Args, dialect: usize, names: Value) -> Res {
        let (lines, dialect) = (vm.iter(&args[0])?, Dialect::new(vm, args.optional(dialect), args)?);
        Ok(vm.object(State { lines, dialect, lines_read: Cell::new(0), names: RefCell::new(names) }))
    }

    fn names(&self, vm: &mut Vm) -> Res {
        if self.names.borrow().is_none() {
            let header = self.row(vm)?.map(|fields| vm.list(fields));
            self.names.replace(vm.computed(header));
        }
        Ok(self.names.borrow().clone())
    }

    fn record(&self, vm: &mut Vm, [rest_key, rest_value]: &[Value; 2]) -> Res<Option<Value>> {
        let names = self.names(vm)?;
        let mut fields = loop {
            match self.row(vm)? {
                None => return Ok(None),
                Some(fields) if !fields.is_empty() => break fields,
                Some(_) => {}
            }
        };
        let names = vm.collect(&names)?;
        let extra = (fields.len() > names.len()).then(|| (rest_key.clone(), vm.list(fields.split_off(names.len()))));
        fields.resize(names.len(), rest_value.clone());
        vm.dict_of(names.into_iter().zip(fields).chain(extra)).map(Some)
    }

    /// How many lines a row takes depends on what they hold, so the whole of it is one write to their iterator.
    fn row(&self, vm: &mut Vm) -> Res<Option<Vec<Value>>> {
        vm.changing(&self.lines, |vm| {
            let mut cursor = vm.cursor(&self.lines)?;
            let (fields, field, place) = (Vec::new(), String::new(), Place::RowStart);
            let mut row = Row { dialect: &self.dialect, fields, field, place, is_number: false };
            while let Some(line) = vm.next(&mut cursor)? {
                let Value::Str(_, line) = vm.primitive(&line) else {
                    return Err(ERROR.error(format!(
                        "iterator should return strings, not {} (the file should be opened in text mode)",
                        line.type_name()
                    )));
                };
                self.lines_read.set(self.lines_read.get() + 1);
                line.chars().map(Some).chain([None]).try_for_each(|letter| row.take(vm, letter))?;
                if row.place == Place::RowStart {
                    return Ok(Some(row.fields));
                }
            }
            match !row.field.is_empty() || row.place == Place::Quoted {
                true if self.dialect.strict => Err(ERROR.error("unexpected end of data")),
                true => row.end_field(vm).map(|()| Some(row.fields)),
                false => Ok(None),
            }
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    RowStart,
    FieldStart,
    Bare,
    BareEscape,
    AfterEscapedBreak,
    Quoted,
    QuotedEscape,
    AfterQuote,
    RowEnd,
}

struct Row<'a> {
    dialect: &'a Dialect,
    fields: Vec<Value>,
    field: String,
    place: Place,
    is_number: bool,
}

impl Row<'_> {
    /// Takes a character, or with none, the end of a line.
    fn take(&mut self, vm: &mut Vm, letter: Option<char>) -> Res<()> {
        use Place::*;
        let dialect = self.dialect;
        let is_quote = letter.is_some() && letter == dialect.quote && dialect.quoting != Quoting::Never;
        let is_escape = letter.is_some() && letter == dialect.escape;
        let (place, kept) = match (self.place, letter) {
            (RowStart | RowEnd, None) => (RowStart, None),
            (RowStart | RowEnd, Some('\r' | '\n')) => (RowEnd, None),
            (RowEnd, _) => {
                return Err(ERROR.error(
                    "new-line character seen in unquoted field - \
                     do you need to open the file in universal-newline mode?",
                ));
            }
            (BareEscape, Some('\r' | '\n')) => (AfterEscapedBreak, letter),
            (BareEscape, _) => (Bare, letter.or(Some('\n'))),
            (QuotedEscape, _) => (Quoted, letter.or(Some('\n'))),
            (AfterEscapedBreak, None) => (AfterEscapedBreak, None),
            (Quoted, _) if is_escape => (QuotedEscape, None),
            (Quoted, _) if is_quote => (if dialect.double_quote { AfterQuote } else { Bare }, None),
            (Quoted, _) => (Quoted, letter),
            (AfterQuote, _) if is_quote => (Quoted, letter),
            (_, None) => self.end_field(vm).map(|()| (RowStart, None))?,
            (_, Some('\r' | '\n')) => self.end_field(vm).map(|()| (RowEnd, None))?,
            (RowStart | FieldStart, _) if is_quote => (Quoted, None),
            (place, _) if is_escape && place != AfterQuote => (BareEscape, None),
            (RowStart | FieldStart, Some(' ')) if dialect.skip_space => (FieldStart, None),
            _ if letter == Some(dialect.delimiter) => self.end_field(vm).map(|()| (FieldStart, None))?,
            (AfterQuote, _) if dialect.strict => {
                return Err(ERROR.error(format!(
                    "'{}' expected after '{}'",
                    dialect.delimiter,
                    dialect.quote.unwrap_or('"')
                )));
            }
            (RowStart | FieldStart, _) => {
                self.is_number = dialect.quoting == Quoting::NonNumeric;
                (Bare, letter)
            }
            (AfterEscapedBreak, _) => (AfterEscapedBreak, letter),
            _ => (Bare, letter),
        };
        self.place = place;
        self.field.extend(kept);
        if self.field.len() > MAX_FIELD_BYTES { self.end_field(vm) } else { Ok(()) }
    }

    fn end_field(&mut self, vm: &mut Vm) -> Res<()> {
        if self.field.len() > MAX_FIELD && self.field.chars().count() > MAX_FIELD {
            return Err(ERROR.error(format!("field larger than field limit ({MAX_FIELD})")));
        }
        push_piece(vm, &mut self.fields, &self.field)?;
        self.field.clear();
        if let Some(last) = self.fields.last_mut().filter(|_| std::mem::take(&mut self.is_number)) {
            *last = vm.call(&(&FLOAT).into(), std::slice::from_ref(last))?;
        }
        Ok(())
    }
}
