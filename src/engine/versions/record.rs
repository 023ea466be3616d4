//! How the last commit and the last exchange ended, for `status` in another process. It is only a
//! report, so one that is lost or unreadable counts as empty.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Held, Trouble};
use crate::state::write_durably;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub commit_trouble: Option<Trouble>,
    pub remote_trouble: Option<Trouble>,
    pub exchanged_at: Option<Timestamp>,
    pub held: Vec<Held>,
}

impl Record {
    pub fn read(file: &Path) -> Self {
        let bytes = std::fs::read(file).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn update(file: &Path, change: impl FnOnce(&mut Self)) {
        let before = Self::read(file);
        let mut after = before.clone();
        change(&mut after);
        if after != before
            && let Ok(bytes) = serde_json::to_vec(&after)
        {
            let _ = write_durably(file, &bytes);
        }
    }
}
