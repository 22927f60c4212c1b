//! `echoguard view`: prints the guard's view of a history, in the format of the input.

use std::io::{self, BufWriter, Write};
use std::num::ParseIntError;
use std::path::PathBuf;

use serde_json::json;

use super::exit::{CommandResult, ExitStatus};
use super::quote::QuoteArgs;
use super::setup::ProfileArgs;
use crate::files::numbers::ViewInput;
use crate::files::{FileError, read_text};
use crate::guard::{Finding, Guard, Images, Summary, Switched, View, ViewOptions};
use crate::replay::format_finding;
use crate::wire::parse_history;
use crate::wire::plain_request::{view_plain_request, write_indented};

const OUTPUT_BUFFER_BYTES: usize = 1 << 16;

#[derive(clap::Args)]
pub struct Args {
    /// A request, a request dump or a list of messages; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    quote: QuoteArgs,
    /// Keep the newest whole exchanges (a user message and its answers) that fit this many characters
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// A summary of the oldest exchanges
    #[arg(long, value_name = "TEXT", requires = "summary_rounds", allow_hyphen_values = true)]
    summary: Option<String>,
    /// The number of exchanges that the summary covers
    #[arg(long, value_name = "N", requires = "summary")]
    summary_rounds: Option<usize>,
    /// Replace older images with captions or markers
    #[arg(long)]
    images: bool,
    /// From the Nth newest image on, a caption replaces it [default: 3]
    #[arg(long, value_name = "N")]
    image_depth: Option<usize>,
    /// How many more images a missing caption may wait [default: 3]
    #[arg(long, value_name = "N")]
    image_grace: Option<usize>,
    /// The caption of message N's image; N without TEXT means that captioning failed
    #[arg(long, value_name = "N[=TEXT]", value_parser = parse_caption)]
    caption: Vec<Caption>,
    /// The model has changed: send no earlier tool call or result
    #[arg(long)]
    switched: bool,
    /// A status tool that the new model should call first; implies --switched
    #[arg(long, value_name = "TOOL")]
    probe: Vec<String>,
    #[command(flatten)]
    setup: ProfileArgs,
}

/// The value of one `--caption` option.
#[derive(Clone)]
struct Caption {
    message_index: usize,
    /// `None` if captioning failed.
    text: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("expected a message index, as in 2=A red kite")]
struct InvalidCaptionError(#[from] ParseIntError);

fn parse_caption(argument: &str) -> Result<Caption, InvalidCaptionError> {
    let (index, text) = match argument.split_once('=') {
        Some((index, text)) => (index, Some(text.to_owned())),
        None => (argument, None),
    };
    Ok(Caption { message_index: index.parse()?, text })
}

impl Args {
    fn build_view_options(&self) -> ViewOptions {
        let summary = self.summary.clone().zip(self.summary_rounds);
        let is_switched = self.switched || !self.probe.is_empty();
        ViewOptions {
            quote: self.quote.get_indices().map(Vec::from),
            budget: self.budget,
            summary: summary.map(|(text, rounds)| Summary { text, rounds }),
            images: self.build_image_options(),
            switched: is_switched.then(|| Switched { probes: self.probe.clone() }),
        }
    }

    /// Returns `None` if no image option was given. Each of them implies `--images`.
    fn build_image_options(&self) -> Option<Images> {
        let is_enabled = self.images
            || self.image_depth.is_some()
            || self.image_grace.is_some()
            || !self.caption.is_empty();
        let defaults = Images::default();
        let captions =
            self.caption.iter().map(|caption| (caption.message_index, caption.text.clone()));
        is_enabled.then(|| Images {
            depth: self.image_depth.unwrap_or(defaults.depth),
            grace: self.image_grace.unwrap_or(defaults.grace),
            captions: captions.collect(),
        })
    }
}

pub fn run_command(args: &Args) -> CommandResult {
    let guard = &args.setup.build_live_guard()?.include_observations(true);
    let (text, options) = (read_text(&args.file)?, args.build_view_options());
    let mut stdout = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, io::stdout().lock());
    let has_context_options =
        ViewOptions { quote: None, ..options.clone() } != ViewOptions::default();
    if !has_context_options
        && let Some((view, system_prompt)) =
            view_plain_request(guard, &text, options.quote.as_deref())
    {
        // The request must be printed even if standard error is closed.
        let _ = print_findings(guard, system_prompt, &view.findings);
        write_indented(&view.body, &mut stdout)?;
    } else {
        let history = parse_history(&text).map_err(|error| error.in_file(&args.file))?;
        drop(text);
        history.check_writable().map_err(|error| FileError::new(&args.file, error))?;
        let input = ViewInput::new(history.get_messages(), &options);
        let view = guard.view(input.get_messages(), &options);
        let view = view.map_err(|error| FileError::new(&args.file, error))?;
        let _ = print_findings(guard, history.get_system_prompt(), &view.findings);
        let _ = print_round_counts(&view);
        history.write_with_messages(&mut stdout, &input.restore_messages(view.messages))?;
    }
    stdout.flush()?;
    Ok(ExitStatus::Success)
}

fn print_findings(
    guard: &Guard,
    system_prompt: Option<String>,
    findings: &[Finding],
) -> io::Result<()> {
    let mut stderr = BufWriter::new(io::stderr().lock());
    let system_messages = [json!({ "role": "system", "content": system_prompt })];
    for finding in guard
        .view(&system_messages, &ViewOptions::default())
        .into_iter()
        .flat_map(|view| view.findings)
    {
        writeln!(stderr, "system prompt: {}", format_finding(&finding))?;
    }
    for finding in findings {
        let message_index = finding.message.unwrap_or_default();
        writeln!(stderr, "message {message_index}: {}", format_finding(finding))?;
    }
    stderr.flush()
}

fn print_round_counts(view: &View) -> io::Result<()> {
    let View { dropped_rounds, summarised_rounds, .. } = view;
    if *dropped_rounds > 0 {
        writeln!(
            io::stderr(),
            "rounds dropped: {dropped_rounds}, summarised: {summarised_rounds}"
        )?;
    }
    if view.checkpoint_due {
        writeln!(io::stderr(), "a checkpoint is due: summarise the oldest rounds")?;
    }
    Ok(())
}
