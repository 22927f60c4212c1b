//! The `echoguard` command.

fn main() -> std::process::ExitCode {
    echoguard::cli::run_command_line(std::env::args_os()).into()
}
