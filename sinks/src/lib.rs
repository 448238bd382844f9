//! Carries out the calls that the gate permits.
