//! The corpus is built in and listed at compile time, so a new case file must cause a rebuild.

fn main() {
    println!("cargo::rerun-if-changed=corpus");
}
