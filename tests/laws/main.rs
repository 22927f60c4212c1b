//! Property tests: the laws of the spec, and the guarantees that only this library makes.
//! `ECHOGUARD_CASES` sets the number of inputs for each property, and `ECHOGUARD_SEED` the seed.
#![cfg(feature = "spec")]

mod adaptation;
mod cost;
mod generated;
mod harness;
mod library;
mod profiles;
mod shapes;
mod validity;
