//! `echoguard._native`: converts between Python objects and the types of the `echoguard` crate.

mod command;
mod errors;
mod finding;
mod guard;
mod history;
mod options;
mod spec;
mod text;
mod turn;
mod view;

// A turn relies on the GIL to serialise calls from several threads.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::command::run_command_line;
    #[pymodule_export]
    use crate::finding::Finding;
    #[pymodule_export]
    use crate::guard::{Guard, inherit_summary, is_separator_echo};
    #[pymodule_export]
    use crate::spec::{list_rules, run_check};
    #[pymodule_export]
    use crate::turn::{Outcome, Turn};
    #[pymodule_export]
    use crate::view::{Grant, View};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
