//! Serves the named faulty guard over the adapter protocol. Without a name, lists all guards.
//!
//! Example:
//!
//!     echoguard check -- cargo run -q --example gallery -- inch-mark-hides-the-rest

mod guards;

fn main() -> std::io::Result<()> {
    let requested_name = std::env::args().nth(1);
    if let Some(mut guard) =
        guards::iter_guards().find(|guard| Some(guard.name) == requested_name.as_deref())
    {
        return echoguard::spec::serve_requests(&mut guard, std::io::stdin(), std::io::stdout());
    }
    for guard in guards::iter_guards() {
        let option = if guard.uses_luna_profile() {
            " with --profile examples/profiles/luna.json"
        } else {
            ""
        };
        println!("{:<40} caught by {}{option}", guard.name, guard.expected_rule);
    }
    std::process::exit(if requested_name.is_some() { 2 } else { 0 })
}
