//! What `fuzz/overnight` needs from the library: a start for each target, and its failures as cases.

use std::error::Error;
use std::path::{Path, PathBuf};

use clap::Parser;
use echoguard::audit::judge_built_in;
use echoguard::spec::{
    Case, Corpus, Effort, Fault, Recipe, dictionary, save_found, seeded_bytes, shrink,
};
use echoguard::{Guard, files};

#[derive(Parser)]
enum Task {
    /// Print a libFuzzer dictionary made from the profile
    Dictionary,
    /// Write the corpus and some generated input as a target's first inputs
    Seed { target: Recipe, folder: PathBuf },
    /// Shrink an input that failed, and write it as a case
    Decode {
        target: Recipe,
        artifact: PathBuf,
        folder: PathBuf,
        /// Do not run it: it hung or ran out of memory
        #[arg(long)]
        as_is: bool,
    },
}

fn main() -> Result<(), Box<dyn Error>> {
    let guard = Guard::default();
    match Task::parse() {
        Task::Dictionary => print!("{}", dictionary(guard.get_profile())),
        Task::Seed { target, folder } => seed(target, &folder)?,
        Task::Decode { target, artifact, folder, as_is } => {
            let bytes = std::fs::read(&artifact)?;
            let case = target.case(guard.get_profile(), &bytes);
            let (rule, (case, fault)) = if as_is {
                (case.rule, (case, Fault::new("the guard hung or ran out of memory")))
            } else {
                std::panic::set_hook(Box::new(|_| ()));
                let judge = |case: &Case| judge_built_in(&guard, case, Effort::Quick);
                let rule = judge(&case).faults().next().map(|fault| fault.0);
                let shrunk = rule.and_then(|rule| {
                    Some((rule, shrink(target, guard.get_profile(), &bytes, rule, judge)?))
                });
                shrunk.ok_or_else(|| format!("{} does not fail", artifact.display()))?
            };
            println!("{}", save_found(&folder, case, rule, &fault)?.display());
        }
    }
    Ok(())
}

fn seed(target: Recipe, folder: &Path) -> Result<(), Box<dyn Error>> {
    let corpus = Corpus::built_in()?;
    let generated =
        (0..100).filter(|_| target != Recipe::Bytes).map(|number| seeded_bytes(0, number));
    let inputs = corpus.cases().iter().filter_map(|case| target.seed(case)).chain(generated);
    std::fs::create_dir_all(folder)?;
    for (number, input) in inputs.enumerate() {
        std::fs::write(folder.join(format!("seed-{number}")), input)?;
    }
    if target == Recipe::Bytes {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        for sample in ["src/guard/profile/default.json", "snapshots/recordings/view-user-0.sse"] {
            let start: String =
                files::read(&root.join(sample))?.split_inclusive("\n\n").take(4).collect();
            std::fs::write(folder.join(sample.replace('/', "-")), start)?;
        }
    }
    Ok(())
}
