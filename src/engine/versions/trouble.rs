//! Why the vault is not committed, or not level with its remote.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::engine::Error;
use crate::git::{GitError, Pause};
use crate::model::counted;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trouble {
    pub kind: TroubleKind,
    pub message: String,
    pub hint: String,
}

/// Scripts see these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TroubleKind {
    NoGit,
    NoRepository,
    NoRemote,
    Paused,
    Deletions,
    /// One file stays out of commits.
    Held,
    /// Git refused a commit or a merge.
    Failed,
    /// The remote could not be reached, or refused.
    Remote,
    /// The two sides differ in a way that only a person can settle.
    Unsettled,
    Interrupted,
}

impl Trouble {
    pub fn new(kind: TroubleKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: hint.into() }
    }

    pub(super) fn no_repository() -> Self {
        let hint = "`lorekeep init --git` makes one.";
        Self::new(TroubleKind::NoRepository, "the vault is in no git repository", hint)
    }

    pub(super) fn ignored(top: &Path) -> Self {
        let message = format!("the repository at {} ignores the vault", top.display());
        Self::new(TroubleKind::NoRepository, message, "`lorekeep init --git` gives it its own.")
    }

    pub(super) fn deletions(lost: usize, known: usize) -> Self {
        Self::new(
            TroubleKind::Deletions,
            format!("{lost} of {} are gone, so nothing is committed", counted(known, "note")),
            "If you deleted them, run `lorekeep sync --accept-deletions`. If not, `git ls-files --deleted` lists them and `git restore` brings them back.",
        )
    }

    pub(super) fn remote(error: GitError) -> Self {
        let wants_password = ["prompts disabled", "Permission denied", "Authentication"];
        let hint = match wants_password.iter().any(|words| error.mentions(words)) {
            true => "Lorekeep cannot type a password: use an ssh agent or a credential helper.",
            false => {
                "Your changes are committed here, and go out with the next sync that succeeds."
            }
        };
        match error {
            GitError::Cancelled(_) => error.into(),
            _ => Self::new(TroubleKind::Remote, error.to_string(), hint),
        }
    }
}

impl From<Pause> for Trouble {
    fn from(pause: Pause) -> Self {
        let hint = match pause {
            Pause::Operation(_) => "Finish or abort it. Commits and generated notes then go on.",
            Pause::Detached => "Switch to a branch. Commits then go on.",
            Pause::Locked(_) => "Commits go on once it is gone. If no git is running, delete it.",
        };
        Self::new(TroubleKind::Paused, format!("paused, because {pause}"), hint)
    }
}

impl From<GitError> for Trouble {
    fn from(error: GitError) -> Self {
        let (kind, hint) = match error {
            GitError::Missing => {
                (TroubleKind::NoGit, "Install it. Everything else works without it.")
            }
            GitError::Cancelled(_) => (TroubleKind::Interrupted, ""),
            _ => (TroubleKind::Failed, "Your notes are safe, and it is tried again."),
        };
        Self::new(kind, error.to_string(), hint)
    }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::new(TroubleKind::Failed, error.to_string(), error.hint())
    }
}
