//! Gives instructions the forms that the dispatch loop runs fastest.

use crate::bytecode::{Code, Op, Src};
use crate::ops::{BinaryOp, CompareOp};
use crate::value::Value;

/// The instructions of `code`, one for one, with small constants moved inside them.
pub fn tuned(code: &Code) -> Vec<Op> {
    code.ops.iter().map(|op| with_constant_inside(*op, code).unwrap_or(*op)).collect()
}

fn with_constant_inside(op: Op, code: &Code) -> Option<Op> {
    let pair = |variable: Src, constant: Src| match (variable.as_register()?, constant.as_register()) {
        (register, None) if let Value::Int(_, number) = constant.read_in(&[], code) => {
            Some((register, i32::try_from(*number).ok()?))
        }
        _ => None,
    };
    let either_way = |left, right| pair(left, right).or_else(|| pair(right, left));
    match op {
        Op::Add { dst, left, right, .. } => {
            either_way(left, right).map(|(left, right)| Op::AddInt { dst, left, right })
        }
        Op::Subtract { dst, left, right, .. } => {
            pair(left, right).map(|(left, right)| Op::SubtractInt { dst, left, right })
        }
        Op::Multiply { dst, left, right, .. } => {
            either_way(left, right).map(|(left, right)| Op::MultiplyInt { dst, left, right })
        }
        Op::Binary { op: BinaryOp::Modulo, dst, left, right, .. } => {
            pair(left, right).map(|(left, right)| Op::ModuloInt { dst, left, right })
        }
        Op::Binary { op: BinaryOp::FloorDivide, dst, left, right, .. } => {
            pair(left, right).map(|(left, right)| Op::FloorDivideInt { dst, left, right })
        }
        Op::BranchCompare { op, when, left, right, target } => {
            let (left, right) = pair(left, right)?;
            let less = |when, right| Op::BranchLess { when, left, right, target };
            Some(match op {
                CompareOp::Equal => Op::BranchEqual { when, left, right, target },
                CompareOp::NotEqual => Op::BranchEqual { when: !when, left, right, target },
                CompareOp::Less => less(when, right),
                CompareOp::LessOrEqual => less(when, right.checked_add(1)?),
                CompareOp::Greater => less(!when, right.checked_add(1)?),
                CompareOp::GreaterOrEqual => less(!when, right),
                _ => return None,
            })
        }
        _ => None,
    }
}
