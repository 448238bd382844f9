//! Compiled patterns.

use super::matcher::Mode;
use super::parse::Parser;
use super::program::Program;
use super::scan::Scan;
use super::{ASCII, DOTALL, IGNORECASE, MULTILINE, Text, UNICODE, VERBOSE, replace};
use crate::Limit;
use crate::error::{Res, raise};
use crate::ops::CompareOp;
use crate::value::{Args, Behaviour, Charge, Native, Type, Value};
use crate::vm::Vm;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

const MAX_PATTERN_BYTES: usize = 256 * 1024;
/// The most that a program takes for each byte of its pattern.
const BYTES_PER_BYTE: usize = 192;
const CACHED_PATTERNS: usize = 128;
/// Longer patterns are compiled anew, so that the cache stays small.
const MAX_CACHED_BYTES: usize = 2048;

const FLAG_NAMES: [(u32, &str); 5] = [
    (IGNORECASE, "re.IGNORECASE"),
    (MULTILINE, "re.MULTILINE"),
    (DOTALL, "re.DOTALL"),
    (VERBOSE, "re.VERBOSE"),
    (ASCII, "re.ASCII"),
];

pub static PATTERN: Type = Type {
    methods: &[
        Native::measures("search", "self string pos? endpos?", |vm, args| scan(vm, args)?.first(vm, Mode::Search)),
        Native::measures("match", "self string pos? endpos?", |vm, args| scan(vm, args)?.first(vm, Mode::Match)),
        Native::measures("findall", "self string pos? endpos?", |vm, args| scan(vm, args)?.find_all(vm)),
        Native::measures("sub", "self repl string count?", |vm, args| {
            whole(vm, args, 2).and_then(|scan| replace::sub(vm, scan, args))
        }),
        Native::measures("fullmatch", "self string pos? endpos?", |vm, args| {
            scan(vm, args)?.first(vm, Mode::FullMatch)
        }),
        Native::measures("finditer", "self string pos? endpos?", |vm, args| Ok(scan(vm, args)?.iterate(vm))),
        Native::measures("split", "self string maxsplit?", |vm, args| whole(vm, args, 1)?.split(vm, args)),
        Native::measures("subn", "self repl string count?", |vm, args| {
            whole(vm, args, 2).and_then(|scan| replace::subn(vm, scan, args))
        }),
    ],
    ..Type::named("Pattern")
};

fn scan(vm: &mut Vm, args: Args) -> Res<Scan> {
    compile(vm, &args[0], None).and_then(|regex| Scan::new(vm, regex, &args[1], args.skip(2)))
}

fn whole(vm: &mut Vm, args: Args, string: usize) -> Res<Scan> {
    compile(vm, &args[0], None).and_then(|regex| Scan::new(vm, regex, &args[string], Args::default()))
}

pub(super) struct Regex {
    pub source: Text,
    flags: u32,
    pub groups: usize,
    pub names: HashMap<String, usize>,
    pub program: Program,
    _charge: Charge,
}

/// Keyed by a pattern's hash and flags.
#[derive(Default)]
struct Cache(RefCell<HashMap<(u32, u32), Rc<Regex>, foldhash::fast::RandomState>>);

pub(super) fn compile(vm: &mut Vm, pattern: &Value, flags: Option<&Value>) -> Res<Rc<Regex>> {
    let flags = flags.map_or(Ok(0), |flags| vm.int(flags))?;
    match (pattern.downcast(), vm.primitive(pattern)) {
        (Some(Pattern(regex)), _) if flags == 0 => return Ok(regex.clone()),
        (Some(_), _) => raise!(VALUE_ERROR, "cannot process flags argument with a compiled pattern"),
        (_, Value::Str(..) | Value::Bytes(..)) => {}
        _ => raise!(TYPE_ERROR, "first argument must be string or compiled pattern"),
    }
    if flags & !i64::from(IGNORECASE | MULTILINE | DOTALL | UNICODE | VERBOSE | ASCII) != 0 {
        raise!(VALUE_ERROR, "flags must be made of re.I, re.M, re.S, re.X, re.A and re.U, not {flags}");
    }
    let (source, cache) = (Text::of(vm, pattern)?, vm.state::<Cache>());
    if source.letters.len() > MAX_PATTERN_BYTES {
        return Err(Limit::Regex.into());
    }
    // A hit costs the same steps as a miss: the cache must not show.
    vm.work(source.letters.len())?;
    let key = (source.letters.hash(), flags as u32);
    if let Some(known) = cache.0.borrow().get(&key).filter(|known| known.has_source(&source)) {
        return Ok(known.clone());
    }
    let regex = Rc::new(Regex::new(source, flags as u32)?);
    if regex.source.letters.len() > MAX_CACHED_BYTES {
        vm.reserve(BYTES_PER_BYTE * regex.source.letters.len())?;
        return Ok(regex);
    }
    let mut cache = cache.0.borrow_mut();
    if cache.len() == CACHED_PATTERNS {
        cache.clear();
    }
    cache.insert(key, regex.clone());
    Ok(regex)
}

impl Regex {
    fn new(source: Text, flags: u32) -> Res<Regex> {
        let mut parser = Parser::new(&source.letters, flags, source.is_bytes);
        let tree = parser.pattern()?;
        let Parser { flags, groups, names, refers_back, .. } = parser;
        let flags = match (flags & UNICODE != 0, flags & ASCII != 0, source.is_bytes) {
            (true, _, true) => raise!(VALUE_ERROR, "cannot use UNICODE flag with a bytes pattern"),
            (true, true, _) => raise!(VALUE_ERROR, "ASCII and UNICODE flags are incompatible"),
            (_, false, false) => flags | UNICODE,
            _ => flags,
        };
        let (program, _charge) =
            (Program::new(tree, groups.len(), refers_back), Charge::new(BYTES_PER_BYTE * source.letters.len()));
        Ok(Regex { source, flags, groups: groups.len(), names, program, _charge })
    }

    fn has_source(&self, other: &Text) -> bool {
        self.source.is_bytes == other.is_bytes && self.source.letters.as_str() == other.letters.as_str()
    }

    /// The named groups, in order.
    pub fn named_groups(&self, vm: &mut Vm) -> Res<Vec<(usize, &str)>> {
        vm.work(4 * self.names.len())?;
        let mut named: Vec<_> = self.names.iter().map(|(name, group)| (*group, name.as_str())).collect();
        named.sort_unstable();
        Ok(named)
    }
}

pub(super) struct Pattern(pub Rc<Regex>);

impl Behaviour for Pattern {
    fn ty(&self) -> &'static Type {
        &PATTERN
    }

    fn repr(&self, vm: &mut Vm) -> Res<String> {
        let source: String = vm.repr(&self.0.source.value())?.chars().take(200).collect();
        let flags: Vec<_> =
            FLAG_NAMES.iter().filter(|(flag, _)| self.0.flags & flag != 0).map(|(_, name)| *name).collect();
        Ok(format!("re.compile({source}{}{})", if flags.is_empty() { "" } else { ", " }, flags.join("|")))
    }

    fn compare(&self, _: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        let same = |Pattern(other): &Pattern| self.0.flags == other.flags && self.0.has_source(&other.source);
        Ok(other.downcast().and_then(|other| op.by_equality(same(other))))
    }

    fn hash(&self, _: &mut Vm) -> Res<Option<u32>> {
        Ok(Some(self.0.source.letters.hash()))
    }

    fn attribute(&self, vm: &mut Vm, name: &str) -> Res<Option<Value>> {
        Ok(Some(match name {
            "pattern" => self.0.source.value(),
            "flags" => i64::from(self.0.flags).into(),
            "groups" => self.0.groups.into(),
            "groupindex" => {
                let named = self.0.named_groups(vm)?;
                vm.dict_of(named.into_iter().map(|(group, name)| (name.into(), group.into())))?
            }
            _ => return Ok(None),
        }))
    }
}
