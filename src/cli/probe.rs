//! `echoguard probe`: measures whether a live model copies its history.

use std::io::{self, Write};
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::exit::{CommandResult, ExitStatus};
use super::setup::ProfileArgs;
use super::stderr::print_warning;
use crate::files::outputs::{Output, validate_outputs};
use crate::files::{self, FileError};
use crate::replay::probe::{
    CompletedCall, Endpoint, Probe, ProbeReport, PromptOverrides, build_cells, is_view_unchanged,
};
use crate::wire::History;

const DEFAULT_API_KEY_VARIABLE: &str = "ECHOGUARD_API_KEY";

#[derive(clap::Args)]
pub struct Args {
    /// A request or a history that contains the polluted replies
    request: PathBuf,
    /// The base URL of an OpenAI-compatible API, or its full /chat/completions URL
    #[arg(long)]
    url: String,
    /// The model to call
    #[arg(long, value_name = "NAME")]
    model: String,
    /// The number of calls for each of the four cells
    #[arg(long, value_name = "N", default_value = "1")]
    runs: NonZeroU16,
    /// The maximum number of concurrent calls
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u8).range(1..))]
    parallel: u8,
    /// The timeout of each call, including the response body
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    timeout: NonZeroU16,
    /// A new or empty directory for requests and responses [default: probe-1, probe-2, ...]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The environment variable that contains the API key [default: ECHOGUARD_API_KEY]
    #[arg(long, value_name = "NAME")]
    key_env: Option<String>,
    /// The user's question, instead of the request's last one
    #[arg(long, value_name = "TEXT")]
    ask: Option<String>,
    /// The callback's prompt, instead of the built-in one
    #[arg(long, value_name = "TEXT")]
    callback: Option<String>,
    #[command(flatten)]
    setup: ProfileArgs,
}

#[derive(Debug, thiserror::Error)]
enum UsageError {
    /// The variable name is omitted, in case the user passed the key itself by mistake.
    #[error("the environment variable that --key-env names is not set")]
    ApiKeyVariableNotSet,
    #[error("the directory is not empty; pass a new or empty directory to --out")]
    OutputDirectoryNotEmpty,
}

pub fn run_command(args: &Args) -> CommandResult {
    let output_directory = select_output_directory(args.out.as_deref())?;
    let inputs = args.setup.profile.iter().chain([&args.request]);
    validate_outputs([Output::from_directory("--out", &output_directory)], inputs)?;
    let guard = &args.setup.build_guard()?;
    let api_key = read_api_key(args.key_env.as_deref())?;
    let timeout = Duration::from_secs(args.timeout.get().into());
    let endpoint = Endpoint::new(&args.url, &args.model, api_key, timeout)?;
    let overrides = PromptOverrides { user: args.ask.clone(), callback: args.callback.clone() };
    let cells = build_cells(guard, &History::from_file(&args.request)?, &args.model, overrides)
        .map_err(|error| FileError::new(&args.request, error))?;
    if is_view_unchanged(&cells) {
        print_warning(
            "the view changes nothing in this history, so the raw and view cells send the same requests; \
             `echoguard audit --write-profile` writes a profile for --profile from your logs",
        );
    }
    let probe = Probe {
        guard,
        endpoint: &endpoint,
        cells: &cells,
        run_count: args.runs.get().into(),
        output_directory: &output_directory,
    };
    let call_count = probe.count_calls();
    print_warning(&format!(
        "making {call_count} calls to {} at {endpoint}, saved in {}",
        args.model,
        output_directory.display()
    ));
    let mut report = ProbeReport::new(guard.get_profile(), &cells);
    let mut completed_count = 0;
    probe.run_calls(args.parallel.into(), |call| {
        report.record_call(&call);
        completed_count += 1;
        let description = endpoint.get_secrets().redact_text(&format_call(&call));
        print_warning(&format!("{completed_count}/{call_count} {description}"));
    })?;
    write!(io::stdout(), "{report}")?;
    Ok(if report.has_failures() { ExitStatus::CheckFailed } else { ExitStatus::Success })
}

/// Reads the key from `variable_name`, which must be set, or else from the optional default one.
fn read_api_key(variable_name: Option<&str>) -> Result<Option<String>, UsageError> {
    match variable_name {
        Some(name) => std::env::var(name).map(Some).map_err(|_| UsageError::ApiKeyVariableNotSet),
        None => Ok(std::env::var(DEFAULT_API_KEY_VARIABLE).ok()),
    }
}

/// Returns `requested` if it is new or empty, or by default the first unused `probe-N`.
fn select_output_directory(requested: Option<&Path>) -> Result<PathBuf, FileError> {
    let mut candidates = (1..).map(|number: u64| PathBuf::from(format!("probe-{number}")));
    let directory = requested
        .map(Path::to_owned)
        .or_else(|| candidates.find(|path| path.symlink_metadata().is_err()))
        .unwrap_or_default();
    let entries = files::resolve_path(&directory).and_then(std::fs::read_dir);
    if entries.is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(FileError::new(&directory, UsageError::OutputDirectoryNotEmpty));
    }
    Ok(directory)
}

fn format_call(call: &CompletedCall) -> String {
    let details = match &call.result {
        Ok(result) => {
            let mut details = vec![result.get_category().to_string()];
            details.extend(result.format_diagnostics());
            details.extend(call.error.as_ref().map(ToString::to_string));
            details.join("; ")
        }
        Err(error) => format!("failed; cannot parse the response: {error}"),
    };
    format!("{}: {details}", call.file_stem)
}
