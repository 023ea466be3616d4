//! Whether the model knows the language that a vault is written in.

use crate::engine::{Result, Snapshot};

const SAMPLED_NOTES: usize = 200;

impl Snapshot<'_> {
    /// Judged by the summaries of notes from all over the vault.
    pub fn are_most_notes_foreign(&self) -> Result<bool> {
        let (embedder, notes) = (self.workspace.embedder()?, self.note_versions()?);
        let (mut foreign, mut read) = (0, 0);
        for note in notes.iter().step_by(notes.len().div_ceil(SAMPLED_NOTES).max(1)) {
            if let Some(text) = self.note_by_id(note.id)?.and_then(|row| row.meta.summary) {
                let trust = embedder.trust(&text);
                (foreign, read) = (foreign + usize::from(trust < 0.5), read + 1);
            }
        }
        Ok(foreign * 2 > read)
    }
}
