//! `int`.

use super::{BOOL, float_to_int, is_int, parse};
use crate::error::{Res, raise};
use crate::library::quick;
use crate::value::{Args, Native, Type, Value};
use crate::vm::Vm;
use num_bigint::{BigInt, Sign};
use num_traits::{Signed, Zero};

pub static INT: Type = Type {
    new: Some(Native::computes("int", "x? base?", new).with_quick(quick::int)),
    methods: &[
        Native::computes("bit_length", "self", |vm, args| Ok((vm.big_int(&args[0])?.bits() as i64).into())),
        Native::computes("bit_count", "self", |vm, args| {
            let number = vm.big_int(&args[0])?;
            vm.work(number.bits() as usize / 64)?;
            Ok((number.magnitude().count_ones() as i64).into())
        }),
        Native::computes("to_bytes", "self length? byteorder? ; signed?", to_bytes),
        Native::computes("conjugate", "self", |vm, args| vm.big_int(&args[0]).map(Value::from)),
        Native::computes("as_integer_ratio", "self", |vm, args| {
            Ok(Value::tuple(vec![vm.big_int(&args[0])?.into(), 1i64.into()]))
        }),
    ],
    class_methods: &[Native::computes("from_bytes", "cls bytes byteorder? ; signed?", from_bytes)],
    ..Type::named("int")
};

fn new(vm: &mut Vm, args: Args) -> Res {
    let base = args.optional(1).map(|base| vm.int(base)).transpose()?;
    let value = match (&args[0], base) {
        (Value::Unbound(_), None) => return Ok(0i64.into()),
        (Value::Unbound(_), _) => raise!(TYPE_ERROR, "int() missing string argument"),
        (value @ (Value::Instance(..) | Value::Object(..)), None) => match by_hook(vm, value)? {
            Some(number) => return Ok(number),
            None => vm.primitive(value),
        },
        (value, _) => vm.primitive(value),
    };
    match (value, base, parse::spelling(value)) {
        (Value::Int(..) | Value::Big(..), None, _) => Ok(value.clone()),
        (Value::Bool(_, flag), None, _) => Ok(i64::from(*flag).into()),
        (Value::Float(_, number), None, _) => float_to_int(*number),
        (_, Some(..=-1 | 1 | 37..), _) => raise!(VALUE_ERROR, "int() base must be >= 2 and <= 36, or 0"),
        (_, _, Some(text)) => {
            let base = base.unwrap_or(10) as u32;
            if let Some(number) = parse::int(vm, &text, base)? {
                return Ok(number);
            }
            let shown: String = vm.repr(value)?.chars().take(200).collect();
            raise!(VALUE_ERROR, "invalid literal for int() with base {base}: {shown}")
        }
        (_, Some(_), _) => raise!(TYPE_ERROR, "int() can't convert non-string with explicit base"),
        _ => raise!(
            TYPE_ERROR,
            "int() argument must be a string, a bytes-like object or a real number, not '{}'",
            value.type_name()
        ),
    }
}

fn by_hook(vm: &mut Vm, value: &Value) -> Res<Option<Value>> {
    for name in ["__int__", "__index__", "__trunc__"] {
        match vm.call_special(value, name, &[])? {
            Some(number) if is_int(&number) => return Ok(number.as_big_int().map(Value::from)),
            Some(other) => raise!(TYPE_ERROR, "{name} returned non-int (type {})", other.type_name()),
            None => {}
        }
    }
    Ok(None)
}

fn is_big_endian(vm: &mut Vm, order: Option<&Value>) -> Res<bool> {
    match order.map(|order| vm.text(order)).transpose()?.map(|order| order.as_str()) {
        None | Some("big") => Ok(true),
        Some("little") => Ok(false),
        _ => raise!(VALUE_ERROR, "byteorder must be either 'little' or 'big'"),
    }
}

fn to_bytes(vm: &mut Vm, args: Args) -> Res {
    let (number, length) = (vm.big_int(&args[0])?, args.optional(1).map_or(Ok(1), |length| vm.int(length))?);
    let (big_endian, signed) = (is_big_endian(vm, args.optional(2))?, vm.flag(args.keyword("signed"))?);
    let Ok(length) = usize::try_from(length) else { raise!(VALUE_ERROR, "length argument must be non-negative") };
    let mut bytes = match signed {
        _ if number.is_zero() => Vec::new(),
        true => number.to_signed_bytes_le(),
        false if number.is_negative() => raise!(OVERFLOW_ERROR, "can't convert negative int to unsigned"),
        false => number.magnitude().to_bytes_le(),
    };
    if bytes.len() > length {
        raise!(OVERFLOW_ERROR, "int too big to convert");
    }
    vm.reserve(length)?;
    bytes.resize(length, if number.is_negative() { 0xff } else { 0 });
    if big_endian {
        bytes.reverse();
    }
    Ok(Value::bytes(bytes))
}

fn from_bytes(vm: &mut Vm, args: Args) -> Res {
    let mut bytes = match &args[1] {
        Value::Bytes(_, bytes) => bytes.to_vec(),
        other @ (Value::Str(..) | Value::Int(..)) => {
            raise!(TYPE_ERROR, "cannot convert '{}' object to bytes", other.type_name())
        }
        iterable => {
            let items = vm.collect(iterable)?;
            let byte =
                |item| u8::try_from(vm.int(item)?).or_else(|_| raise!(VALUE_ERROR, "bytes must be in range(0, 256)"));
            items.iter().map(byte).collect::<Res<_>>()?
        }
    };
    if is_big_endian(vm, args.optional(2))? {
        bytes.reverse();
    }
    let signed = vm.flag(args.keyword("signed"))?;
    let number = if signed { BigInt::from_signed_bytes_le(&bytes) } else { BigInt::from_bytes_le(Sign::Plus, &bytes) };
    vm.afford_int(number.bits())?;
    Ok(if matches!(args[0], Value::Type(_, ty) if ty.is(&BOOL)) { (!number.is_zero()).into() } else { number.into() })
}
