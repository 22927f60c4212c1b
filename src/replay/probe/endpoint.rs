//! Calls an OpenAI-compatible endpoint.

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use serde_json::Value;
use ureq::http::Uri;
use ureq::tls::TlsConfig;
use ureq::{Agent, Proxy, ProxyProtocol};

use super::certificates::load_root_certificates;
use super::error::CallError;
use super::recording::RawResponse;
use super::secrets::Secrets;
use super::stream::read_until_done;
use crate::files::{FileError, numbers};

/// An invalid endpoint configuration. The URL and the key are omitted, because they may be secret.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum EndpointError {
    /// The URL is malformed or has an unsupported scheme.
    #[error("--url must be an http:// or https:// URL")]
    InvalidUrl,
    /// The API key cannot be sent in an HTTP header.
    #[error("the API key contains whitespace or a character that is not printable ASCII")]
    InvalidApiKey,
    /// The redaction pattern exceeds the size limit of the regex engine.
    #[error("the API key or --url is too long to be redacted")]
    SecretTooLong,
    /// The file that `SSL_CERT_FILE` names is unreadable or invalid.
    #[error("SSL_CERT_FILE: {0}")]
    InvalidCertificateFile(#[from] FileError),
}

/// An HTTP client for one chat completions URL.
pub struct Endpoint {
    agent: Agent,
    url: Uri,
    api_key: Option<String>,
    secrets: Secrets,
}

impl Endpoint {
    /// Creates a client. `url` is the API's base URL or its full chat completions URL, and
    /// `timeout` limits the total duration of each call. `model` is not redacted if `url` has it.
    pub fn new(
        url: &str,
        model: &str,
        api_key: Option<String>,
        timeout: Duration,
    ) -> Result<Self, EndpointError> {
        let url = build_completions_url(url).ok_or(EndpointError::InvalidUrl)?;
        let api_key = api_key.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        if api_key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(EndpointError::InvalidApiKey);
        }
        let secrets =
            Secrets::new(api_key.as_deref(), &url, model).ok_or(EndpointError::SecretTooLong)?;
        Ok(Self { agent: build_agent(&url, timeout)?, url, api_key, secrets })
    }

    /// Returns the credentials that must not be saved or printed.
    pub fn get_secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Posts `body`, and returns everything that arrived before the call ended or failed.
    pub(super) fn post_request(&self, body: &Value) -> RawResponse {
        let mut request = self.agent.post(&self.url).content_type("application/json");
        if let Some(key) = &self.api_key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut raw_response = RawResponse::default();
        raw_response.error = match request.send(numbers::restore_numbers(body.to_string())) {
            Ok(response) => {
                raw_response.error_status =
                    Some(response.status()).filter(|status| !status.is_success());
                read_until_done(response.into_body().into_reader(), &mut raw_response.body).err()
            }
            Err(error) => Some(CallError::from(error)),
        };
        raw_response
    }
}

fn build_agent(url: &Uri, timeout: Duration) -> Result<Agent, FileError> {
    // This fails only if a crypto provider is already installed, which is then used instead.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds fast")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let proxy = Proxy::try_from_env().filter(|_| !is_loopback(url));
    let uses_tls = url.scheme_str() == Some("https")
        || proxy.as_ref().is_some_and(|proxy| proxy.protocol() == ProxyProtocol::Https);
    let root_certificates = if uses_tls { load_root_certificates()? } else { Vec::new() };
    let config = Agent::config_builder()
        .proxy(proxy)
        .tls_config(TlsConfig::builder().root_certs(root_certificates.into()).build())
        .timeout_global(Some(timeout))
        .http_status_as_error(false)
        // A redirect would be a second call, to a URL that the user did not specify.
        .max_redirects(0)
        // Reusing a connection that the server has closed would count as a failed call.
        .max_idle_connections(0);
    Ok(config.build().into())
}

/// Formats the URL without its user name, password and query, which may be secret.
impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = self.url.scheme_str().unwrap_or_default();
        let authority = self.url.authority().map_or("", |authority| authority.as_str());
        let host_and_port = authority.rsplit('@').next().unwrap_or_default();
        let url = format!("{scheme}://{host_and_port}{}", self.url.path());
        formatter.write_str(&self.secrets.redact_text(&url))
    }
}

/// Appends the missing part of `/v1/chat/completions` to `url`. Returns `None` unless `url` is a
/// valid HTTP or HTTPS URL.
fn build_completions_url(url: &str) -> Option<Uri> {
    let url: Uri = url.parse().ok()?;
    let scheme = url.scheme_str().filter(|scheme| ["http", "https"].contains(scheme))?;
    let path = url.path().trim_end_matches('/');
    let suffix = match path {
        "" => "/v1/chat/completions",
        _ if path.ends_with("/chat/completions") => "",
        _ => "/chat/completions",
    };
    let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
    format!("{scheme}://{}{path}{suffix}{query}", url.authority()?).parse().ok()
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
