//! What `urlparse` and `urlsplit` return.

use super::url::Url;
use crate::error::{Res, raise};
use crate::library::record::Layout;
use crate::ops::CompareOp;
use crate::value::{Args, Behaviour, Native, Type, Value};
use crate::vm::Vm;

pub struct Kind {
    ty: &'static Type,
    fields: &'static [&'static str],
}

pub static PARSED: Kind =
    Kind { ty: &PARSE_RESULT, fields: &["scheme", "netloc", "path", "params", "query", "fragment"] };
pub static SPLIT: Kind = Kind { ty: &SPLIT_RESULT, fields: &["scheme", "netloc", "path", "query", "fragment"] };
static DEFRAG: Layout = Layout { name: "DefragResult", fields: &["url", "fragment"] };

const METHODS: [Native; 3] = [
    Native::computes("geturl", "self", |vm, args| Ok(this(args)?.url(vm)?.text().into())),
    Native::computes("_replace", "self **", |vm, args| {
        let Parts { kind, items } = this(args)?;
        if let Some((name, _)) = args.keywords.iter().find(|(name, _)| !kind.fields.contains(&name.as_str())) {
            raise!(VALUE_ERROR, "Got unexpected field names: ['{}']", name.as_str());
        }
        let items: Vec<_> =
            kind.fields.iter().zip(items).map(|(name, old)| args.keyword(name).unwrap_or(old).clone()).collect();
        Parts::new(vm, kind, items).map(|parts| vm.object(parts))
    }),
    Native::computes("_asdict", "self", |vm, args| {
        let Parts { kind, items } = this(args)?;
        vm.dict_of(kind.fields.iter().map(|name| Value::from(*name)).zip(items.iter().cloned()))
    }),
];

pub static PARSE_RESULT: Type = Type {
    new: Some(Native::computes("ParseResult", "scheme netloc path params query fragment", |vm, args| {
        Parts::new(vm, &PARSED, args.values.to_vec()).map(|parts| vm.object(parts))
    })),
    methods: &METHODS,
    ..Type::named("ParseResult")
};

pub static SPLIT_RESULT: Type = Type {
    new: Some(Native::computes("SplitResult", "scheme netloc path query fragment", |vm, args| {
        Parts::new(vm, &SPLIT, args.values.to_vec()).map(|parts| vm.object(parts))
    })),
    methods: &METHODS,
    ..Type::named("SplitResult")
};

/// It acts as a named tuple. Its items are strings or `None`, whose labels are in that of the whole.
struct Parts {
    kind: &'static Kind,
    items: Vec<Value>,
}

fn this<'a>(args: Args<'a>) -> Res<&'a Parts> {
    match args.optional(0).and_then(Value::downcast) {
        Some(parts) => Ok(parts),
        None => raise!(TYPE_ERROR, "a method of a URL's parts does not apply to a '{}' object", args[0].type_name()),
    }
}

pub fn parse(vm: &mut Vm, args: Args, kind: &'static Kind) -> Res {
    let scheme = args.optional(1).map(|scheme| vm.text(scheme)).transpose()?.map_or("", |scheme| scheme);
    let fragments = args.optional(2).map_or(Ok(true), |flag| vm.truth(flag))?;
    let url = Url::split(vm.text(&args[0])?, scheme, fragments)?;
    let has_params = kind.fields.contains(&"params");
    let Url { scheme, netloc, path, params, query, fragment } = if has_params { url.with_params() } else { url };
    let items = [scheme, netloc, path].into_iter().chain(has_params.then_some(params)).chain([query, fragment]);
    Ok(vm.object(Parts { kind, items: items.map(Value::from).collect() }))
}

pub fn assemble(vm: &mut Vm, components: &Value, kind: &'static Kind) -> Res {
    let items = vm.collect(components)?;
    if items.len() != kind.fields.len() {
        raise!(
            VALUE_ERROR,
            "expected {} components ({}), got {}",
            kind.fields.len(),
            kind.fields.join(", "),
            items.len()
        );
    }
    Ok(Parts::new(vm, kind, items)?.url(vm)?.text().into())
}

pub fn defrag(vm: &mut Vm, args: Args) -> Res {
    let text = vm.text(&args[0])?;
    if !text.contains('#') {
        return Ok(DEFRAG.tuple(vm, vec![text.clone().into(), "".into()]));
    }
    let mut url = Url::split(text, "", true)?.with_params();
    let fragment = std::mem::take(&mut url.fragment);
    Ok(DEFRAG.tuple(vm, vec![url.text().into(), fragment.into()]))
}

impl Parts {
    fn new(vm: &mut Vm, kind: &'static Kind, items: Vec<Value>) -> Res<Parts> {
        let plain =
            |item: &Value| if item.is_none() { Ok(Value::NONE) } else { vm.text(item).map(|text| text.clone().into()) };
        Ok(Parts { kind, items: items.iter().map(plain).collect::<Res<_>>()? })
    }

    fn field(&self, name: &str) -> Option<&Value> {
        self.items.get(self.kind.fields.iter().position(|own| *own == name)?)
    }

    fn url(&self, vm: &mut Vm) -> Res<Url> {
        let mut part =
            |name| self.field(name).filter(|part| !part.is_none()).map_or(Ok(String::new()), |part| vm.str(part));
        Ok(Url {
            scheme: part("scheme")?,
            netloc: part("netloc")?,
            path: part("path")?,
            params: part("params")?,
            query: part("query")?,
            fragment: part("fragment")?,
        })
    }

    fn tuple(&self) -> Value {
        Value::tuple(self.items.clone())
    }
}

fn port_number(port: &str) -> Res {
    match port.parse::<u16>() {
        _ if port.is_empty() => Ok(Value::NONE),
        _ if !port.bytes().all(|byte| byte.is_ascii_digit()) => {
            raise!(VALUE_ERROR, "Port could not be cast to integer value as '{port}'")
        }
        Ok(number) => Ok(i64::from(number).into()),
        Err(_) => raise!(VALUE_ERROR, "Port out of range 0-65535"),
    }
}

impl Behaviour for Parts {
    fn ty(&self) -> &'static Type {
        self.kind.ty
    }

    fn repr(&self, vm: &mut Vm) -> Res<String> {
        let shown =
            self.kind.fields.iter().zip(&self.items).map(|(name, item)| Ok(format!("{name}={}", vm.repr(item)?)));
        Ok(format!("{}({})", self.kind.ty.name, shown.collect::<Res<Vec<_>>>()?.join(", ")))
    }

    fn to_plain(&self, _: &mut Vm) -> Res<Option<Value>> {
        Ok(Some(self.tuple()))
    }

    fn compare(&self, vm: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        let other =
            other.downcast().map(Parts::tuple).or_else(|| matches!(other, Value::Tuple(..)).then(|| other.clone()));
        other.map(|other| vm.compare(op, &self.tuple(), &other)).transpose()
    }

    fn hash(&self, vm: &mut Vm) -> Res<Option<u32>> {
        vm.hash(&self.tuple()).map(Some)
    }

    fn len(&self, _: &mut Vm) -> Res<Option<usize>> {
        Ok(Some(self.items.len()))
    }

    fn item(&self, vm: &mut Vm, key: &Value) -> Res<Option<Value>> {
        vm.get_item(&self.tuple(), key).map(Some)
    }

    fn iterate(&self, vm: &mut Vm, _: &Value) -> Res<Option<Value>> {
        vm.iter(&self.tuple()).map(Some)
    }

    fn attribute(&self, vm: &mut Vm, name: &str) -> Res<Option<Value>> {
        Ok(Some(match name {
            "username" => self.url(vm)?.user().0.into(),
            "password" => self.url(vm)?.user().1.into(),
            "port" => port_number(self.url(vm)?.server().1)?,
            "hostname" => {
                let url = self.url(vm)?;
                let (host, _) = url.server();
                // The zone of an IPv6 address keeps its case.
                let (address, zone) = host.split_at(host.find('%').unwrap_or(host.len()));
                (!host.is_empty()).then(|| address.to_lowercase() + zone).into()
            }
            _ => return Ok(self.field(name).cloned()),
        }))
    }
}
