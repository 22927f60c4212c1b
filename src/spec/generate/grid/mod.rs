//! The grid: deterministic cases for the faults of a port to another language. Each module crosses
//! one dimension, such as a class of characters or a size, with the positions where it can matter.

mod builder;
mod characters;
mod context;
mod lengths;
mod sizes;
mod state;
mod whitespace;

use std::path::Path;

use self::builder::{GridBuilder, ID_PREFIX};
use super::text_generator::Language;
use crate::files::FileError;
use crate::guard::Profile;
use crate::spec::case::{Case, Corpus};

impl Corpus {
    /// Loads the cases that are compiled into this crate: the case files, then the grid.
    pub fn built_in() -> Result<Self, FileError> {
        let mut corpus = Self::load_built_in_files()?;
        corpus.add_built_in_cases(generate_grid_cases(), Path::new("src/spec/generate/grid"));
        Ok(corpus)
    }
}

/// Whether `case` belongs to the grid, whose inputs are too long to split at every position.
pub fn is_grid_case(case: &Case) -> bool {
    case.id.starts_with(ID_PREFIX)
}

fn generate_grid_cases() -> Vec<Case> {
    let profile = Profile::default();
    let mut grid = GridBuilder::new(&profile);
    characters::add_cases(&mut grid);
    sizes::add_cases(&mut grid);
    for language in [Language::English, Language::Chinese] {
        grid.generator.language = language;
        lengths::add_cases(&mut grid);
        state::add_cases(&mut grid);
        whitespace::add_cases(&mut grid);
    }
    grid.into_cases()
}
