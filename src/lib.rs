//! Lorekeep keeps an Obsidian vault indexed, searchable and mapped, and never rewrites what
//! people wrote in it.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let (folder, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! std::fs::write(folder.path().join("Kiln.md"), "Fire the glaze at cone six.")?;
//!
//! let vault = lorekeep::Vault::open_with_state(&folder, &state)?;
//! let results = vault.search(&lorekeep::Search::new("glazes"))?;
//! assert_eq!(results.hits[0].note.title, "Kiln");
//! # Ok(())
//! # }
//! ```

// A module imports only from its own group and those above it; see docs/architecture.md.
mod inject;
mod model;

mod config;
mod links;
mod note;

mod delta;
mod diff;
mod memory;
mod privacy;
mod rank;
mod recall;
mod reconcile;
mod relink;
mod views;

mod catalog;
mod conversation;
mod durable;
mod fulltext;
mod git;
mod layers;
mod outside;
mod replaced;
mod semantic;
mod state;
mod usage;
mod vault;
mod warm;

mod combine;

mod engine;

mod hook;
mod import;
mod mcp;
mod setup;
mod watch;
mod wire;

mod api;
mod cli;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;

pub use api::{Error, Search, Vault};
pub use cli::run;
pub use engine::Mode;
pub use wire::{Correction, Hit, NoteSummary, Problem, SearchResults, SyncReport};
