//! Stops a commit or a merge that would cost most of the vault, as a failing disk, a runaway
//! script or ransomware would. What was lost within a day adds up, from both directions.

use std::collections::BTreeSet;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::record::Record;
use super::{Keeper, Result, Trouble, TroubleKind};
use crate::git::{Pending, PendingKind, Upstream};
use crate::model::{NotePath, counted};
use crate::note::Decoded;
use crate::vault::NOTE_LIMIT;
use crate::{inject, outside};

/// Losing fewer notes, or fewer attachments, than this is never sudden.
const FEW: [i64; 2] = [3, 5];
const WINDOW: SignedDuration = SignedDuration::from_hours(24);

/// What one commit or one merge takes away.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Damage {
    at: Timestamp,
    /// Notes and attachments that went, less those that came, so that a move costs nothing.
    gone: [i64; 2],
    /// Still there, but emptied or garbled.
    pub spoiled: BTreeSet<NotePath>,
}

impl Damage {
    pub fn count(&mut self, path: &NotePath, gone: i64) {
        self.gone[sort(path)] += gone;
    }

    fn costs(&self, of_sort: usize) -> bool {
        self.gone[of_sort] > 0 || self.spoiled.iter().any(|path| sort(path) == of_sort)
    }
}

fn sort(path: &NotePath) -> usize {
    usize::from(!path.is_note())
}

impl Keeper<'_> {
    /// People's own files.
    pub(super) fn guarded(&self, path: &str) -> Option<NotePath> {
        self.visible(path).filter(|path| !self.is_generated(path))
    }

    pub(super) fn damage_of(&self, files: &[Pending]) -> Result<Damage> {
        let (mut damage, mut suspects) = (Damage::default(), Vec::new());
        for file in files {
            let Some(path) = self.guarded(&file.path) else { continue };
            match file.kind {
                PendingKind::New => damage.count(&path, -1),
                PendingKind::Deleted => damage.count(&path, 1),
                _ if is_spoiled(&path, &self.engine.vault.absolute(&path)) => {
                    suspects.push((&file.path, path))
                }
                _ => {}
            }
        }
        if !suspects.is_empty() {
            let committed = self.files_in(self.repository.head()?.as_ref())?;
            let before = self
                .repository
                .filters()
                .export(suspects.iter().filter_map(|it| committed.get_key_value(it.0)))?;
            suspects.retain(|(at, path)| !is_spoiled(path, &before.file(at)));
            damage.spoiled.extend(suspects.into_iter().map(|it| it.1));
        }
        Ok(damage)
    }

    /// `from` is the remote that the damage comes from, if it is not this device's own.
    pub(super) fn check_damage(&self, damage: &Damage, from: Option<&Upstream>) -> Result<()> {
        let earlier = recent(Record::read(&self.engine.state.git_record()).damage);
        for (of_sort, noun) in [(0, "note"), (1, "attachment")] {
            // Since the moment of the day at which the vault had the most.
            let sums = earlier.iter().rev().scan(0, |sum, it| {
                *sum += it.gone[of_sort];
                Some(*sum)
            });
            let gone_before = sums.max().unwrap_or(0).max(0);
            let spoiled = earlier
                .iter()
                .chain([damage])
                .flat_map(|it| &it.spoiled)
                .filter(|it| sort(it) == of_sort);
            let spoiled = spoiled
                .filter(|it| self.engine.vault.absolute(it).exists())
                .collect::<BTreeSet<_>>()
                .len() as i64;
            let lost = (gone_before + damage.gone[of_sort]).max(0) + spoiled;
            if lost < FEW[of_sort] || !damage.costs(of_sort) {
                continue;
            }
            let tracked = self.repository.tracked()?;
            let known = gone_before
                + tracked
                    .iter()
                    .filter_map(|it| self.guarded(it))
                    .filter(|it| sort(it) == of_sort)
                    .count() as i64;
            if lost * 2 > known {
                let state = if spoiled > 0 { "gone, emptied or garbled" } else { "gone" };
                let span =
                    if earlier.iter().any(|it| it.costs(of_sort)) { " within a day" } else { "" };
                return Err(stopped(
                    &format!("{} of {}", lost.min(known), counted(known as usize, noun)),
                    &format!("{state}{span}"),
                    from,
                ));
            }
        }
        Ok(())
    }

    /// After it was committed or merged. What the user accepted, with all before it, counts no more.
    pub(super) fn count_damage(&self, damage: Damage, is_accepted: bool) {
        self.remember(|record| {
            record.damage =
                if is_accepted { Vec::new() } else { recent(std::mem::take(&mut record.damage)) };
            let makes_up = !record.damage.is_empty() && damage.gone != [0, 0];
            if !is_accepted && (damage.costs(0) || damage.costs(1) || makes_up) {
                record.damage.push(Damage { at: inject::now().timestamp(), ..damage });
            }
        });
    }
}

fn recent(mut all: Vec<Damage>) -> Vec<Damage> {
    let now = inject::now().timestamp();
    all.retain(|damage| now.duration_since(damage.at).abs() < WINDOW);
    all
}

fn stopped(share: &str, state: &str, from: Option<&Upstream>) -> Trouble {
    let (message, hint) = match from {
        None => (
            format!("{share} are {state}, so nothing is committed"),
            "If you meant that, run `lorekeep sync --accept-deletions`. If not, `git status` lists them and `git restore` brings them back.",
        ),
        Some(upstream) => (
            format!("with what {upstream} brings, {share} would be {state}, so nothing is merged"),
            "If that is meant, run `lorekeep sync --remote --accept-deletions`. If not, undo it with `git revert` on the device that did it, and push.",
        ),
    };
    Trouble::new(TroubleKind::Deletions, message, hint)
}

/// Whether `file`, a version of `path`, is empty, zeroed, or no longer reads as a note.
pub(super) fn is_spoiled(path: &NotePath, file: &Path) -> bool {
    /// Enough for the signature of any format.
    const OPENING: u64 = 4096;
    /// No word is this long; ciphertext in Base64 or hexadecimal is.
    const LONGEST_WORD: usize = 40;
    if !path.is_note() {
        let mut opening = Vec::new();
        let read = std::fs::File::open(file).and_then(|it| {
            std::io::Read::read_to_end(&mut std::io::Read::take(it, OPENING), &mut opening)
        });
        return read.is_ok() && opening.iter().all(|&byte| byte == 0);
    }
    let Ok(bytes) = outside::read_within(file, NOTE_LIMIT) else { return false };
    let source = Decoded::new(&bytes);
    let text = source.text.trim();
    let is_cipher = text.lines().next().is_some_and(|line| line.len() >= LONGEST_WORD)
        && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"+/=\r\n".contains(&it));
    text.is_empty() || !source.is_complete() || is_cipher
}
