//! Brings the vault level with its remote: fetch, merge, push.

use std::time::Duration;

use super::commit::LOGGED_TRAILER;
use super::{GitJob, Keeper, Result, Trouble, TroubleKind, Versioned};
use crate::combine::{Conflict, is_only_output};
use crate::engine::{Manner, Refresh};
use crate::git::{ObjectId, Pushed, TreeChange, Upstream};
use crate::inject;
use crate::model::{Extent, NotePath};
use crate::reconcile::Change;

/// Each retry follows another device's push or an edit made during the merge.
const ATTEMPTS: u32 = 6;

#[derive(Debug, Default)]
pub struct Exchanged {
    pub upstream: String,
    /// Both count commits.
    pub received: usize,
    pub sent: usize,
    /// What the received commits did to the notes.
    pub changes: Vec<Change>,
    /// Relative to the vault.
    pub conflicts: Vec<Conflict>,
}

impl Keeper<'_> {
    pub(super) fn exchange(&self, job: &GitJob, done: &mut Versioned) -> Result<()> {
        let mut upstream = self.repository.upstream()?.ok_or_else(|| {
            let hint = "Add one with `git remote add origin URL`.";
            Trouble::new(TroubleKind::NoRemote, "the repository has no remote to sync with", hint)
        })?;
        let mut exchanged = Exchanged::default();
        let mut attempt = 1;
        let result = loop {
            match self.round(job, &mut upstream, &mut exchanged, done) {
                Ok(None) => break Ok(()),
                Ok(Some(_)) if attempt < ATTEMPTS => {
                    // Two devices that retried in step would meet again.
                    let spread = u64::from(std::process::id() % 50) + 20;
                    std::thread::sleep(Duration::from_millis(spread) * attempt);
                    attempt += 1;
                }
                Ok(Some(trouble)) | Err(trouble) => break Err(trouble),
            }
        };
        self.remember(|record| match &result {
            Ok(()) => {
                record.remote_trouble = None;
                record.exchanged_at = Some(inject::now().timestamp());
            }
            // `status` sees these for itself, and sees when they end.
            Err(Trouble {
                kind: TroubleKind::Interrupted | TroubleKind::Paused | TroubleKind::Deletions,
                ..
            }) => {}
            Err(trouble) => record.remote_trouble = Some(trouble.clone()),
        });
        if result.is_ok() || exchanged.received > 0 {
            done.exchanged = Some(Exchanged { upstream: upstream.to_string(), ..exchanged });
        }
        result
    }

    /// `Some` tells of a lost race, which is worth another round.
    fn round(
        &self,
        job: &GitJob,
        upstream: &mut Upstream,
        exchanged: &mut Exchanged,
        done: &mut Versioned,
    ) -> Result<Option<Trouble>> {
        let repository = &self.repository;
        let theirs = match repository.fetch(upstream, &job.cancel) {
            // Another process fetched at the same moment.
            Err(error) if error.mentions("cannot lock ref") => {
                return Ok(Some(Trouble::remote(error)));
            }
            fetched => fetched.map_err(Trouble::remote)?,
        };
        if let Some(theirs) = &theirs
            && repository.commits_beyond(repository.head()?.as_ref(), theirs)? > 0
        {
            let _lock = self.lock()?;
            // Someone may have typed all through the fetch.
            self.catch_up()?;
            done.commits.extend(self.commit(job)?);
            if let Some(refusal) = self.take_in(theirs, upstream, exchanged)? {
                return Ok(Some(refusal));
            }
            done.commits.extend(self.commit(job)?);
        }
        let Some(ours) = repository.head()? else { return Ok(None) };
        let ahead = match &theirs {
            Some(theirs) if *theirs == ours || self.only_disagrees(&ours, theirs)? => 0,
            theirs => repository.commits_beyond(theirs.as_ref(), &ours)?,
        };
        if ahead > 0
            && repository.push(upstream, &ours, &job.cancel).map_err(Trouble::remote)?
                == Pushed::Overtaken
        {
            let message = format!("{upstream} kept changing during the push");
            return Ok(Some(Trouble::new(
                TroubleKind::Remote,
                message,
                "The next sync tries again.",
            )));
        }
        exchanged.sent += ahead;
        repository.remember(upstream)?;
        Ok(None)
    }

    /// Logs what changed here, so that it cannot be mistaken for what a merge brings.
    pub(super) fn catch_up(&self) -> Result<()> {
        Ok(self.engine.reloaded().write(|writer| {
            writer.refresh(&Refresh::of(Extent::Whole))?;
            writer.publish(Manner::Prompt).map(drop)
        })?)
    }

    /// Whether all that there is to send is another rendering of the same notes. Devices whose
    /// settings or versions differ would otherwise answer each other's commits for ever.
    fn only_disagrees(&self, ours: &ObjectId, theirs: &ObjectId) -> Result<bool> {
        let repository = &self.repository;
        if !repository.has_trailer(theirs, LOGGED_TRAILER)? {
            return Ok(false);
        }
        let changes = repository.changes(Some(theirs), ours)?;
        for TreeChange { before, after } in &changes {
            let files: Vec<_> = before.iter().chain(after).collect();
            let notes: Vec<NotePath> = files
                .iter()
                .filter_map(|(path, _)| self.visible(path))
                .filter(NotePath::is_note)
                .collect();
            if notes.len() < files.len() {
                return Ok(false);
            }
            let blobs =
                repository.blobs(&files.iter().map(|(_, entry)| &entry.id).collect::<Vec<_>>())?;
            let is_output = match (&notes[..], &blobs[..]) {
                ([from, to], [old, new]) if from == to => {
                    is_only_output(to, [Some(old), Some(new)])
                }
                _ => notes
                    .iter()
                    .zip(&blobs)
                    .all(|(note, bytes)| is_only_output(note, [None, Some(bytes)])),
            };
            if !is_output {
                return Ok(false);
            }
        }
        Ok(!changes.is_empty())
    }
}
