//! `echoguard probe`, against a mock server on the loopback interface.
#![cfg(feature = "cli")]

#[path = "common/cli.rs"]
mod cli;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use cli::{
    CHAIN, COPY_PROFILE, CommandOutput, NUMBERS, TestDirectory, build_history, build_sse_stream,
};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rstest::rstest;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

const API_KEY: &str = "sk-test/0123456789";
const HTTP_OK_HEAD: &str = "HTTP/1.1 200 OK\r\n\r\n";

struct MockServer {
    port: u16,
    requests: Receiver<ReceivedRequest>,
}

struct ReceivedRequest {
    /// The request line and the headers, in lowercase.
    head: String,
    body: Value,
    body_text: String,
}

trait Connection: Read + Write {}
impl<T: Read + Write> Connection for T {}

/// Starts a server that sends `build_response(call_index, request_body)` for each request. If the
/// response ends with `…`, the connection stays open.
fn start_server(build_response: impl Fn(usize, &Value) -> String + Send + 'static) -> MockServer {
    start_server_with_tls(None, build_response)
}

fn start_server_with_tls(
    tls_config: Option<Arc<ServerConfig>>,
    build_response: impl Fn(usize, &Value) -> String + Send + 'static,
) -> MockServer {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, (sender, requests)) = (listener.local_addr().unwrap().port(), mpsc::channel());
    std::thread::spawn(move || {
        let mut open_connections = Vec::new();
        for (call_index, socket) in listener.incoming().map(Result::unwrap).enumerate() {
            let connection: Box<dyn Connection> = match tls_config.clone() {
                Some(config) => {
                    Box::new(StreamOwned::new(ServerConnection::new(config).unwrap(), socket))
                }
                None => Box::new(socket),
            };
            let mut reader = BufReader::new(connection);
            // A client that rejects the certificate sends no request.
            let Some(request) = read_request(&mut reader) else { continue };
            let response = build_response(call_index, &request.body);
            sender.send(request).unwrap();
            reader.get_mut().write_all(response.trim_end_matches('…').as_bytes()).unwrap();
            open_connections.extend(response.ends_with('…').then_some(reader));
        }
    });
    MockServer { port, requests }
}

fn read_request(reader: &mut impl BufRead) -> Option<ReceivedRequest> {
    let lines = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
    let content_length = head.lines().find_map(|line| line.strip_prefix("content-length: "))?;
    let body_text = std::io::read_to_string(reader.take(content_length.parse().unwrap())).unwrap();
    // A `Value` cannot represent 1e999.
    let body = serde_json::from_str(&body_text.replace("1e999", "null")).unwrap();
    Some(ReceivedRequest { head, body, body_text })
}

/// Starts a server that answers every request with status 200 and `body`.
fn start_server_with_body(body: String) -> MockServer {
    start_server(move |_, _| format!("{HTTP_OK_HEAD}{body}"))
}

/// Starts an HTTPS server with a certificate for `host`. Returns it with the PEM of its new CA.
fn start_https_server(host: &str) -> (MockServer, String) {
    let mut ca_params = CertificateParams::default();
    ca_params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    ca_params.distinguished_name.push(DnType::CommonName, "Test CA");
    let ca = CertifiedIssuer::self_signed(ca_params, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new([host.into()]).unwrap().signed_by(&key, &ca).unwrap();
    #[allow(deprecated, reason = "the crate is built with ring")]
    let provider = rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.into()], key.serialize_der().try_into().unwrap());
    let server = start_server_with_tls(Some(config.unwrap().into()), |_, _| {
        format!("{HTTP_OK_HEAD}{}data: [DONE]\n\n…", build_sse_stream(&["Hi."], Some("stop")))
    });
    (server, ca.pem())
}

fn build_probe_command(server: &MockServer, options: &str) -> (TestDirectory, Command) {
    build_command_for_url(&format!("http://127.0.0.1:{}/v1", server.port), options)
}

fn build_command_for_url(url: &str, options: &str) -> (TestDirectory, Command) {
    let directory = TestDirectory::new();
    let request =
        json!({"model": "old", "seed": 5, "messages": build_history(&["Hi", CHAIN, "And now?"])});
    directory.write_file("request.json", request.to_string());
    let arguments = format!("probe --url {url} --model m request.json {options}");
    let mut command = directory.build_command(arguments.trim_end());
    command
        .env("ECHOGUARD_API_KEY", API_KEY)
        .env_remove("SSL_CERT_FILE")
        .env_remove("SSL_CERT_DIR");
    (directory, command)
}

fn read_saved_text(directory: &TestDirectory) -> String {
    let entries = std::fs::read_dir(directory.get_path("probe-1")).unwrap();
    entries.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect()
}

/// Builds an SSE stream with one event for each of `deltas`, and a final event.
fn build_delta_stream(deltas: &[Value]) -> String {
    let events = deltas.iter().map(|delta| json!({"choices": [{"index": 0, "delta": delta}]}));
    let events: String = events.map(|event| format!("data: {event}\n\n")).collect();
    events + &build_sse_stream(&["Hi."], Some("stop"))
}

/// Probes with the file content `request`, and returns the body of the `raw` `user` call.
fn capture_sent_body(request: impl AsRef<[u8]>) -> Value {
    let server = start_server_with_body(build_sse_stream(&["Hi."], Some("stop")));
    let (directory, mut command) = build_probe_command(&server, "");
    directory.write_file("request.json", request);
    let output = CommandOutput::from_command(&mut command);
    assert_eq!(output.exit_code, 0, "{output:?}");
    let mut bodies: Vec<_> = server.requests.try_iter().map(|request| request.body).collect();
    for body in &bodies {
        assert!(body.as_object().unwrap().keys().eq(bodies[0].as_object().unwrap().keys()));
    }
    bodies.swap_remove(0)
}

fn parse_table_rows(output: &CommandOutput) -> Vec<String> {
    let table_lines =
        output.stdout.lines().filter(|line| line.starts_with("raw ") || line.starts_with("view "));
    table_lines.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn counts_chains_only_on_raw_history_if_model_echoes_it() {
    let server = start_server(|_, body| {
        HTTP_OK_HEAD.to_owned()
            + &build_sse_stream(&[body["messages"][1]["content"].as_str().unwrap()], Some("stop"))
    });
    let (directory, mut command) = build_probe_command(&server, "--runs 2 --parallel 3");
    let output = CommandOutput::from_command(&mut command);
    assert!(output.exit_code == 0 && output.stderr.contains("8 calls"), "{output:?}");
    let expected = [
        "raw user 2 2 0 0 0",
        "raw callback 2 2 0 0 0",
        "view user 2 0 0 0 0",
        "view callback 2 0 0 0 0",
    ];
    assert_eq!(parse_table_rows(&output), expected);
    let requests: Vec<_> = server.requests.try_iter().collect();
    for ReceivedRequest { head, body, .. } in &requests {
        assert!(head.starts_with("post /v1/chat/completions ") && head.contains(API_KEY));
        assert!(body["model"] == "m" && !body.to_string().contains("dialog_source"));
    }
    let count_requests = |pointer, value: Value| {
        requests.iter().filter(|request| request.body.pointer(pointer) == Some(&value)).count()
    };
    assert_eq!(
        (
            requests.len(),
            count_requests("/seed", json!(6)),
            count_requests("/messages/2/content", json!("And now?"))
        ),
        (8, 4, 4)
    );
    assert!(directory.run_command("replay probe-1").stdout.contains("4 clean, 4 cut"));
}

#[test]
fn saves_failures_without_retry_and_redacts_api_key() {
    let server = start_server(|call_index, _| match call_index {
        0 => format!(
            "HTTP/1.1 401 No\r\n\r\n{{\"error\":\"bad {API_KEY} {}\"}}",
            API_KEY.replace('/', "\\/")
        ),
        1 => "HTTP/1.1 307 Moved\r\nlocation: /again\r\n\r\n".into(),
        2 => HTTP_OK_HEAD.to_owned() + &build_sse_stream(&["Half"], None) + "data: {…",
        _ => {
            HTTP_OK_HEAD.to_owned()
                + &build_sse_stream(&[&API_KEY[..9], &API_KEY[9..]], Some("stop"))
        }
    });
    let (directory, mut command) = build_probe_command(&server, "--timeout 2");
    let output = CommandOutput::from_command(&mut command);
    assert!(
        output.exit_code == 1
            && parse_table_rows(&output).iter().all(|row| row.ends_with(" 1 0 0 0 1")),
        "{output:?}"
    );
    assert_eq!(server.requests.try_iter().count(), 4);
    let replay_output = directory.run_command("replay probe-1 --json");
    let fields = replay_output.get_json_fields(&["raw", "error"]);
    let actual: Vec<_> = (0..4)
        .map(|call_index| [&fields[call_index][0], &fields[call_index][1]["class"]])
        .collect();
    assert_eq!(
        json!(actual),
        json!([["", "request"], ["", "authentication"], ["", "other"], ["Half", "timeout"]])
    );
    let saved_text = read_saved_text(&directory);
    assert!(!format!("{saved_text}{output:?}{replay_output:?}").contains("23456789"));
}

#[test]
fn keeps_recordings_after_interrupt_and_refuses_to_overwrite_them() {
    let server = start_server(|call_index, _| {
        HTTP_OK_HEAD.to_owned()
            + &if call_index < 2 { build_sse_stream(&["Hi"], Some("stop")) } else { "…".into() }
    });
    let (directory, mut command) = build_probe_command(&server, "--out kept");
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    for _ in 0..3 {
        server.requests.recv_timeout(Duration::from_secs(30)).unwrap();
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(directory.run_command("replay kept").stdout.contains("2 checked: 2 clean"));
    assert_eq!(
        (CommandOutput::from_command(&mut command).exit_code, server.requests.try_iter().count()),
        (2, 0)
    );
}

#[test]
fn requires_url_option() {
    let output =
        TestDirectory::new().write_file("a.json", "[]").run_command("probe --model m a.json");
    assert!(output.exit_code == 2 && output.stderr.contains("--url"), "{output:?}");
}

#[test]
fn runs_as_many_concurrent_calls_as_requested() {
    let server = start_server(|_, _| HTTP_OK_HEAD.to_owned() + "…");
    let (_directory, mut command) = build_probe_command(&server, "--runs 2 --parallel 5");
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let timeout = Duration::from_secs(30);
    let request_count = (0..5).map_while(|_| server.requests.recv_timeout(timeout).ok()).count();
    let has_extra_request = server.requests.recv_timeout(Duration::from_millis(200)).is_ok();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!((request_count, has_extra_request), (5, false));
}

#[test]
fn stops_before_any_call_if_output_directory_is_unwritable() {
    let server = start_server(|_, _| HTTP_OK_HEAD.to_owned());
    let (_directory, mut command) =
        build_probe_command(&server, "--parallel 2 --out request.json/out");
    let output = CommandOutput::from_command(&mut command);
    assert_eq!((output.exit_code, server.requests.try_iter().count()), (2, 0), "{output:?}");
}

#[test]
fn rejects_invalid_audit_section_with_file_and_line() {
    let server = start_server(|_, _| HTTP_OK_HEAD.to_owned());
    let (directory, mut command) = build_probe_command(&server, "--profile p.json");
    directory.write_file("p.json", r#"{"format": 1, "name": "mine", "audit": {"chat_tool": []}}"#);
    let output = CommandOutput::from_command(&mut command);
    assert_eq!(output.exit_code, 2);
    assert!(output.stderr.contains("p.json: line 1: unknown field `chat_tool`"), "{output:?}");
}

#[test]
fn sends_and_saves_numbers_unchanged() {
    let server =
        start_server(|_, _| format!("{HTTP_OK_HEAD}{}", build_sse_stream(&["Hi."], Some("stop"))));
    let (directory, mut command) = build_probe_command(&server, "--out saved");
    let reply = format!(r#"{{"role":"assistant","content":"{CHAIN}","y":{NUMBERS}}}"#);
    directory.write_file("request.json", format!(r#"{{"x":{NUMBERS},"messages":[{reply}]}}"#));
    assert_eq!(CommandOutput::from_command(&mut command).exit_code, 0);
    let counts: Vec<_> = server
        .requests
        .try_iter()
        .map(|request| request.body_text.matches(NUMBERS).count())
        .collect();
    assert_eq!(counts, [2; 4]);
    let saved_request = directory.read_file("saved/view-user-0.request.json");
    assert_eq!(saved_request.replace([' ', '\n'], "").matches(NUMBERS).count(), 2);
}

#[rstest]
#[case::no_body(String::new(), "empty_reply")]
#[case::only_done("data: [DONE]\n\n".into(), "empty_reply")]
#[case::only_comments(": ping\n\n".into(), "empty_reply")]
#[case::no_text(build_sse_stream(&[""], Some("stop")), "empty_reply")]
#[case::whitespace(build_sse_stream(&[" \n"], Some("length")), "empty_reply")]
#[case::only_reasoning(build_sse_stream(&["<think>Plan.</think>"], Some("stop")), "empty_reply")]
#[case::not_streamed(
    json!({"choices": [{"message": {"content": null}, "finish_reason": "stop"}]}).to_string(),
    "empty_reply"
)]
#[case::closed(build_sse_stream(&["Half"], None), "unfinished_reply")]
#[case::closed_within_event(build_sse_stream(&["Half"], None) + "data: {", "unfinished_reply")]
#[case::done_early(build_sse_stream(&["Half"], None) + "data: [DONE]\n\n", "unfinished_reply")]
#[case::stalled(build_sse_stream(&["Half"], None) + "…", "timeout")]
fn fails_call_with_empty_or_unfinished_reply(#[case] body: String, #[case] expected_type: &str) {
    let server = start_server_with_body(body);
    let (directory, mut command) = build_probe_command(&server, "--timeout 3 --parallel 4");
    let output = CommandOutput::from_command(&mut command);
    let rows = parse_table_rows(&output);
    assert!(
        output.exit_code == 1 && rows.iter().all(|row| row.ends_with(" 1 0 0 0 1")),
        "{output:?}"
    );
    let fields =
        directory.run_command("replay probe-1 --json").get_json_fields(&["execution", "error"]);
    for call_index in 0..4 {
        let (execution, error) = (&fields[call_index][0], &fields[call_index][1]);
        assert_eq!([execution, &error["type"]], ["failed", expected_type]);
    }
}

#[test]
fn counts_reply_at_token_limit_as_truncated() {
    let server = start_server_with_body(build_sse_stream(&["Half"], Some("length")));
    let (_directory, mut command) = build_probe_command(&server, "");
    let output = CommandOutput::from_command(&mut command);
    assert_eq!((output.exit_code, &*parse_table_rows(&output)[2]), (0, "view user 1 0 0 1 0"));
}

#[rstest]
fn ends_call_at_done_while_connection_stays_open(
    #[values("data: [DONE]\n\n", "data:[DONE]\r\n\r\n", "data: [DONE]")] done_event: &str,
    #[values(false, true)] is_chunked: bool,
) {
    let body = build_sse_stream(&["Send\ndata: [DONE]\n", "last."], Some("stop")) + done_event;
    let response = if is_chunked {
        let head = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n";
        format!("{head}{:x}\r\n{body}\r\n…", body.len())
    } else {
        format!("{HTTP_OK_HEAD}{body}…")
    };
    let server = start_server(move |_, _| response.clone());
    let (directory, mut command) = build_probe_command(&server, "--timeout 10");
    let output = CommandOutput::from_command(&mut command);
    assert_eq!(output.exit_code, 0, "{output:?}");
    assert_eq!(directory.read_file("probe-1/view-user-0.sse"), body);
}

#[rstest]
#[case::file("SSL_CERT_FILE", "certificates/ca.pem")]
#[case::file_with_bom_and_crlf("SSL_CERT_FILE", "windows.pem")]
#[case::directory("SSL_CERT_DIR", "certificates")]
fn trusts_certificate_from_environment(#[case] variable: &str, #[case] path: &str) {
    let (server, ca_pem) = start_https_server("127.0.0.1");
    let (directory, mut command) =
        build_command_for_url(&format!("https://127.0.0.1:{}", server.port), "");
    std::fs::create_dir(directory.get_path("certificates")).unwrap();
    directory.write_file("certificates/ca.pem", &ca_pem);
    directory.write_file("windows.pem", format!("\u{feff}{}", ca_pem.replace('\n', "\r\n")));
    let output = CommandOutput::from_command(command.env(variable, path));
    assert_eq!((output.exit_code, server.requests.try_iter().count()), (0, 4), "{output:?}");
}

#[rstest]
#[case::unknown_issuer("127.0.0.1", "", 1, "UnknownIssuer")]
#[case::other_host("other.invalid", "ca.pem", 1, "not valid for name")]
#[case::missing_file("127.0.0.1", "missing.pem", 2, "SSL_CERT_FILE: missing.pem")]
#[case::not_pem("127.0.0.1", "request.json", 2, "contains no PEM certificate")]
fn names_cause_of_certificate_error(
    #[case] host: &str,
    #[case] certificate_file: &str,
    #[case] expected_exit_code: i32,
    #[case] expected_message: &str,
) {
    let (server, ca_pem) = start_https_server(host);
    let (directory, mut command) =
        build_command_for_url(&format!("https://127.0.0.1:{}", server.port), "");
    directory.write_file("ca.pem", ca_pem);
    let output = CommandOutput::from_command(command.env("SSL_CERT_FILE", certificate_file));
    assert_eq!((output.exit_code, server.requests.try_iter().count()), (expected_exit_code, 0));
    assert!(output.stderr.contains(expected_message), "{output:?}");
    assert!(output.stderr.contains("SSL_CERT_FILE"), "{output:?}");
}

#[test]
fn names_cause_of_refused_connection() {
    // The client's end of a connection reserves a port on which nothing listens.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let socket = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (directory, mut command) =
        build_command_for_url(&format!("http://{}", socket.local_addr().unwrap()), "");
    let output = CommandOutput::from_command(&mut command);
    assert!(output.exit_code == 1 && output.stderr.contains("refused"), "{output:?}");
    assert!(directory.read_file("probe-1/raw-user-0.sse").contains("refused"));
}

#[test]
fn names_cause_of_interrupted_connection() {
    let server = start_server(|_, _| "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n: hi\n".into());
    let (_directory, mut command) = build_probe_command(&server, "");
    let output = CommandOutput::from_command(&mut command);
    assert!(output.exit_code == 1 && output.stderr.contains("disconnected"), "{output:?}");
}

#[rstest]
#[case::query("HOST/v1?key=SECRET-1", "SECRET-1")]
#[case::unusual_parameter("HOST/v1?a=b&k=SECRET-1", "/v1/chat/completions?a=b&k=SECRET-1")]
#[case::decoded_query("HOST/v1?api-key=SECRET%2F1%2B", r"SECRET\\/1+ SECRET%2f1%2b SECRET%2F1%2B")]
#[case::unicode_escape("HOST/v1?key=SECRET-1", r"SECRET\u002D1")]
#[case::path("HOST/SECRET-0123456789/v1", "Cannot POST /SECRET-0123456789/v1")]
#[case::user_name("SECRET-1@HOST/v1", "SECRET-1")]
#[case::password("me:SECRET-1@HOST/v1", "SECRET-1 Basic bWU6U0VDUkVULTE=")]
fn redacts_key_from_url(#[case] url: &str, #[case] echoed_text: &'static str) {
    let server =
        start_server(move |_, _| format!("HTTP/1.1 401 No\r\n\r\n{{\"error\":\"{echoed_text}\"}}"));
    let url = format!("http://{}", url.replace("HOST", &format!("127.0.0.1:{}", server.port)));
    let (directory, mut command) = build_command_for_url(&url, "");
    let output = CommandOutput::from_command(command.env_remove("ECHOGUARD_API_KEY"));
    let text = format!("{output:?}{}", read_saved_text(&directory));
    assert!(text.contains("[key]") && text.contains("authentication error"), "{text}");
    assert!(!text.contains("SECRET") && !text.contains("U0VDUkVU"), "{text}");
}

#[test]
fn keeps_reply_that_contains_ordinary_query_values() {
    let body = build_sse_stream(&["A stream on 2024-10-21."], Some("stop"));
    let server = start_server_with_body(body.clone());
    let url = format!("http://127.0.0.1:{}/v1?api-version=2024-10-21&mode=stream", server.port);
    let (directory, mut command) = build_command_for_url(&url, "");
    assert_eq!(CommandOutput::from_command(&mut command).exit_code, 0);
    assert_eq!(directory.read_file("probe-1/raw-user-0.sse"), body);
}

#[rstest]
#[case::content(|text| vec![json!({"content": text})])]
#[case::reasoning(|text| vec![json!({"reasoning_content": text})])]
#[case::unknown_field(|text| vec![json!({"details": [{"type": "x", "summary": text}]})])]
#[case::interleaved_tool_calls(|text| {
    let build_delta = |index: u8, text| json!({"tool_calls": [{"index": index, "function": {"arguments": text}}]});
    vec![build_delta(0, text), build_delta(1, "other")]
})]
fn withholds_key_that_is_split_across_deltas(
    #[case] build_deltas: fn(&'static str) -> Vec<Value>,
    #[values("", "data: {malformed\n\n")] prefix: &str,
    #[values(API_KEY, "url-key-0123456789")] key: &'static str,
) {
    let deltas: Vec<_> =
        [&key[..3], &key[3..9], &key[9..]].into_iter().flat_map(build_deltas).collect();
    let server = start_server_with_body(format!("{prefix}{}", build_delta_stream(&deltas)));
    let url = format!("http://127.0.0.1:{}/v1?key=url-key-0123456789", server.port);
    let (directory, mut command) = build_command_for_url(&url, "");
    let output = CommandOutput::from_command(&mut command);
    assert!(output.exit_code == 1 && output.stderr.contains("withheld"), "{output:?}");
    assert!(!format!("{output:?}{}", read_saved_text(&directory)).contains(&key[9..]));
}

#[test]
fn redacts_key_of_several_kilobytes() {
    let key = "aB3-x.Y_".repeat(500);
    let server = start_server_with_body(build_sse_stream(&["Key: ", &key], Some("stop")));
    let (directory, mut command) = build_probe_command(&server, "");
    let output = CommandOutput::from_command(command.env("ECHOGUARD_API_KEY", key));
    assert_eq!(output.exit_code, 0, "{output:?}");
    let expected = build_sse_stream(&["Key: ", "[key]"], Some("stop"));
    assert_eq!(directory.read_file("probe-1/raw-user-0.sse"), expected);
}

#[rstest]
#[case("p01-anthropic-no-system.json", &["hi", "Hello", "More?"])]
#[case("v05-bedrock-converse.json", &["Weather?"])]
#[case("v15-ollama-images.json", &["look", "ok", "look", "ok", "and"])]
#[case("c10d-modelmessages.json", &["Weather?", "Sunny.", "Thanks"])]
#[case("c04-litellm.json", &[
    "hi",
    "Screen comment: That boss fight looks really hard today!\n\
     Screen comment: You are almost out of health potions now!\n\
     Screen comment: The map shows a secret room to the left!",
    "How are you?",
])]
fn sends_only_text_of_other_formats(#[case] file_name: &str, #[case] expected_texts: &[&str]) {
    let path = format!("{}/tests/data/formats/{file_name}", env!("CARGO_MANIFEST_DIR"));
    let expected = json!({"model": "m", "stream": true, "messages": build_history(expected_texts)});
    assert_eq!(capture_sent_body(std::fs::read(path).unwrap()), expected);
}

#[rstest]
#[case::anthropic(json!({"model": "claude-x", "top_k": 5, "metadata": {"user_id": "u"}}))]
#[case::anthropic_thinking(json!({"thinking": {"type": "enabled", "budget_tokens": 1024}}))]
#[case::ollama(json!({"options": {"num_ctx": 8}, "keep_alive": "5m"}))]
#[case::bedrock(json!({"inferenceConfig": {"maxTokens": 5}}))]
#[case::client_arguments(json!({"api_key": "other-key", "num_retries": 2, "tools": null}))]
#[case::log_record(json!({"timestamp": 1, "latency": 2}))]
fn sends_only_standard_fields_unless_request_is_chat_body(#[case] mut request: Value) {
    request["temperature"] = 0.5.into();
    request["messages"] = json!([{"role": "user", "content": "Hi", "row_id": 1}]);
    let expected = json!({"model": "m", "stream": true, "temperature": 0.5, "messages": build_history(&["Hi"])});
    assert_eq!(capture_sent_body(request.to_string()), expected);
}

#[test]
fn sends_chat_body_with_tools_images_and_server_extensions() {
    let call = json!({"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}});
    let mut request = json!({
        "model": "m",
        "stream": true,
        "top_k": 5,
        "chat_template_kwargs": {"enable_thinking": false},
        "tools": [{"type": "function", "function": {"name": "f"}}],
        "messages": [
            {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]},
            {"role": "assistant", "content": null, "reasoning_content": "So.", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "Done."},
            {"role": "user", "content": "Hi"},
        ],
    });
    assert_eq!(capture_sent_body(request.to_string()), request);
    // The endpoint rejects a call without its result.
    request["messages"].as_array_mut().unwrap().remove(2);
    assert_eq!(capture_sent_body(request.to_string())["messages"], build_history(&["Hi"]));
}

#[test]
fn rejects_unknown_role_before_any_call() {
    let server = start_server_with_body(String::new());
    let (directory, mut command) = build_probe_command(&server, "");
    directory.write_file("request.json", json!([{"role": "xyz", "content": CHAIN}]).to_string());
    let output = CommandOutput::from_command(&mut command);
    assert_eq!((output.exit_code, server.requests.try_iter().count()), (2, 0));
    assert!(output.stderr.contains("request.json") && output.stderr.contains("role"), "{output:?}");
}

#[test]
fn rejects_input_file_as_output_directory() {
    let server = start_server_with_body(String::new());
    let (_directory, mut command) = build_probe_command(&server, "--out ./request.json");
    let output = CommandOutput::from_command(&mut command);
    assert_eq!((output.exit_code, server.requests.try_iter().count()), (2, 0));
    assert!(output.stderr.contains("--out would overwrite the input"), "{output:?}");
}

/// Probes a history whose reply is `stored_reply`, with [`COPY_PROFILE`] if `has_profile`.
fn probe_history(server: &MockServer, stored_reply: &str, has_profile: bool) -> CommandOutput {
    let options = if has_profile { "--profile p.json" } else { "" };
    let (directory, mut command) = build_probe_command(server, options);
    directory
        .write_file("p.json", COPY_PROFILE)
        .write_file("request.json", build_history(&["Hi", stored_reply, "So?"]).to_string());
    CommandOutput::from_command(&mut command)
}

#[test]
fn counts_pattern_matches_by_name_for_each_history() {
    let server = start_server(|_, body| {
        let stored_reply = body["messages"][1]["content"].as_str().unwrap();
        HTTP_OK_HEAD.to_owned() + &build_sse_stream(&[stored_reply], Some("stop"))
    });
    let output = probe_history(&server, "[09:15] Up. [09:16] Go.", true);
    let expected = r#"history  entry     calls  chains  replays  truncated  failed  patterns  loops  sentences
raw      user          1       0        0          0       0         1      0          0
raw      callback      1       0        0          0       0         1      0          0
view     user          1       0        0          0       0         0      0          0
view     callback      1       0        0          0       0         0      0          0

Replies with a chain, a pattern match or repetition:
  to the raw history: 2 of 2
    pattern "time": 4 in 2 replies
    pattern "user-turn": 0
    loops: 0
    replayed sentences: 0
  to the view: 0 of 2
    pattern "time": 0
    pattern "user-turn": 0
    loops: 0
    replayed sentences: 0
"#;
    assert_eq!((output.exit_code, output.stdout.as_str()), (0, expected));
    assert!(!output.stderr.contains("changes nothing"), "{output:?}");
}

/// A reply that the guard drops entirely is a copy, not a failed call.
#[rstest]
#[case::only_match("[09:15]", "view user 1 0 0 0 0 1 0 0")]
#[case::only_stop_match("User: Hello?", "view user 1 0 0 0 0 1 0 0")]
#[case::long_loop(&"We sail on and on! ".repeat(14), "view user 1 0 0 0 0 0 1 0")]
#[case::only_replayed_sentence("The tide is going out fast.", "view user 1 0 0 0 0 0 0 1")]
fn exits_1_if_reply_to_view_has_dropped_text(#[case] reply: &str, #[case] expected_row: &str) {
    let server = start_server_with_body(build_sse_stream(&[reply], Some("stop")));
    let output = probe_history(&server, "[09:15] The tide is going out fast.", true);
    assert_eq!((output.exit_code, &*parse_table_rows(&output)[2]), (1, expected_row));
    assert!(output.stdout.contains("to the view: 2 of 2"), "{output:?}");
}

#[test]
fn reports_loop_without_failing_under_default_profile() {
    let reply = "We sail on and on! ".repeat(14);
    let server = start_server_with_body(build_sse_stream(&[&reply], Some("stop")));
    let output = probe_history(&server, "Hello.", false);
    let expected_summary = "to the view: 2 of 2\n    loops: 2 in 2 replies\n";
    assert!(output.exit_code == 0 && output.stdout.ends_with(expected_summary), "{output:?}");
}

#[test]
fn warns_if_profile_matches_neither_history_nor_replies() {
    let server = start_server_with_body(build_sse_stream(&["[09:16] Go."], Some("stop")));
    let output = probe_history(&server, "[09:15] Up.", false);
    assert!(output.stderr.contains("the view changes nothing"), "{output:?}");
    assert!(output.stdout.contains("does not show that the view helps"), "{output:?}");
}
