//! What an agent is given unasked, and in which words. No I/O.

pub mod brief;
pub mod choice;
pub mod context;
pub mod export;
pub mod prompt;
pub mod quote;
pub mod relevance;

use std::collections::BTreeSet;

use jiff::civil::Date;

use crate::model::{ContentHash, NoteMeta};
use crate::note::Note;

/// The versions that an agent has already, from this conversation or from an exported file.
pub type Known = BTreeSet<String>;

/// A note as an agent gets it.
#[derive(Debug, Clone)]
pub struct Entry {
    pub note: NoteMeta,
    pub day: Option<Date>,
    pub text: String,
    /// Of the title and the text, so that a move or a promotion makes no new one.
    pub version: String,
}

impl Entry {
    pub fn new(note: &Note, day: Option<Date>) -> Self {
        let text = Some(note.prose()).filter(|prose| !prose.is_empty());
        let text = text.or(note.meta.summary.clone()).unwrap_or_default();
        let version = version_of(&format!("{}\n{text}", note.meta.title));
        Self { note: note.meta.clone(), day, text, version }
    }
}

pub fn version_of(text: &str) -> String {
    ContentHash::of(text).short(12)
}
