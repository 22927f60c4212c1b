//! Classifies providers' errors. The error message is never copied, since it may quote an API key.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::json::has_value;

/// The fields of an error object that may contain a type name or an HTTP status.
const ERROR_CODE_KEYS: [&str; 4] = ["type", "code", "status", "status_code"];
const MAX_TYPE_NAME_BYTES: usize = 64;

/// The category of a provider's error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::IntoStaticStr)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "kebab-case")]
pub enum FailureClass {
    /// The API key is missing or invalid, or lacks a permission.
    Authentication,
    /// A rate limit or a quota was exceeded.
    RateLimit,
    /// The request is invalid.
    Request,
    /// The request timed out.
    Timeout,
    /// The provider had an internal error.
    Server,
    /// The connection could not be established, or was interrupted.
    Connection,
    /// A content filter blocked the prompt or the reply.
    Filter,
    /// Neither the HTTP status nor the error type identifies a class.
    Other,
}

/// Substrings of error types and codes. The first match wins, so specific classes come first:
/// OpenAI reports an invalid key with the type `invalid_request_error`. Error messages are not
/// searched, because their wording is ambiguous.
const KEYWORDS_BY_CLASS: [(FailureClass, &[&str]); 7] = [
    (
        FailureClass::Authentication,
        &["authenticat", "unauthori", "apikey", "permission", "accessdenied"],
    ),
    (FailureClass::RateLimit, &["ratelimit", "quota", "resourceexhausted", "throttl", "billing"]),
    (
        FailureClass::Filter,
        &[
            "filter",
            "safety",
            "policy",
            "inspection",
            "prohibited",
            "blocklist",
            "recitation",
            "refusal",
            "sensitive",
            "spii",
            "armor",
            "guardrail",
            "toxic",
            "jailbreak",
        ],
    ),
    (FailureClass::Timeout, &["timeout", "deadline"]),
    (FailureClass::Connection, &["connection", "network"]),
    (
        FailureClass::Server,
        &["server", "overloaded", "unavailable", "internal", "apierror", "systemresource"],
    ),
    (
        FailureClass::Request,
        &[
            "invalid",
            "validation",
            "badrequest",
            "notfound",
            "toolarge",
            "contextlength",
            "precondition",
        ],
    ),
];

impl FailureClass {
    fn from_status(status: u16) -> Option<Self> {
        match status {
            401 | 403 | 407 => Some(Self::Authentication),
            402 | 429 => Some(Self::RateLimit),
            408 | 504 => Some(Self::Timeout),
            300..500 => Some(Self::Request),
            500..600 => Some(Self::Server),
            _ => None,
        }
    }

    fn from_type_names(type_names: &[&str]) -> Self {
        let normalized = type_names.join(" ").replace(['_', '-', '.'], "").to_ascii_lowercase();
        KEYWORDS_BY_CLASS
            .iter()
            .find(|(_, keywords)| keywords.iter().any(|keyword| normalized.contains(keyword)))
            .map_or(Self::Other, |(class, _)| *class)
    }
}

/// An error that a provider reported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Failure {
    /// The category, derived from `status` if present and otherwise from the error's type names.
    pub class: FailureClass,
    /// The HTTP status of the response, or else the one in the error object.
    pub status: Option<u16>,
    /// The provider's error type, error code or finish reason.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
}

impl Failure {
    /// Classifies an error by its HTTP `status`, or by its `type_names` if it has no error status.
    pub(super) fn new(status: Option<u16>, type_names: &[&str]) -> Self {
        let status_class = status.and_then(FailureClass::from_status);
        Self {
            class: status_class.unwrap_or_else(|| FailureClass::from_type_names(type_names)),
            status: status.filter(|_| status_class.is_some()),
            type_name: type_names.first().map(|&name| name.to_owned()),
        }
    }

    /// Extracts the error from `event`, if it has one. `http_status` takes precedence over a
    /// status in the event.
    pub(super) fn from_event(event: &Value, http_status: Option<u16>) -> Option<Self> {
        let error = find_error_object(event)?;
        let codes = ERROR_CODE_KEYS.map(|key| &error[key]);
        let status = http_status
            .or_else(|| codes.into_iter().chain([&event["status"]]).find_map(parse_error_status));
        let type_names: Vec<_> =
            codes.into_iter().filter_map(Value::as_str).filter(|code| is_type_name(code)).collect();
        Some(Self::new(status, &type_names))
    }

    /// Whether neither a status nor a type identifies this error.
    #[cfg(feature = "cli")]
    pub(crate) fn is_unidentified(&self) -> bool {
        self.status.is_none() && self.type_name.is_none()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} error", self.class)?;
        if let Some(status) = self.status {
            write!(formatter, ", HTTP {status}")?;
        }
        if let Some(type_name) = &self.type_name {
            write!(formatter, ", {type_name}")?;
        }
        Ok(())
    }
}

/// Returns the `error` field of `event`, or `event` itself if it is an error object.
fn find_error_object(event: &Value) -> Option<&Value> {
    // Anthropic's batch results nest a complete error response.
    if event["error"]["error"].is_object() {
        return Some(&event["error"]["error"]);
    }
    if has_value(&event["error"]) {
        return Some(&event["error"]);
    }
    let has_error_code = has_value(&event["code"]) && event["code"] != 200;
    let is_error = event["type"] == "error"
        || event["object"] == "error"
        || (event["message"].is_string() && has_error_code);
    is_error.then_some(event)
}

/// Whether `code` is an informative identifier, as opposed to a number, a message or a key.
fn is_type_name(code: &str) -> bool {
    code.len() <= MAX_TYPE_NAME_BYTES
        && !["", "error"].contains(&code)
        && code.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte))
}

/// Parses `value`, a number or a numeric string, as an HTTP status from 400 to 599.
pub(super) fn parse_error_status(value: &Value) -> Option<u16> {
    let status = value.as_u64().or_else(|| value.as_str()?.parse().ok())?;
    u16::try_from(status).ok().filter(|status| (400..600).contains(status))
}
