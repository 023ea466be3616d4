//! Chooses, from all that git sees as changed, what Lorekeep may commit.

use std::collections::{BTreeSet, HashMap};

use super::{Held, Keeper, Result, Trouble, TroubleKind};
use crate::config::{self, CONFIG_PATH, Config, RECORDS_PATH};
use crate::git::{ATTRIBUTES_FILE, IGNORE_FILE, Pending, PendingKind, file_name};
use crate::model::{Extent, NotePath, Observed};

/// Losing fewer notes than this is never sudden.
const FEW_NOTES: usize = 3;
/// Past this many, one walk of the vault is quicker.
const MOST_PATHS: usize = 2000;

/// Hidden files that devices should agree on, and that hold no secret. They are committed once git
/// tracks them.
pub const SHARED_SETTINGS: [&str; 5] = [
    ".obsidian/app.json",
    ".obsidian/templates.json",
    ".obsidian/core-plugins.json",
    ".gitignore",
    ".gitattributes",
];

#[derive(Debug, Default)]
pub struct Selection {
    pub files: Vec<Pending>,
    /// How many files are left to the user, who staged them.
    pub staged: usize,
    pub held: Vec<Held>,
}

impl Keeper<'_> {
    /// `also` names hidden files that may go in although git does not know them yet.
    pub(super) fn select(&self, also: &[String]) -> Result<Selection> {
        let mut pending = self.repository.pending()?;
        if let Some(file) = pending.iter().find(|file| file.kind == PendingKind::Unmerged) {
            let message = format!("paused, because git has an unsettled conflict in {}", file.path);
            return Err(Trouble::new(TroubleKind::Paused, message, "Settle it, and `git add` it."));
        }
        // After `git rm --cached`, a path is listed both as staged and as new.
        let staged: BTreeSet<String> = (pending.iter())
            .filter(|file| file.kind == PendingKind::Staged)
            .map(|file| file.path.clone())
            .collect();
        pending.retain(|file| !staged.contains(&file.path));

        let visible: BTreeSet<_> =
            pending.iter().filter_map(|file| self.visible(&file.path)).collect();
        let scan = self.engine.vault.scan(&if visible.len() > MOST_PATHS {
            Extent::Whole
        } else {
            Extent::Paths(visible)
        });
        let scan = scan.map_err(|cause| self.engine.vault_error(cause))?;
        let seen: HashMap<NotePath, Observed> = scan.files.into_iter().collect();
        pending.retain(|file| match (self.visible(&file.path), file.kind) {
            (None, _) => self.is_setting(file, also),
            // What is in the cloud, or in a folder that cannot be listed, is not deleted.
            (Some(path), PendingKind::Deleted) => {
                !seen.contains_key(&path)
                    && !scan.unlisted.iter().any(|at| path.is_within(at) || path.as_str() == at)
            }
            // One unreadable file would fail the whole commit.
            (Some(path), _) => {
                matches!(seen.get(&path), Some(Observed::Present(_)))
                    && std::fs::File::open(self.engine.vault.absolute(&path)).is_ok()
            }
        });
        let held = self.hold_back(&mut pending)?;
        Ok(Selection { files: pending, staged: staged.len(), held })
    }

    pub fn visible(&self, path: &str) -> Option<NotePath> {
        NotePath::parse(self.in_vault(path)?).ok()
    }

    /// A config that does not load would stop every command on the other device too.
    fn is_setting(&self, file: &Pending, also: &[String]) -> bool {
        let loads = || {
            let bytes = self.engine.vault.read_hidden(CONFIG_PATH);
            bytes.is_ok_and(|bytes| config::parse::<Config>(&bytes.unwrap_or_default()).is_ok())
        };
        match self.in_vault(&file.path) {
            Some(CONFIG_PATH) => loads(),
            Some(RECORDS_PATH) => true,
            // Without it, another device would store what it governs unfiltered.
            Some(path) if file_name(path) == ATTRIBUTES_FILE && self.is_beside_notes(path) => {
                file.kind != PendingKind::Deleted
            }
            Some(path) => {
                let is_shared = SHARED_SETTINGS.contains(&path)
                    || (file_name(path) == IGNORE_FILE && self.is_beside_notes(path));
                also.iter().any(|other| other == path)
                    || (file.kind == PendingKind::Changed && is_shared)
            }
            None => false,
        }
    }

    fn is_beside_notes(&self, path: &str) -> bool {
        path.rsplit_once('/').is_none_or(|(folder, _)| NotePath::parse(folder).is_ok())
    }

    pub(super) fn is_generated(&self, path: &NotePath) -> bool {
        path.is_within(self.engine.settings.config.generate.folder.as_str())
    }

    /// Fails if most notes are gone, and have not just moved.
    pub(super) fn check_losses(&self, files: &[Pending]) -> Result<()> {
        let is_note = |path: &str| {
            self.visible(path).is_some_and(|path| path.is_note() && !self.is_generated(&path))
        };
        let count =
            |kind| files.iter().filter(|file| file.kind == kind && is_note(&file.path)).count();
        let lost = count(PendingKind::Deleted).saturating_sub(count(PendingKind::New));
        if lost < FEW_NOTES {
            return Ok(());
        }
        let known = self.repository.tracked()?.iter().filter(|path| is_note(path)).count();
        if lost * 2 > known { Err(Trouble::deletions(lost, known)) } else { Ok(()) }
    }
}
