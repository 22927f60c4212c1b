//! Finds the credentials of an endpoint, and removes them from text that is saved or printed.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::percent_decode_str;
use regex_automata::meta::Regex;
use ureq::http::Uri;

use crate::wire::parse_response;

/// A key of up to this length is a local server's placeholder, such as `x` or `none`. It is not
/// redacted, because it also occurs in ordinary words.
const MAX_PLACEHOLDER_KEY_LENGTH: usize = 5;
/// A path segment or query value of at least this length may be a key, whatever its name.
const MIN_UNNAMED_KEY_LENGTH: usize = 16;
/// Substrings of the names of query parameters that contain a credential.
const CREDENTIAL_NAMES: [&str; 8] =
    ["auth", "code", "credential", "key", "pass", "secret", "sig", "token"];
/// The fields of a delta that a model writes in sequence, so a key may continue in the next one.
const TEXT_FIELDS: [&str; 5] = ["reasoning_content", "reasoning", "content", "text", "refusal"];

/// Matches a JSON field with a string or integer value. Unlike a parser, it also finds the fields of
/// a malformed or truncated event.
static FIELD_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u:"(\w+)"\s*:\s*)(?:"((?:[^"\\\r\n]|\\.)*)|([0-9]+))"#)
        .expect("the pattern is valid")
});

/// The API key, and the credentials in the URL.
pub struct Secrets {
    /// Matches any secret, plain or escaped. `None` if there is no secret.
    pattern: Option<Regex>,
}

impl Secrets {
    /// Collects `api_key` and the credentials in `url`, where `model` is not one. Returns `None` if
    /// they exceed the size limit of the regex engine.
    pub(super) fn new(api_key: Option<&str>, url: &Uri, model: &str) -> Option<Self> {
        let mut secrets = extract_url_secrets(url);
        secrets.retain(|secret| secret != model);
        secrets.extend(api_key.map(str::to_owned));
        secrets.retain(|secret| secret.len() > MAX_PLACEHOLDER_KEY_LENGTH);
        if secrets.is_empty() {
            return Some(Self { pattern: None });
        }
        // The first alternative wins, and one secret may be a prefix of another.
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        let alternatives: Vec<String> = secrets
            .iter()
            .map(|secret| secret.chars().map(build_character_pattern).collect())
            .collect();
        Some(Self { pattern: Some(Regex::new(&alternatives.join("|")).ok()?) })
    }

    /// Replaces each secret in `text` with `[key]`.
    pub fn redact_text(&self, text: &str) -> String {
        let mut redacted = String::with_capacity(text.len());
        let mut offset = 0;
        for secret in self.pattern.iter().flat_map(|pattern| pattern.find_iter(text)) {
            redacted.extend([&text[offset..secret.start()], "[key]"]);
            offset = secret.end();
        }
        redacted + &text[offset..]
    }

    /// Whether concatenating the deltas in the response `body` yields a secret.
    pub(super) fn has_split_secret(&self, body: &str) -> bool {
        let Some(pattern) = &self.pattern else { return false };
        let choices = parse_response(body).into_iter().flat_map(|response| response.choices);
        let answers = choices.map(|choice| choice.get_raw_text());
        answers.chain(concatenate_fields(body)).any(|text| pattern.is_match(&text))
    }
}

/// Returns the parts of `url` that may be credentials, both verbatim and percent-decoded.
fn extract_url_secrets(url: &Uri) -> Vec<String> {
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut parts: Vec<_> =
        url.path().split('/').filter(|segment| segment.len() >= MIN_UNNAMED_KEY_LENGTH).collect();
    for parameter in url.query().unwrap_or_default().split('&') {
        let (name, value) = parameter.split_once('=').unwrap_or(("", parameter));
        parts.extend(is_secret_parameter(name, value).then_some(value));
    }
    let mut secrets = Vec::new();
    if let Some((user_info, _)) = url.authority().and_then(|text| text.as_str().rsplit_once('@')) {
        let (user, password) = user_info.split_once(':').unwrap_or((user_info, ""));
        // Some services take the key as the user name, with an empty or a placeholder password.
        let is_user_secret =
            password.len() <= MAX_PLACEHOLDER_KEY_LENGTH || user.len() >= MIN_UNNAMED_KEY_LENGTH;
        parts.extend(is_user_secret.then_some(user).into_iter().chain([password]));
        // The `Authorization: Basic` header contains both.
        let credentials = format!("{user}:{password}");
        secrets.extend(
            [decode(&credentials), credentials]
                .map(|credentials| BASE64_STANDARD_NO_PAD.encode(credentials)),
        );
    }
    secrets.extend(parts.into_iter().flat_map(|part| [part.to_owned(), decode(part)]));
    secrets
}

/// Whether a query parameter may be a credential. An API version or an ordinary word is not
/// redacted, because a reply may contain it.
fn is_secret_parameter(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_word =
        value.len() < MIN_UNNAMED_KEY_LENGTH && value.bytes().all(|byte| byte.is_ascii_lowercase());
    CREDENTIAL_NAMES.iter().any(|credential_name| name.contains(credential_name))
        || !(is_word || name.contains("version"))
}

/// Returns a pattern for `character` in plain, JSON, percent and HTML encoding. JSON within a JSON
/// string has more than one backslash, and a decoded query has a space for `+`.
fn build_character_pattern(character: char) -> String {
    let code = u32::from(character);
    let other_forms = match character {
        '+' => r"|\x20",
        '&' => "|&amp;",
        _ => "",
    };
    let backslashes = if character.is_ascii_punctuation() { r"\\{0,7}" } else { "" };
    let escapes = format!(r"\\{{1,4}}u{code:04x}|%(?:25)?{code:02x}|&#x{code:x};|&#{code};");
    format!(r"(?:{backslashes}\x{{{code:x}}}|(?i-u:{escapes}){other_forms})")
}

/// A sequence of fragments that a reader of a response may concatenate.
#[derive(PartialEq, Eq, Hash)]
enum FragmentGroup<'a> {
    /// The values of one field.
    Field { name: &'a str },
    /// The values of one field in one of several interleaved choices or tool calls.
    IndexedField { name: &'a str, index: &'a str },
    /// The values of all of [`TEXT_FIELDS`].
    Text,
    /// The data of SSE events, which need not be JSON.
    EventData,
}

/// Returns the concatenated fragments of each [`FragmentGroup`] in `body`, still JSON-escaped.
fn concatenate_fields(body: &str) -> impl Iterator<Item = String> {
    let mut texts = HashMap::<_, String>::new();
    let mut append_fragment = |group, text| texts.entry(group).or_default().push_str(text);
    let mut index = "";
    for captures in FIELD_PATTERN.captures_iter(body) {
        match [1, 2, 3].map(|group| captures.get_group(group).map(|span| &body[span])) {
            [Some("index"), _, Some(number)] => index = number,
            [Some(name), Some(text), _] => {
                append_fragment(FragmentGroup::Field { name }, text);
                append_fragment(FragmentGroup::IndexedField { name, index }, text);
                if TEXT_FIELDS.contains(&name) {
                    append_fragment(FragmentGroup::Text, text);
                }
            }
            _ => {}
        }
    }
    for data in body.split(['\r', '\n']).filter_map(|line| line.strip_prefix("data:")) {
        append_fragment(FragmentGroup::EventData, data.trim());
    }
    texts.into_values()
}
