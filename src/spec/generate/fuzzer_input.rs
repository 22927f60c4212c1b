//! Input bytes for the generators: seeded random bytes, a fuzzer's seed files and its dictionary.

use serde_json::{Value, json};

use super::literal;
use super::random::SYNTAX_TOKENS;
use super::recipe::CaseKind;
use crate::guard::{Profile, Tag};
use crate::spec::case::{Case, Input, serialize_case_file};

const SEEDED_BYTE_COUNT: usize = 256;

/// Returns the pseudorandom generator input at `index` in the sequence that `seed` determines.
pub fn generate_seeded_bytes(seed: u64, index: usize) -> Vec<u8> {
    let mixed_seed = fastrand::Rng::with_seed(seed).u64(..);
    let mut rng = fastrand::Rng::with_seed(mixed_seed ^ index as u64);
    std::iter::repeat_with(|| rng.u8(..)).take(SEEDED_BYTE_COUNT).collect()
}

/// Builds a libFuzzer dictionary of the names, description prefixes and tags of `profile`, and of
/// the punctuation that can surround them.
pub fn build_fuzzer_dictionary(profile: &Profile) -> String {
    let prefixes = profile.get_description_prefixes().iter().map(String::as_str);
    let tags = profile.get_tags().iter().map(Tag::get_literal_prefix);
    let tokens = profile.iter_names().chain(prefixes).chain(tags).chain(SYNTAX_TOKENS);
    tokens.map(format_dictionary_entry).collect()
}

fn format_dictionary_entry(token: &str) -> String {
    let escaped: String = token.bytes().map(|byte| format!("\\x{byte:02x}")).collect();
    format!("\"{escaped}\"\n")
}

impl CaseKind {
    /// Encodes the input of `case` as a seed file for this recipe's fuzz target. Returns `None` if
    /// the target does not take that kind of input.
    pub fn encode_seed(self, case: &Case) -> Option<Vec<u8>> {
        let text = match (self, case.to_input()) {
            (Self::Bytes, _) => return serialize_input(case),
            (Self::Turn, Input::Turn(request)) => literal::encode_turn(&request),
            (Self::View, Input::View(request)) => literal::encode_history(&request.messages),
            (Self::Chat, Input::Pair(pair)) => {
                literal::encode_history(&[pair.history, pair.granted.messages].concat())
            }
            _ => return None,
        };
        Some(literal::add_prefix(&text))
    }
}

/// Serializes the input of `case` in a format that the protocol or a file reader accepts.
fn serialize_input(case: &Case) -> Option<Vec<u8>> {
    match case.to_input() {
        Input::Turn(request) => Some(serialize_request("turn", json!(request))),
        Input::View(request) => Some(serialize_request("view", json!(request))),
        Input::Audit(audit) => Some(audit.requests.last()?.to_string().into_bytes()),
        Input::Chat(_) => Some(serialize_case_file(case).into_bytes()),
        Input::Bytes(bytes) => Some(bytes),
        Input::Pair(_) => None,
    }
}

fn serialize_request(operation: &str, mut request: Value) -> Vec<u8> {
    request["id"] = json!(1);
    request["op"] = json!(operation);
    request.to_string().into_bytes()
}
