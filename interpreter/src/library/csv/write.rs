//! `csv.writer` and `csv.DictWriter`.

use super::{Dialect, ERROR, Quoting, with_dialect};
use crate::error::{Res, raise};
use crate::library::io::write_to;
use crate::value::{Args, Behaviour, DictKind, Native, Str, Type, Value};
use crate::vm::Vm;

const WRITE_ROW: Native =
    Native::computes("writerow", "self row", |vm, args| this(&args[0])?.put_row(vm, &args[1])).mutating();

const WRITE_ROWS: Native = Native::computes("writerows", "self rows", |vm, args| {
    let (writer, mut rows) = (this(&args[0])?, vm.cursor(&args[1])?);
    while let Some(row) = vm.next(&mut rows)? {
        writer.put_row(vm, &row)?;
    }
    Ok(Value::NONE)
})
.mutating();

const WRITE_HEADER: Native = Native::computes("writeheader", "self", |vm, args| {
    let writer = this(&args[0])?;
    let Some(columns) = &writer.columns else { raise!(TYPE_ERROR, "writeheader() needs a DictWriter") };
    vm.collect(&columns.names).and_then(|names| writer.put(vm, &names))
})
.mutating();

pub static WRITER: Type = Type { methods: &[WRITE_ROW, WRITE_ROWS], ..Type::named("writer") };

pub static DICT_WRITER: Type = Type {
    new: Some(Native::measures("DictWriter", with_dialect!("f fieldnames restval? extrasaction?"), dict_writer)),
    methods: &[WRITE_ROW, WRITE_ROWS, WRITE_HEADER],
    ..Type::named("DictWriter")
};

struct Writer {
    file: Value,
    dialect: Dialect,
    columns: Option<Columns>,
}

struct Columns {
    names: Value,
    missing: Value,
    ignores_extras: bool,
}

fn this(value: &Value) -> Res<&Writer> {
    match value.downcast() {
        Some(writer) => Ok(writer),
        None => raise!(TYPE_ERROR, "a method of a CSV writer does not apply to a '{}' object", value.type_name()),
    }
}

fn new(vm: &mut Vm, args: Args, dialect: usize, columns: Option<Columns>) -> Res {
    if args[0].library_type().method("write").is_none() && vm.try_attribute(&args[0], &Str::new("write"))?.is_none() {
        raise!(TYPE_ERROR, "argument 1 must have a \"write\" method");
    }
    let dialect = Dialect::new(vm, args.optional(dialect), args)?;
    Ok(vm.object(Writer { file: args[0].clone(), dialect, columns }))
}

pub fn writer(vm: &mut Vm, args: Args) -> Res {
    new(vm, args, 1, None)
}

fn dict_writer(vm: &mut Vm, args: Args) -> Res {
    let action = args.optional(3).map(|action| vm.text(action)).transpose()?.map_or("raise", |action| action);
    if !matches!(action.to_lowercase().as_str(), "raise" | "ignore") {
        raise!(VALUE_ERROR, "extrasaction ({action}) must be 'raise' or 'ignore'");
    }
    let missing = args.optional(2).cloned().unwrap_or_else(|| "".into());
    new(vm, args, 4, Some(Columns { names: args[1].clone(), missing, ignores_extras: action != "raise" }))
}

impl Behaviour for Writer {
    fn ty(&self) -> &'static Type {
        if self.columns.is_some() { &DICT_WRITER } else { &WRITER }
    }

    fn writes_to(&self) -> Option<&Value> {
        Some(&self.file)
    }

    fn attribute(&self, _: &mut Vm, name: &str) -> Res<Option<Value>> {
        Ok(self.columns.as_ref().filter(|_| name == "fieldnames").map(|columns| columns.names.clone()))
    }
}

impl Columns {
    fn fields(&self, vm: &mut Vm, row: &Value) -> Res<Vec<Value>> {
        if !matches!(row, Value::Dict(..)) {
            raise!(ATTRIBUTE_ERROR, "'{}' object has no attribute 'keys'", row.type_name());
        }
        let names = vm.collect(&self.names)?;
        if !self.ignores_extras {
            let (known, mut extras) = (vm.set_of(DictKind::Set, names.clone())?, String::new());
            for key in vm.collect(row)? {
                if !vm.contains(&known, &key)? {
                    extras.push_str(if extras.is_empty() { "" } else { ", " });
                    vm.write_repr(&mut extras, &key)?;
                }
            }
            if !extras.is_empty() {
                raise!(VALUE_ERROR, "dict contains fields not in fieldnames: {extras}");
            }
        }
        names.iter().map(|name| Ok(vm.lookup(row, name)?.unwrap_or_else(|| self.missing.clone()))).collect()
    }
}

impl Writer {
    fn put_row(&self, vm: &mut Vm, row: &Value) -> Res {
        let fields = match (&self.columns, row) {
            (Some(columns), _) => columns.fields(vm, row)?,
            (None, Value::None(_) | Value::Bool(..) | Value::Int(..) | Value::Float(..)) => {
                return Err(ERROR.error(format!("iterable expected, not {}", row.type_name())));
            }
            (None, _) => vm.collect(row)?,
        };
        self.put(vm, &fields)
    }

    fn put(&self, vm: &mut Vm, fields: &[Value]) -> Res {
        let (dialect, mut line) = (&self.dialect, String::new());
        for (index, field) in fields.iter().enumerate() {
            line.extend((index > 0).then_some(dialect.delimiter));
            let plain = vm.primitive(field);
            let text = match plain {
                Value::None(_) => String::new(),
                Value::Str(..) => vm.str(plain)?,
                _ => vm.str(field)?,
            };
            let is_number = matches!(plain, Value::Bool(..) | Value::Int(..) | Value::Big(..) | Value::Float(..))
                || plain.type_name() == "Decimal";
            let is_all_empty = text.is_empty() && fields.len() == 1;
            let quoted = match dialect.quoting {
                Quoting::Never if is_all_empty => return Err(ERROR.error("single empty field record must be quoted")),
                Quoting::All => true,
                Quoting::NonNumeric => !is_number,
                _ => is_all_empty,
            };
            vm.grow(line.len(), text.len().saturating_mul(2 + dialect.terminator.len() / 16))?;
            self.push_field(&mut line, &text, quoted)?;
        }
        line.push_str(&dialect.terminator);
        write_to(vm, &self.file, line)
    }

    fn push_field(&self, line: &mut String, text: &str, mut quoted: bool) -> Res<()> {
        let (dialect, start) = (&self.dialect, line.len());
        for letter in text.chars() {
            let (is_quote, is_escape) = (Some(letter) == dialect.quote, Some(letter) == dialect.escape);
            let is_special =
                is_quote || is_escape || letter == dialect.delimiter || dialect.terminator.contains(letter);
            if is_special
                && (dialect.quoting == Quoting::Never || if is_quote { !dialect.double_quote } else { is_escape })
            {
                line.push(dialect.escape.ok_or_else(|| ERROR.error("need to escape, but no escapechar set"))?);
            } else if is_special {
                line.extend(is_quote.then_some(letter));
                quoted = true;
            }
            line.push(letter);
        }
        if let Some(quote) = dialect.quote.filter(|_| quoted) {
            line.insert(start, quote);
            line.push(quote);
        }
        Ok(())
    }
}
