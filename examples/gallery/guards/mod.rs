//! Faulty guards, each a thin wrapper around the reference guard. The spec must detect every one.

mod context;
mod faulty_guard;
mod patterns;
pub mod ports;
mod quote;
mod reference;
mod repetition;
mod turn;
mod view;

pub use faulty_guard::FaultyGuard;

pub fn iter_guards() -> impl Iterator<Item = FaultyGuard> {
    [
        turn::GUARDS,
        view::GUARDS,
        quote::GUARDS,
        context::GUARDS,
        ports::GUARDS,
        patterns::GUARDS,
        repetition::GUARDS,
    ]
    .into_iter()
    .flatten()
    .copied()
}
