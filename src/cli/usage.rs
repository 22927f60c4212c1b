//! Parses the command line, and suggests the `--` that must precede an adapter command.

use std::ffi::OsString;

use clap::Parser;
use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue};

use super::check::quote_argument;
use crate::files::escape_controls;

/// Parses `arguments`. Prints the error and exits if they are invalid.
pub fn parse_arguments<P: Parser>(arguments: &[OsString]) -> P {
    P::try_parse_from(arguments).unwrap_or_else(|mut error| {
        if let Some(ContextValue::String(invalid_argument)) = error.get(ContextKind::InvalidArg)
            && let Some(command) = insert_separator::<P>(arguments, invalid_argument)
        {
            let tip = StyledStr::from(format!("put `--` before the adapter command: {command}"));
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip]));
        }
        error.exit()
    })
}

/// Returns the command line with `--` before `invalid_argument`, if that makes it valid.
fn insert_separator<P: Parser>(arguments: &[OsString], invalid_argument: &str) -> Option<String> {
    if invalid_argument.starts_with('-') || arguments.contains(&"--".into()) {
        return None;
    }
    let corrected_arguments = (1..arguments.len())
        .filter(|&index| arguments[index] == invalid_argument)
        .map(|index| [&arguments[..index], &["--".into()], &arguments[index..]].concat())
        .find(|candidate| P::try_parse_from(candidate).is_ok())?;
    let quoted_arguments: Option<Vec<_>> =
        corrected_arguments[1..].iter().map(|argument| quote_argument(argument)).collect();
    Some(escape_controls(&format!("echoguard {}", quoted_arguments?.join(" "))))
}
