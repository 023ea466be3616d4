//! What the vault should hold, and so what questions should find.

use std::collections::BTreeSet;

use crate::support::*;

#[derive(Debug, Clone, Default)]
pub struct Model {
    /// All but generated notes, with their blocks empty.
    pub files: Files,
}

impl Model {
    pub fn put(&mut self, path: &str, bytes: &[u8]) {
        self.files.insert(path.into(), without_typed_lines(&Bytes(without_block_contents(bytes))));
    }

    pub fn notes(&self) -> Vec<String> {
        let is_note = |path: &&String| path.ends_with(".md") && !path.starts_with('.');
        self.files.keys().filter(is_note).cloned().collect()
    }

    /// The notes that the config does not exclude.
    pub fn listed(&self) -> Vec<String> {
        let excludes = holds(&self.files[CONFIG], "exclude: [c]");
        let mut notes = self.notes();
        notes.retain(|path| !(excludes && path.to_lowercase().starts_with("c/")));
        notes
    }

    pub fn holding(&self, words: &[String]) -> Vec<String> {
        let mut notes = self.listed();
        notes.retain(|path| words.iter().any(|word| holds(&self.files[path], word)));
        notes
    }
}

/// What was typed in a block moves to just below it, at a pass that the model cannot foresee.
pub fn without_typed_lines(file: &Bytes) -> Bytes {
    let mut is_below = false;
    let lines = text(file).split_inclusive('\n').filter(|line| {
        let is_moved = is_below && (line.trim().is_empty() || line.starts_with("Typed "));
        is_below = is_moved || line.starts_with("<!-- lorekeep:end");
        !is_moved
    });
    Bytes(lines.collect::<String>().into())
}

pub fn text(file: &Bytes) -> &str {
    str::from_utf8(&file.0).unwrap()
}

pub fn holds(file: &Bytes, part: &str) -> bool {
    text(file).contains(part)
}

/// The words that `History::word` made.
pub fn words(file: &Bytes) -> BTreeSet<&str> {
    let all = text(file).split(|character: char| !character.is_alphanumeric());
    all.filter(|word| word.len() == 4 && word.starts_with("w0")).collect()
}

/// With nothing between the brackets of its links.
pub fn without_targets(file: &Bytes) -> String {
    let parts = text(file).split("[[");
    parts
        .map(|part| part.split_once("]]").map_or(part, |(_, rest)| rest))
        .collect::<Vec<_>>()
        .join("[[]]")
}
