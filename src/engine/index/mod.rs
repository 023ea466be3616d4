//! Brings the catalog and the search index up to date with the disk, as one batch.
//!
//! SQLite commits first, with the batch's ids and a new token; tantivy then commits with that
//! token as its payload. So after a crash tantivy is at the same token, one batch behind, or lost.

mod attachments;
mod batch;
mod boilerplate;
mod examine;
mod moved;
mod net_changes;
mod reconcile;
mod survey;
mod trail;

use std::collections::{BTreeMap, BTreeSet};
use std::panic::resume_unwind;
use std::path::PathBuf;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tracing::debug;

use self::batch::Batch;
use self::reconcile::plan;
use super::{Error, Result, Transaction, Workspace};
use crate::model::{ContentHash, Extent, NotePath, OrTrace, Problem};
use crate::store::catalog::{Catalog, Indexed, Key};
use crate::store::fulltext::{Fulltext, Merges};
use crate::store::vault::Scan;
use crate::testing::crash_point;

pub use self::batch::MOVED_AWAY;
pub use self::net_changes::NetChanges;
pub use self::reconcile::Change;
pub use self::survey::{Survey, survey};
pub use self::trail::{EDITS, METADATA};

/// A folder that held no more than this may well have been emptied by hand.
const FEW_FILES: usize = 3;

pub const COMMIT: Key<IndexCommit> = Key::new("commit");
/// Rises with every change to what the catalog says of any file. It follows the clock, so a catalog
/// that was built anew is ahead of the old one, and one from a backup is behind.
pub(super) const REVISION: Key<u64> = Key::new("revision");
/// Hash of the settings under which every file got its role. `None` while they are a mixture.
pub(super) const SETTINGS: Key<Option<ContentHash>> = Key::new("settings");
const NEXT_ID: Key<u64> = Key::new("next id");
/// The settings by which notes were read: the names of projects, the memory folder, and the formats
/// of daily notes.
type Registry = (BTreeMap<String, String>, NotePath, Vec<[String; 2]>);
const REGISTRY: Key<Registry> = Key::new("registry");
const ROOT: Key<(u64, u64)> = Key::new("root");

#[derive(Debug, Serialize, Deserialize)]
pub struct IndexCommit {
    pub token: String,
    /// The token that tantivy had before this batch; `None` if the batch started it afresh.
    previous: Option<String>,
    ids: BTreeSet<u64>,
}

/// A file can look empty or missing while an editor saves it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    Emptied,
    Vanished,
}

pub struct Refresh<'a> {
    pub extent: Extent,
    /// Files to hash whatever their fingerprints say.
    pub must_hash: &'a (dyn Fn(&NotePath) -> bool + Sync),
    /// Which emptied or missing files to check again later, before indexing the loss.
    pub should_recheck: &'a (dyn Fn(&NotePath, Loss) -> bool + Sync),
    /// Index the deletions even if the vault is suddenly empty.
    pub accepts_deletions: bool,
    /// Lorekeep just wrote these files, so log lines in them did not arrive from elsewhere.
    pub own_writes: bool,
    pub merges: Merges,
}

impl Refresh<'_> {
    pub fn of(extent: Extent) -> Self {
        Self {
            extent,
            must_hash: &|_| false,
            should_recheck: &|_, _| false,
            accepts_deletions: false,
            own_writes: false,
            merges: Merges::Now,
        }
    }
}

#[derive(Debug, Default)]
pub struct Refreshed {
    /// The index was built from nothing, so no change was recorded in the output store.
    pub from_nothing: bool,
    pub has_changes: bool,
    /// Emptied or missing files that were left to be checked again.
    pub waiting: Vec<NotePath>,
    pub problems: Vec<Problem>,
    pub temporary: Vec<PathBuf>,
    pub hard_linked: Vec<NotePath>,
}

/// What the search index lacks of the catalog.
enum Lag {
    None,
    Batch(BTreeSet<u64>),
    Everything,
}

impl Lag {
    fn covers(&self, id: u64) -> bool {
        match self {
            Self::None => false,
            Self::Batch(ids) => ids.contains(&id),
            Self::Everything => true,
        }
    }
}

pub(super) fn revision(catalog: &Catalog) -> Result<u64> {
    Ok(catalog.get(&REVISION)?.unwrap_or_default())
}

impl Workspace {
    /// Scans the disk and reads the catalog's rows in parallel.
    pub(super) fn scan_beside(
        &self,
        catalog: &Catalog,
        extent: &Extent,
    ) -> Result<(Scan, HashMap<NotePath, Indexed>)> {
        let vault = &self.vault;
        let (scan, indexed) = match extent {
            Extent::Paths(_) => (vault.scan(extent), catalog.indexed(extent)),
            Extent::Whole => std::thread::scope(|scope| {
                let scan = scope.spawn(|| vault.scan(extent));
                let indexed = catalog.indexed(extent);
                (scan.join().unwrap_or_else(|panic| resume_unwind(panic)), indexed)
            }),
        };
        Ok((scan.map_err(|cause| self.vault_error(cause))?, indexed?))
    }

    pub(super) fn has_same_registry(&self, catalog: &Catalog) -> Result<bool> {
        Ok(catalog.get(&REGISTRY)? == Some(self.registry()))
    }

    fn registry(&self) -> Registry {
        let config = &self.settings.config;
        let daily = self.settings.obsidian.daily_formats();
        (config.projects.names().clone(), config.save.folder.clone(), daily)
    }
}

impl Transaction<'_> {
    pub fn refresh(&self, request: &Refresh) -> Result<Refreshed> {
        let commit = self.catalog.get(&COMMIT)?;
        let from_nothing = commit.is_none();
        let token = match Fulltext::token_in(&self.index.fulltext()) {
            Err(error) if error.is_damage() => None,
            token => token?,
        };
        let lag = match commit {
            _ if !self.workspace.has_same_registry(&self.catalog)? => Lag::Everything,
            Some(commit) if token.as_ref() == Some(&commit.token) => Lag::None,
            Some(commit) if token.is_some() && token == commit.previous => Lag::Batch(commit.ids),
            _ => Lag::Everything,
        };
        let extent = if matches!(lag, Lag::None) { &request.extent } else { &Extent::Whole };

        let (scan, indexed) = self.workspace.scan_beside(&self.catalog, extent)?;
        let lagging: BTreeSet<u64> =
            indexed.values().map(|row| row.id).filter(|&id| lag.covers(id)).collect();
        let roles = self.workspace.settings.roles();
        let must_hash =
            |path: &NotePath, row: &Indexed| lag.covers(row.id) || (request.must_hash)(path);
        let survey = survey(indexed, scan.files, &scan.unlisted, |path| roles.of(path), must_hash);
        let outcome = Refreshed {
            from_nothing,
            has_changes: false,
            waiting: Vec::new(),
            problems: scan.problems,
            temporary: scan.temporary,
            hard_linked: scan.hard_linked,
        };
        let scanned = if *extent == Extent::Whole { "the vault" } else { "some paths" };
        debug!(
            "scanned {scanned}: {} to read, {} gone",
            survey.to_examine.len(),
            survey.vanished.len()
        );
        if survey.is_empty() && matches!(lag, Lag::None) {
            if *extent == Extent::Whole {
                self.stamp_settings(extent)?;
            }
            return Ok(outcome);
        }
        if !survey.vanished.is_empty() && !request.accepts_deletions {
            self.check_mounted()?;
        }

        self.inherit_limits(&survey)?;
        let sql = self.catalog.transaction()?;
        let mut batch = Batch::start(self, request, lag, lagging, outcome)?;
        batch.apply(survey)?;
        self.catalog.set(&REGISTRY, &self.workspace.registry())?;
        self.stamp_settings(extent)?;
        let token = batch.seal(token)?;
        crash_point("before-catalog-commit");
        // The catalog's commit mostly waits for the disk, so the segments are written beside it.
        std::thread::scope(|scope| {
            let segments = batch.search.as_ref().filter(|search| search.is_large());
            let segments = segments.map(|search| scope.spawn(|| search.write_ahead()));
            sql.commit()?;
            let written = segments.map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)));
            Ok::<_, Error>(written.transpose()?)
        })?;
        crash_point("after-catalog-commit");
        if let (Some(search), Some(token)) = (batch.search, token) {
            search.commit(&token, request.merges)?;
        }
        crash_point("after-fulltext-commit");
        // A search must not fail for this. The next pass retries it, and reports any error.
        self.follow_renames(&plan(&batch.before, &batch.after, &BTreeMap::new()))
            .or_trace("follow renames");
        let undated: Vec<&NotePath> = batch.undated.iter().collect();
        self.workspace.record_usage(&undated, |usage, time| usage.see(&undated, time));
        Ok(batch.outcome)
    }

    /// Does the merges that other processes left for later. The index must be fresh.
    pub fn merge_segments(&self) -> Result<()> {
        Ok(Fulltext::tidy(&self.index.fulltext())?)
    }

    pub fn revision(&self) -> Result<u64> {
        revision(&self.catalog)
    }

    /// Ids are never reused, so a file that is indexed later gets a higher one.
    pub fn newest_id(&self) -> Result<u64> {
        Ok(self.catalog.get(&NEXT_ID)?.unwrap_or_default())
    }

    fn stamp_settings(&self, extent: &Extent) -> Result<()> {
        let (own, stored) = (self.workspace.settings.stamp, self.catalog.get(&SETTINGS)?.flatten());
        if stored != Some(own) {
            self.catalog.set(&SETTINGS, &(*extent == Extent::Whole).then_some(own))?;
        }
        Ok(())
    }

    /// An unmounted drive leaves an empty folder where the vault was.
    pub fn check_mounted(&self) -> Result<()> {
        let vault = &self.workspace.vault;
        let state = vault.is_empty().and_then(|is_empty| Ok((is_empty, vault.identity()?)));
        let (is_empty, identity) = state.map_err(|cause| self.workspace.vault_error(cause))?;
        if !is_empty {
            return Ok(());
        }
        let known = self.catalog.file_count()?;
        if known > FEW_FILES || (known > 0 && self.catalog.get(&ROOT)? != Some(identity)) {
            return Err(Error::VaultEmptied(vault.root().to_owned()));
        }
        Ok(())
    }
}
