//! The `git` program, so that the user's credentials, signing and hooks work. This module knows
//! repositories and nothing of notes. Paths are relative to the top of the work tree.

mod advance;
mod call;
mod checkout;
mod commit;
mod driver;
mod filters;
mod lineage;
mod log;
mod objects;
mod remote;
mod repository;
mod rules;
mod unsent;

pub use call::{Cancel, GitError};
pub use checkout::Checkout;
pub use commit::{Pending, PendingKind};
pub use filters::{Exported, Filters};
pub use log::Touch;
pub use objects::{Entry, ObjectId, PathChange, Tree, TreeChange, file_name};
pub use remote::{Pushed, Upstream};
pub use repository::{Pause, Repository, check_version, marked_top, unfinished_operation};
pub use rules::{ATTRIBUTES_FILE, IGNORE_FILE, LFS, Rules};
pub use unsent::UnsentFile;

type Result<T> = std::result::Result<T, GitError>;

/// The fields of output that was asked for with `-z`.
fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
