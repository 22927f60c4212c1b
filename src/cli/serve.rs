//! `echoguard serve`: runs the reference guard as an adapter on standard input and output.

use std::io;

use super::exit::{CommandResult, ExitStatus};
use super::setup::ProfileArgs;
use crate::spec::serve_requests;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    setup: ProfileArgs,
}

pub fn run_command(args: &Args) -> CommandResult {
    let guard = args.setup.build_live_guard()?;
    serve_requests(&mut &guard, io::stdin().lock(), io::stdout().lock())?;
    Ok(ExitStatus::Success)
}
