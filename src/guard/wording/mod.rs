//! Classifies a user's message as a request for a quote. [`IntentClassifier`] and [`QuoteIntent`]
//! are the whole interface.
//!
//! A message passes through these modules in order:
//!
//! 1. `normalization` folds case, spelling and punctuation.
//! 2. `vocabulary` splits the text into words with the lists of `wording.json`, and `typo` matches
//!    misspelled ones.
//! 3. `noun_phrase`, `word_sense` and `request_scope` simplify the words, which then become tokens,
//!    each a `WordCategory`.
//! 4. `reply_reference` finds the noun phrases that refer to the assistant's latest reply.
//! 5. `attachment` decides whether such a phrase is the object of an action.
//! 6. `request_candidate` decides whether that action is requested, using the checks of
//!    `request_context`. `repeat_request` does the same for an action without an object.

mod attachment;
mod classifier;
mod clause;
mod normalization;
mod noun_phrase;
mod repeat_request;
mod reply_reference;
mod request_candidate;
mod request_context;
mod request_scope;
mod typo;
mod vocabulary;
mod word;
mod word_sense;

pub use classifier::{IntentClassifier, QuoteIntent};
