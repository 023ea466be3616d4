//! What Lorekeep remembers of the lines that it wrote.

use serde::{Deserialize, Serialize};

/// Stands for the lines that Lorekeep wrote, whatever Obsidian or a formatter then does to their
/// links, bullets and spaces. A sorted list, since each layout loads those of every page.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineHashes(Vec<u32>);

impl LineHashes {
    pub fn as_slice(&self) -> &[u32] {
        &self.0
    }

    pub fn contains(&self, hash: u32) -> bool {
        self.0.binary_search(&hash).is_ok()
    }

    pub fn extend(&mut self, hashes: impl Iterator<Item = u32>) {
        self.0.extend(hashes);
        self.0.sort();
        self.0.dedup();
    }
}
