//! The `dyepack` command, run as a process.
#![cfg(test)]

mod bombs;
mod manual;
mod support;
mod usage;
