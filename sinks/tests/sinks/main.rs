//! The built-in sinks, on real folders and real servers on loopback.

#![cfg(all(test, unix))]

mod addresses;
mod file_labels;
mod files;
mod folder;
