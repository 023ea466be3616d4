//! The watcher's work under the write lock.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::pending_changes::Moment;
use super::{GENERATE_LONGEST, POLL_INTERVAL, Report, Watcher};
use crate::engine::{Change, Error, Loss, Refresh, Result, Transaction, Workspace};
use crate::model::{Extent, NotePath, Problem, ProblemCode};
use crate::ops::generate::{Generated, WritePolicy, generate_logs, withdraw_exports};
use crate::ops::undo::roll_back_or_report;

/// How long an emptied or vanished note gets to come back before the loss is indexed.
const SECOND_LOOK: Duration = Duration::from_millis(700);
/// Short, so that a busy lock never keeps the watcher from handling a signal.
const LOCK_TIMEOUT: Duration = Duration::from_millis(500);
/// Past this many named paths, one walk of the vault is quicker.
const MOST_PATHS: usize = 2000;

impl Watcher<'_> {
    pub(super) fn first_pass(&mut self) -> Result<()> {
        let is_manual = self.workspace.config().generate.manual;
        let start = self.pending_changes.now();
        let (changes, generated, notes, problems) = self.workspace.write(|transaction| {
            let rollback = roll_back_or_report(transaction)?;
            transaction.remove_old_indexes()?;
            let refreshed = transaction.refresh(&Refresh {
                should_recheck: &|_, loss| loss == Loss::Emptied,
                ..Refresh::of(Extent::Whole)
            })?;
            self.workspace.vault().sweep(&refreshed.temporary);
            self.dirty.extend(refreshed.waiting);
            self.scan_problems = [refreshed.problems, rollback].concat();
            self.revision = transaction.revision()?;
            self.hard_linked = refreshed.hard_linked.into_iter().collect();
            let generated = generate(&self.workspace, transaction)?;
            // Changes that an earlier `sync` reported are not reported again.
            let mut changes = transaction.take_unprinted_changes()?;
            changes.retain(|change| {
                is_manual
                    || generated
                        .changes
                        .binary_search_by_key(&change.path(), |change| change.path())
                        .is_ok()
            });
            let problems = transaction
                .problems([self.scan_problems.clone(), generated.notices.clone()].concat())?;
            Ok((changes, generated, transaction.note_count()?, problems))
        })?;
        self.mark_indexed(start, &Extent::Whole);
        for change in &changes {
            (self.report)(Report::Changed(change));
        }
        self.tell_of(&generated, Instant::now());
        (self.report)(Report::Ready { notes, problems: &problems });
        self.reported_problems = problems.into_iter().collect();
        if !self.dirty.is_empty() {
            self.timers.index.start(Instant::now(), Duration::ZERO);
        }
        Ok(())
    }

    /// Whatever happened just before the stop is indexed and logged too.
    pub(super) fn last_pass(&mut self) {
        let now = Instant::now();
        self.needs_whole_scan = true;
        self.index(now);
        if let Some(&last) = self.second_looks.values().max() {
            std::thread::sleep(last.saturating_duration_since(Instant::now()));
            self.index(Instant::now());
        }
        self.generate(Instant::now());
    }

    fn mark_indexed(&self, start: Moment, extent: &Extent) {
        let unread = self.scan_problems.iter().filter(|it| it.code == ProblemCode::Unavailable);
        let unread = unread.filter_map(|problem| NotePath::parse(&problem.path).ok());
        let unwatched =
            self.unwatched.iter().filter_map(|folder| self.workspace.vault().relative(folder));
        let unread = unread.chain(unwatched.filter_map(|folder| NotePath::parse(folder).ok()));
        let waiting = self.second_looks.keys().chain(&self.dirty).chain(&self.hard_linked);
        self.pending_changes.mark_indexed(
            start,
            extent,
            unread.chain(waiting.cloned()).collect(),
            &self.scan_problems,
            self.revision,
        );
    }

    /// Widens `extent` to the whole vault, if the catalog was restored from a backup.
    fn widened(&self, transaction: &Transaction, extent: &Extent) -> Result<Extent> {
        Ok(if transaction.revision()? < self.revision { Extent::Whole } else { extent.clone() })
    }

    pub(super) fn index(&mut self, now: Instant) {
        if !self.second_looks.is_empty() {
            // A new folder's watches are in place once a later event has come.
            self.pending_changes.catch_up();
        }
        let start = self.pending_changes.now();
        let due: BTreeSet<NotePath> = self
            .second_looks
            .iter()
            .filter(|(_, due)| **due <= now)
            .map(|(path, _)| path.clone())
            .collect();
        let paths: BTreeSet<NotePath> =
            self.dirty.iter().chain(self.second_looks.keys()).cloned().collect();
        let extent = if self.needs_whole_scan || paths.len() > MOST_PATHS {
            Extent::Whole
        } else {
            Extent::Paths(paths)
        };
        let (dirty, must_hash) = (&self.dirty, |path: &NotePath| self.dirty.contains(path));
        // A path with a new event is being saved again, so its wait starts over.
        let should_recheck = |path: &NotePath, _| !due.contains(path) || dirty.contains(path);
        let began = Instant::now();
        let result = self.workspace.write_within(LOCK_TIMEOUT, |transaction| {
            let extent = self.widened(transaction, &extent)?;
            let refresh = Refresh {
                must_hash: &must_hash,
                should_recheck: &should_recheck,
                ..Refresh::of(extent)
            };
            let refreshed = transaction.refresh(&refresh)?;
            transaction.merge_segments()?;
            self.workspace.vault().sweep(&refreshed.temporary);
            Ok((
                refresh.extent,
                refreshed,
                transaction.take_unprinted_changes()?,
                transaction.revision()?,
            ))
        });
        let Some((extent, refreshed, changes, revision)) = self.succeeded(result) else {
            return self.timers.index.start(Instant::now(), POLL_INTERVAL);
        };
        self.revision = revision;
        if extent == Extent::Whole && !refreshed.has_changes {
            self.scan_time = began.elapsed();
        }
        // A hard-linked note can be written under its other name, which raises no event here.
        let is_linked = |path: &NotePath| {
            self.hard_linked.contains(path) || self.workspace.vault().is_hard_linked(path.as_str())
        };
        let changed = changes.iter().map(Change::path).filter(|it| !is_linked(it));
        self.silence.see(changed.filter(|it| !self.second_looks.contains_key(*it)), began);
        for change in &changes {
            (self.report)(Report::Changed(change));
        }

        let now = Instant::now();
        let earlier = std::mem::take(&mut self.second_looks);
        for path in refreshed.waiting {
            let due = earlier.get(&path).filter(|_| !self.dirty.contains(&path)).copied();
            self.second_looks.insert(path, due.unwrap_or(now + SECOND_LOOK));
        }
        // Files can land in a new folder before it is watched.
        let new_folders =
            self.dirty.iter().filter(|path| self.workspace.vault().absolute(path).is_dir());
        self.second_looks.extend(new_folders.map(|path| (path.clone(), now + SECOND_LOOK)));
        if let Some(due) = self.second_looks.values().min() {
            self.timers.second_look.start(now, due.saturating_duration_since(now));
        }

        self.needs_whole_generation |= extent == Extent::Whole || !refreshed.problems.is_empty();
        self.scan_problems.retain(|problem| !extent.covers(&problem.path));
        self.scan_problems.extend(refreshed.problems);
        self.hard_linked.retain(|path| !extent.covers(path.as_str()));
        self.hard_linked.extend(refreshed.hard_linked);
        let quiet = self.workspace.config().watch.generate_after_seconds.duration();
        if refreshed.has_changes || !changes.is_empty() {
            self.timers.generate.postpone(now, quiet, GENERATE_LONGEST);
            self.postpone_commit(now);
            self.postpone_embedding(now);
        } else {
            self.timers.generate.start(now, quiet);
        }
        self.pdfs.is_checked &= extent != Extent::Whole && self.dirty.iter().all(NotePath::is_note);
        self.dirty.clear();
        self.needs_whole_scan = false;
        self.mark_indexed(start, &extent);
    }

    pub(super) fn generate(&mut self, now: Instant) {
        let is_manual = self.workspace.config().generate.manual;
        let result = self.workspace.write_within(LOCK_TIMEOUT, |transaction| {
            let rollback = roll_back_or_report(transaction)?;
            // Looks at no file, but mends an index that was lost or left half-committed.
            transaction.refresh(&Refresh::of(
                self.widened(transaction, &Extent::Paths(BTreeSet::new()))?,
            ))?;
            if !is_manual
                && rollback.is_empty()
                && !self.needs_whole_generation
                && let Some(generated) = generate_logs(transaction)?
            {
                return Ok((generated, None));
            }
            let generated = generate(&self.workspace, transaction)?;
            Ok((
                generated,
                Some(transaction.problems([self.scan_problems.clone(), rollback].concat())?),
            ))
        });
        let Some((generated, problems)) = self.succeeded(result) else {
            return self.timers.generate.start(now, POLL_INTERVAL);
        };
        self.tell_of(&generated, now);
        let Some(problems) = problems else { return };
        self.needs_whole_generation = false;
        let new = problems.iter().filter(|problem| !self.reported_problems.contains(problem));
        let new: Vec<Problem> = new.chain(&generated.notices).cloned().collect();
        if !new.is_empty() {
            (self.report)(Report::Problems(&new));
        }
        self.reported_problems = problems.into_iter().collect();
    }

    fn tell_of(&mut self, generated: &Generated, now: Instant) {
        if !generated.written.is_empty() {
            (self.report)(Report::Wrote(&generated.written));
        }
        if generated.deferred {
            self.timers.generate.start(now, Duration::from_secs(1));
        }
    }

    /// Reports a failure once, and reports its end.
    pub(super) fn succeeded<T>(&mut self, result: Result<T>) -> Option<T> {
        self.has_worked = true;
        match result {
            Ok(value) => {
                if self.failure.take().is_some() {
                    (self.report)(Report::Recovered);
                }
                return Some(value);
            }
            Err(Error::Busy) => {}
            Err(error) => {
                // Folders that were made while the vault was unmounted have no watches.
                self.root_identity.take_if(|_| matches!(error, Error::Vault { .. }));
                if self.failure.replace(error.to_string()) != self.failure {
                    (self.report)(Report::Failed(&error));
                }
            }
        }
        None
    }
}

/// A note that gains a limit leaves the exports also where only `sync` generates.
fn generate(workspace: &Workspace, transaction: &Transaction) -> Result<Generated> {
    match workspace.config().generate.manual {
        true => Ok(Generated { notices: withdraw_exports(transaction)?, ..Generated::default() }),
        false => crate::ops::generate::generate(transaction, WritePolicy::SkipRecentEdits),
    }
}
