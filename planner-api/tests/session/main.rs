//! The public crate, used as a harness would use it.
#![cfg(test)]

mod calls;
mod limits;
mod messages;
mod setup;
mod spans;
mod support;
