//! `re.Match`.

use super::Text;
use super::matcher::{UNSET, span};
use super::pattern::{Pattern, Regex};
use super::program::{LAST_GROUP, start_slot};
use super::replace::Template;
use crate::error::{Res, raise};
use crate::value::{Args, Behaviour, Charge, Native, Type, Value};
use crate::vm::Vm;
use std::rc::Rc;

pub static MATCH: Type = Type {
    methods: &[
        Native::measures("group", "self *", |vm, args| {
            let found = this(&args[0])?;
            let mut group = |key| found.item(vm, key).map(Value::from);
            match args.skip(1).values {
                [] => found.group(vm, 0, None),
                [only] => group(only),
                many => many.iter().map(group).collect::<Res<_>>().map(Value::tuple),
            }
        }),
        Native::measures("groups", "self default?", |vm, args| {
            let found = this(&args[0])?;
            let groups = (1..=found.regex.groups).map(|group| found.group(vm, group, args.optional(1)));
            groups.collect::<Res<_>>().map(Value::tuple)
        }),
        Native::measures("start", "self group?", |vm, args| place(vm, args).map(|[start, _]| start.into())),
        Native::measures("end", "self group?", |vm, args| place(vm, args).map(|[_, end]| end.into())),
        Native::measures("span", "self group?", |vm, args| Ok(Value::tuple(place(vm, args)?.map(Value::from).into()))),
        Native::measures("groupdict", "self default?", |vm, args| {
            let found = this(&args[0])?;
            let named = found.regex.named_groups(vm)?.into_iter();
            let pairs = named.map(|(group, name)| Ok((name.into(), found.group(vm, group, args.optional(1))?)));
            pairs.collect::<Res<Vec<_>>>().and_then(|pairs| vm.dict_of(pairs))
        }),
        Native::computes("expand", "self template", |vm, args| {
            let (found, mut out) = (this(&args[0])?, String::new());
            Template::new(vm, &found.regex, &args[1])?.write(vm, &mut out, &found.text.letters, &found.slots)?;
            Ok(found.text.alike(&out))
        }),
    ],
    ..Type::named("Match")
};

pub(super) struct Match {
    regex: Rc<Regex>,
    text: Text,
    slots: Box<[usize]>,
    window: (usize, usize),
    /// Where it starts, in bytes and in characters.
    start: (usize, usize),
    _charge: Charge,
}

fn this(value: &Value) -> Res<&Match> {
    match value.downcast() {
        Some(found) => Ok(found),
        None => raise!(TYPE_ERROR, "a method of 're.Match' does not apply to a '{}' object", value.type_name()),
    }
}

fn place(vm: &mut Vm, args: Args) -> Res<[i64; 2]> {
    let found = this(&args[0])?;
    let group = args.optional(1).map_or(Ok(0), |key| found.number(vm, key))?;
    found.place(vm, group)
}

impl Match {
    pub fn new(regex: Rc<Regex>, text: Text, slots: &[usize], window: (usize, usize), start: (usize, usize)) -> Match {
        let slots = slots.get(..start_slot(regex.groups + 1)).unwrap_or(slots);
        Match { regex, text, slots: slots.into(), window, start, _charge: Charge::new(size_of_val(slots)) }
    }

    fn number(&self, vm: &mut Vm, key: &Value) -> Res<usize> {
        let group = match vm.primitive(key) {
            Value::Str(_, name) => vm.work(name.len() / 16).map(|()| self.regex.names.get(name.as_str()).copied())?,
            other => other.as_small_int().and_then(|group| usize::try_from(group).ok()),
        };
        match group {
            Some(group) if group <= self.regex.groups => Ok(group),
            _ => raise!(INDEX_ERROR, "no such group"),
        }
    }

    fn group(&self, vm: &mut Vm, group: usize, default: Option<&Value>) -> Res {
        let text = span(&self.slots, group).and_then(|bytes| self.text.letters.get(bytes));
        vm.reserve(text.map_or(0, str::len))?;
        Ok(text.map(|text| self.text.alike(text)).or(default.cloned()).into())
    }

    /// A group's start and end, in characters.
    fn place(&self, vm: &mut Vm, group: usize) -> Res<[i64; 2]> {
        let Some(bytes) = span(&self.slots, group) else { return Ok([-1, -1]) };
        let (letters, (known, index)) = (&self.text.letters, self.start);
        if letters.char_count() == letters.len() {
            return Ok([bytes.start as i64, bytes.end as i64]);
        }
        vm.work((bytes.start.abs_diff(known) + bytes.end.abs_diff(known)) / 16)?;
        let count = |from, to| letters.get(from..to).map_or(0, |between| between.chars().count());
        Ok([bytes.start, bytes.end].map(|at| (index + count(known, at) - count(at, known)) as i64))
    }
}

impl Behaviour for Match {
    fn ty(&self) -> &'static Type {
        &MATCH
    }

    fn repr(&self, vm: &mut Vm) -> Res<String> {
        let ([start, end], whole) = (self.place(vm, 0)?, self.group(vm, 0, None)?);
        Ok(format!("<re.Match object; span=({start}, {end}), match={:.50}>", vm.repr(&whole)?))
    }

    fn item(&self, vm: &mut Vm, key: &Value) -> Res<Option<Value>> {
        self.number(vm, key).and_then(|group| self.group(vm, group, None)).map(Some)
    }

    fn attribute(&self, vm: &mut Vm, name: &str) -> Res<Option<Value>> {
        let last = self.slots.get(LAST_GROUP).copied().filter(|group| *group != UNSET);
        Ok(Some(match name {
            "string" => self.text.value(),
            "re" => vm.object(Pattern(self.regex.clone())),
            "pos" => self.window.0.into(),
            "endpos" => self.window.1.into(),
            "lastindex" => last.into(),
            "lastgroup" => {
                vm.work(self.regex.names.len())?;
                self.regex.names.iter().find(|(_, group)| Some(**group) == last).map(|(name, _)| name.as_str()).into()
            }
            _ => return Ok(None),
        }))
    }
}
