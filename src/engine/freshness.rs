//! Brings the index up to date before a read. It takes the write lock only if something changed.

use std::time::Duration;

use tracing::debug;

use super::index::{SETTINGS, revision, survey};
use super::{Error, Refresh, Result, Snapshot, Survey, Transaction, WRITE_TIMEOUT, Workspace};
use crate::ipc::Changes;
use crate::model::{Extent, Problem};
use crate::store::catalog::Catalog;
use crate::store::fulltext::Merges;

impl Workspace {
    /// Runs `question` on a snapshot that has every finished save. Never writes in the vault.
    pub fn read<T>(&self, query: impl Fn(&Snapshot) -> Result<T>) -> Result<T> {
        match self.fresh_snapshot().and_then(|snapshot| query(&snapshot)) {
            // Another process may have been replacing the index. Retried under the lock, the
            // read either succeeds or proves that the index is damaged.
            Err(error @ (Error::Catalog(_) | Error::Fulltext(_))) => {
                debug!("asking again under the lock: {error}");
                self.write(|transaction| query(&transaction.snapshot()?))
            }
            result => result,
        }
    }

    /// For a caller with a deadline. `answer` is called at once with the last index, which may
    /// be stale, and again if a few changes could be taken in.
    pub fn read_by_deadline(
        &self,
        mut answer: impl FnMut(&Snapshot) -> Result<()>,
    ) -> Result<Freshness> {
        let pending_changes = self.pending_changes();
        // The scan runs beside the first answer, against a snapshot that is no newer than its own.
        let earlier =
            pending_changes.is_none().then(|| Catalog::snapshot(&self.state.index().catalog()));
        let earlier = earlier.transpose()?.flatten();
        let Some(snapshot) = Snapshot::open(self)? else { return Ok(Freshness::Behind) };
        let comparison = std::thread::scope(|scope| {
            let scan = earlier.map(|earlier| scope.spawn(move || self.compare(&earlier, None)));
            answer(&snapshot)?;
            match scan {
                Some(scan) => scan.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                None => self.compare(&snapshot.stores.catalog, pending_changes),
            }
        })?;
        match comparison.survey.to_examine.len() + comparison.survey.vanished.len() {
            0 if !snapshot.stale => return Ok(Freshness::Fresh),
            1..=DEADLINE_FILES if !snapshot.stale => {}
            _ => return Ok(Freshness::Behind),
        }
        drop(snapshot);
        match self.catch_up(DEADLINE_TIMEOUT, Some(&comparison)) {
            Err(Error::Busy) => Ok(Freshness::Busy),
            snapshot => answer(&snapshot?).map(|()| Freshness::Fresh),
        }
    }

    /// Runs `work` on the last index, if there is one, without scanning the vault.
    pub fn read_unchecked(&self, work: impl FnOnce(&Snapshot) -> Result<()>) -> Result<()> {
        Snapshot::open(self)?.map_or(Ok(()), |snapshot| work(&snapshot))
    }

    /// Whether another process holds the write lock now.
    pub fn is_busy(&self) -> bool {
        matches!(self.lock(Duration::ZERO), Err(Error::Busy))
    }

    fn fresh_snapshot(&self) -> Result<Snapshot<'_>> {
        let pending_changes = self.pending_changes();
        let Some(mut snapshot) = Snapshot::open(self)? else {
            return self.catch_up(WRITE_TIMEOUT, None);
        };
        let comparison =
            (!snapshot.stale).then(|| self.compare(&snapshot.stores.catalog, pending_changes));
        let comparison = comparison.transpose()?;
        if let Some(Comparison { survey, problems, .. }) = &comparison {
            snapshot.scan_problems.clone_from(problems);
            if survey.is_empty() {
                return Ok(snapshot);
            }
        }
        drop(snapshot);
        match self.catch_up(READ_TIMEOUT, comparison.as_ref()) {
            Err(Error::Busy) => match Snapshot::open(self)? {
                Some(mut last) => {
                    last.scan_problems = comparison.map(|it| it.problems).unwrap_or_default();
                    last.stale = true;
                    Ok(last)
                }
                None => self.catch_up(WRITE_TIMEOUT, None),
            },
            result => result,
        }
    }

    /// The watcher's pending changes. Call this before opening the catalog, which then holds
    /// every change that the watcher has already taken off its list.
    pub fn pending_changes(&self) -> Option<Changes> {
        let changes = self.watcher.as_ref()?.changes()?;
        (self.vault.identity().ok()? == changes.root).then_some(changes)
    }

    fn has_same_roles(&self, catalog: &Catalog) -> Result<bool> {
        Ok(catalog.get(&SETTINGS)?.flatten() == Some(self.settings.stamp))
    }

    fn compare(&self, catalog: &Catalog, pending_changes: Option<Changes>) -> Result<Comparison> {
        let has_same_roles = self.has_same_roles(catalog)?;
        let revision = revision(catalog)?;
        let (extent, mut problems) =
            match pending_changes.filter(|it| has_same_roles && it.revision <= revision) {
                Some(pending_changes) => (
                    Extent::Paths(pending_changes.paths.into_iter().collect()),
                    pending_changes.problems,
                ),
                None => (Extent::Whole, Vec::new()),
            };
        let ((scan, indexed), roles) = (self.scan_beside(catalog, &extent)?, self.settings.roles());
        let survey =
            survey(indexed, scan.files, &scan.unlisted, |path| roles.of(path), |_, _| false);
        debug!(
            "compared with the index: {} to read, {} gone",
            survey.to_examine.len(),
            survey.vanished.len()
        );
        problems.retain(|problem| !extent.covers(&problem.path));
        problems.extend(scan.problems);
        Ok(Comparison { survey, problems, extent, revision })
    }

    /// Indexes what `comparison` found changed, or the whole vault if there is none. The caller
    /// must hold no snapshot: Windows lets no writer discard an index that is open.
    fn catch_up(&self, timeout: Duration, comparison: Option<&Comparison>) -> Result<Snapshot<'_>> {
        self.write_within(timeout, |transaction| {
            let (extent, mut problems) = match comparison {
                Some(comparison) => {
                    (comparison.remaining(transaction)?, comparison.problems.clone())
                }
                None => (Extent::Whole, Vec::new()),
            };
            problems.retain(|problem| !extent.covers(&problem.path));
            let is_watched = comparison.is_some_and(Comparison::is_by_a_watcher);
            let merges = if is_watched { Merges::Later } else { Merges::Now };
            problems
                .extend(transaction.refresh(&Refresh { merges, ..Refresh::of(extent) })?.problems);
            self.snapshot_under_lock(problems)
        })
    }

    fn snapshot_under_lock(&self, scan_problems: Vec<Problem>) -> Result<Snapshot<'_>> {
        let vanished =
            || self.state_error(std::io::Error::other("the index was removed while in use"));
        let mut snapshot = Snapshot::open(self)?.ok_or_else(vanished)?;
        snapshot.scan_problems = scan_problems;
        Ok(snapshot)
    }
}

/// How long a read waits for another writer before it uses the last index.
const READ_TIMEOUT: Duration = Duration::from_secs(5);

/// How long a hook waits for another writer, and how many files it indexes itself.
const DEADLINE_TIMEOUT: Duration = Duration::from_millis(40);

const DEADLINE_FILES: usize = 100;

/// How a read with a deadline ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// The last answer is of the vault as it is now.
    Fresh,
    /// Another process is writing.
    Busy,
    /// The index needs more work than there is time for.
    Behind,
}

/// How the vault differs from one revision of the catalog.
struct Comparison {
    pub survey: Survey,
    /// What could not be read.
    problems: Vec<Problem>,
    /// Where a change may have been.
    extent: Extent,
    revision: u64,
}

impl Comparison {
    /// Whether a watcher named the paths, and so will come to them itself.
    fn is_by_a_watcher(&self) -> bool {
        self.extent != Extent::Whole
    }

    /// What to index, now that the lock is held. Another writer may have come between, with files
    /// that it read before this request or under other settings, and then the survey is void.
    fn remaining(&self, transaction: &Transaction) -> Result<Extent> {
        let revision = transaction.revision()?;
        Ok(if revision == self.revision {
            let examined = self.survey.to_examine.iter().map(|file| &file.0);
            Extent::Paths(examined.chain(&self.survey.vanished).cloned().collect())
        } else if revision > self.revision
            && transaction.workspace.has_same_roles(&transaction.catalog)?
        {
            self.extent.clone()
        } else {
            Extent::Whole
        })
    }
}

impl<'a> Transaction<'a> {
    /// Indexes what has changed, and gives the result.
    pub fn snapshot(&self) -> Result<Snapshot<'a>> {
        self.workspace.snapshot_under_lock(self.refresh(&Refresh::of(Extent::Whole))?.problems)
    }

    /// For work that has just brought the index up to date.
    pub fn snapshot_as_indexed(&self) -> Result<Snapshot<'a>> {
        self.workspace.snapshot_under_lock(Vec::new())
    }

    /// The index as it is, with how the vault differs from it. `None` if it needs repair.
    pub fn lagging_snapshot(&self) -> Result<Option<(Snapshot<'a>, Survey)>> {
        let workspace = self.workspace;
        let Some(snapshot) = Snapshot::open(workspace)?.filter(|it| !it.stale) else {
            return Ok(None);
        };
        Ok(Some((snapshot, workspace.compare(&self.catalog, workspace.pending_changes())?.survey)))
    }
}
