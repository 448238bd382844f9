//! Carries out the calls that the gate permits.

pub mod scripted;
