//! Puts together what two devices did: the files of two trees, and the text of one file.
//! It does no I/O of its own.

mod canvas;
mod file;
mod lines;
mod note;
mod order;
mod outline;
mod rules;
#[cfg(test)]
mod tests;
mod tree;
mod yaml;

pub use file::{MergedFile, merge_file};
pub use lines::OnConflict;
pub use note::is_only_output;
pub use tree::{Conflict, Content, Contents, Side, Sides, combine};

/// With `is_clean` false, both sides changed something in different ways.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Merged {
    text: String,
    is_clean: bool,
}

impl Merged {
    fn clean(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_clean: true }
    }

    fn conflict(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_clean: false }
    }
}

/// The side that changed, or either if they agree. `None` if both changed, differently.
fn changed_side<T: PartialEq>([base, ours, theirs]: [T; 3]) -> Option<T> {
    if ours == theirs || theirs == base { Some(ours) } else { (ours == base).then_some(theirs) }
}
