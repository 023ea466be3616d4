//! Decides which notes a search may return, and how they score. No I/O.

pub mod fusion;
pub mod identifiers;
pub mod labels;
pub mod period;

use crate::model::{NoteMeta, Role};

/// Retired notes, leftovers of a conflict and blank forms match words without being the answer.
const SECOND_RANK: f32 = 0.5;

/// What a note's score is multiplied by. Never more than 1, which lets a search stop early.
pub fn standing(note: &NoteMeta, role: Role) -> f32 {
    if note.is_archived() || note.path.is_conflict_copy() || role == Role::Template {
        SECOND_RANK
    } else {
        1.0
    }
}
