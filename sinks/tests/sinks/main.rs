//! The built-in sinks, on real folders and real servers on loopback.

#![cfg(test)]
#![cfg(unix)]

mod addresses;
mod file_labels;
mod file_plans;
mod files;
mod folder;
mod manual;
mod requests;
mod server;
mod session;
