//! `hashlib`.

use super::text::hex_digits;
use crate::error::{Res, raise};
use crate::value::{Args, Behaviour, Module, Native, Type, Value};
use crate::vm::Vm;
use sha2::Digest;
use std::cell::RefCell;

/// The limits are checked after hashing so many bytes.
const BLOCK: usize = 64 * 1024;

macro_rules! algorithms {
    ($($name:literal $digest:ty,)*) => {
        pub static MODULE: Module = Module {
            functions: &[
                $(Native::computes($name, "string? ; usedforsecurity?", |vm, args| new(vm, $name, args.optional(0))),)*
                Native::computes("new", "name data? ; usedforsecurity?", |vm, args| {
                    vm.text(&args[0]).and_then(|name| new(vm, name, args.optional(1)))
                }),
            ],
            ..Module::named("hashlib")
        };

        fn start(name: &str) -> Res<Hash> {
            match name.to_ascii_lowercase().replace('-', "").as_str() {
                $($name => Ok(Hash { name: $name, state: RefCell::new(Box::new(<$digest>::new())) }),)*
                _ => raise!(VALUE_ERROR, "unsupported hash type {name}"),
            }
        }
    };
}

algorithms! {
    "md5" md5::Md5,
    "sha1" sha1::Sha1,
    "sha224" sha2::Sha224,
    "sha256" sha2::Sha256,
    "sha384" sha2::Sha384,
    "sha512" sha2::Sha512,
}

pub static HASH: Type = Type {
    methods: &[
        Native::computes("hexdigest", "self", |_, args| {
            Ok(this(args)?.state.borrow().result().into_iter().flat_map(hex_digits).collect::<String>().into())
        }),
        Native::computes("digest", "self", |_, args| Ok(Value::bytes(this(args)?.state.borrow().result()))),
        Native::computes("update", "self data", |vm, args| this(args)?.update(vm, &args[1]).map(|()| Value::NONE))
            .mutating(),
        Native::computes("copy", "self", |vm, args| {
            let Hash { name, state } = this(args)?;
            Ok(vm.object(Hash { name, state: RefCell::new(state.borrow().copy()) }))
        }),
    ],
    ..Type::named("HASH")
};

trait State {
    fn feed(&mut self, bytes: &[u8]);
    fn result(&self) -> Vec<u8>;
    fn copy(&self) -> Box<dyn State>;
}

impl<D: Digest + Clone + 'static> State for D {
    fn feed(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }

    fn result(&self) -> Vec<u8> {
        self.clone().finalize().to_vec()
    }

    fn copy(&self) -> Box<dyn State> {
        Box::new(self.clone())
    }
}

struct Hash {
    name: &'static str,
    state: RefCell<Box<dyn State>>,
}

fn this<'a>(args: Args<'a>) -> Res<&'a Hash> {
    match args.optional(0).and_then(Value::downcast) {
        Some(hash) => Ok(hash),
        None => raise!(TYPE_ERROR, "a method of 'HASH' does not apply to a '{}' object", args[0].type_name()),
    }
}

fn new(vm: &mut Vm, name: &str, data: Option<&Value>) -> Res {
    let hash = start(name)?;
    data.map_or(Ok(()), |data| hash.update(vm, data))?;
    Ok(vm.object(hash))
}

impl Hash {
    fn update(&self, vm: &mut Vm, data: &Value) -> Res<()> {
        match data {
            Value::Bytes(_, bytes) => bytes.chunks(BLOCK).try_for_each(|block| {
                self.state.borrow_mut().feed(block);
                vm.work(block.len())
            }),
            Value::Str(..) => raise!(TYPE_ERROR, "Strings must be encoded before hashing"),
            _ => raise!(TYPE_ERROR, "object supporting the buffer API required"),
        }
    }
}

impl Behaviour for Hash {
    fn ty(&self) -> &'static Type {
        &HASH
    }

    fn attribute(&self, _: &mut Vm, name: &str) -> Res<Option<Value>> {
        let size = || self.state.borrow().result().len();
        Ok(match name {
            "name" => Some(self.name.into()),
            "digest_size" => Some(size().into()),
            "block_size" => Some(if size() > 32 { 128usize } else { 64 }.into()),
            _ => None,
        })
    }
}
