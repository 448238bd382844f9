//! The Mersenne Twister, seeded and read as CPython does.

use crate::error::{Res, raise};
use crate::library::numbers::decompose;
use crate::value::Value;
use crate::vm::Vm;
use num_bigint::BigUint;
use rand_mt::Mt;
use sha2::{Digest, Sha512};

#[derive(Clone, PartialEq)]
pub struct Twister {
    words: Mt,
    /// `gauss` makes two numbers at a time.
    pub spare_gauss: Option<f64>,
}

/// The words with which a plan's seed starts the sequence.
pub fn key(vm: &mut Vm, seed: &Value) -> Res<Vec<u32>> {
    let stretched = |bytes: &[u8]| BigUint::from_bytes_be(&[bytes, &Sha512::digest(bytes)].concat());
    let number = match vm.primitive(seed) {
        Value::Str(_, text) => stretched(text.as_bytes()),
        Value::Bytes(_, bytes) => stretched(bytes),
        Value::Float(_, number) if number.is_finite() => {
            // CPython's hash of it, read as unsigned.
            let (mantissa, exponent) = decompose(*number);
            let hash = ((i128::from(mantissa) << exponent.rem_euclid(61)) % ((1 << 61) - 1)) as i64;
            BigUint::from(if hash == -1 { -2 } else { hash } as u64)
        }
        other => match other.as_big_int() {
            Some(number) => number.into_parts().1,
            None => {
                raise!(TYPE_ERROR, "The only supported seed types are: None,\nint, float, str, bytes, and bytearray.")
            }
        },
    };
    Ok(number.to_u32_digits())
}

impl Twister {
    pub fn new(mut key: Vec<u32>) -> Twister {
        key.resize(key.len().max(1), 0);
        Twister { words: Mt::new_with_key(key), spare_gauss: None }
    }

    /// From 0 up to 1.
    pub fn unit(&mut self) -> f64 {
        let (high, low) = (self.word(27), self.word(26));
        (u64::from(high) << 26 | u64::from(low)) as f64 / (1u64 << 53) as f64
    }

    /// Of 1 to 32 bits.
    fn word(&mut self, bits: u64) -> u32 {
        self.words.next_u32() >> (32 - bits)
    }

    pub fn bits(&mut self, count: u64) -> BigUint {
        BigUint::new((0..count).step_by(32).map(|made| self.word((count - made).min(32))).collect())
    }

    /// `bound` is not zero. Each try succeeds at least half the time.
    pub fn below(&mut self, bound: u64) -> u64 {
        let bits = u64::from(bound.max(1).ilog2()) + 1;
        loop {
            let low = u64::from(self.word(bits.min(32)));
            let number = if bits > 32 { u64::from(self.word(bits - 32)) << 32 | low } else { low };
            if number < bound.max(1) {
                return number;
            }
        }
    }
}
