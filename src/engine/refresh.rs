//! Brings the catalog and the search index up to date with the disk, as one batch.
//!
//! SQLite commits first, with the batch's ids and a new token; tantivy then commits with that
//! token as its payload. So after a crash tantivy is at the same token, one batch behind, or lost.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::panic::resume_unwind;
use std::path::PathBuf;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::examine::{Content, Examined, Task, examine};
use super::publish::MOVED_AWAY;
use super::{Engine, Error, Progress, Result, Writer};
use crate::catalog::{Catalog, JournalEntry, Key};
use crate::fulltext::{self, Fulltext};
use crate::inject::{self, crash_point};
use crate::model::{ContentHash, Extent, NotePath, Observed, Problem, Role};
use crate::reconcile::{Indexed, Survey, Version, plan, survey};
use crate::vault::Scan;

/// Files are parsed a chunk at a time, which bounds memory whatever the vault's size.
const CHUNK_FILES: usize = 256;
const CHUNK_BYTES: u64 = 4 << 20;

/// A folder that held no more than this may well have been emptied by hand.
const FEW_FILES: usize = 3;

pub(super) const COMMIT: Key<Commit> = Key::new("commit");
/// Differs after every change to what the catalog says of any file.
pub(super) const REVISION: Key<u64> = Key::new("revision");
/// Differs after a change that any generated note but a log may show. Most edits make none.
pub(super) const OUTLINE: Key<u64> = Key::new("outline");
/// The settings under which every file got its role. `None` while they are a mixture.
pub(super) const SETTINGS: Key<Option<ContentHash>> = Key::new("settings");
const NEXT_ID: Key<u64> = Key::new("next id");
/// The names of projects, by which scopes were read.
const REGISTRY: Key<BTreeMap<String, String>> = Key::new("registry");
const ROOT: Key<(u64, u64)> = Key::new("root");

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Commit {
    pub token: String,
    /// The token that tantivy had before this batch; `None` if the batch started it afresh.
    previous: Option<String>,
    ids: BTreeSet<u64>,
}

/// A sight that a save in progress can also give.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    Emptied,
    Vanished,
}

pub struct Refresh<'a> {
    pub extent: Extent,
    /// Files to hash whatever their fingerprints say.
    pub doubted: &'a (dyn Fn(&NotePath) -> bool + Sync),
    /// Losses to leave for a second look.
    pub waits_on: &'a (dyn Fn(&NotePath, Loss) -> bool + Sync),
    /// Believe even a vault that is suddenly empty.
    pub accepts_deletions: bool,
    /// Lorekeep just wrote these files, so log lines in them did not arrive from elsewhere.
    pub own_writes: bool,
}

impl Refresh<'_> {
    pub fn of(extent: Extent) -> Self {
        Self {
            extent,
            doubted: &|_| false,
            waits_on: &|_, _| false,
            accepts_deletions: false,
            own_writes: false,
        }
    }
}

#[derive(Debug, Default)]
pub struct Refreshed {
    /// The index was built from nothing, so no change was journalled.
    pub from_nothing: bool,
    pub has_changes: bool,
    /// Losses that were left for a second look.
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

impl Engine {
    /// What the disk holds and what the catalog remembers, read side by side.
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
        Ok(catalog.get(&REGISTRY)?.unwrap_or_default() == *self.settings.config.projects.names())
    }
}

impl Writer<'_> {
    pub fn refresh(&self, request: &Refresh) -> Result<Refreshed> {
        let commit = self.catalog.get(&COMMIT)?;
        let from_nothing = commit.is_none();
        let token = match Fulltext::token_in(&self.index.fulltext()) {
            Err(error) if error.is_damage() => None,
            token => token?,
        };
        let lag = match commit {
            _ if !self.engine.has_same_registry(&self.catalog)? => Lag::Everything,
            Some(commit) if token.as_ref() == Some(&commit.token) => Lag::None,
            Some(commit) if token.is_some() && token == commit.previous => Lag::Batch(commit.ids),
            _ => Lag::Everything,
        };
        let extent = if matches!(lag, Lag::None) { &request.extent } else { &Extent::Whole };

        let (scan, indexed) = self.engine.scan_beside(&self.catalog, extent)?;
        let lagging: BTreeSet<u64> =
            indexed.values().map(|row| row.id).filter(|&id| lag.covers(id)).collect();
        let roles = self.engine.settings.roles();
        let doubted =
            |path: &NotePath, row: &Indexed| lag.covers(row.id) || (request.doubted)(path);
        let survey = survey(indexed, scan.files, &scan.unlisted, |path| roles.of(path), doubted);
        let outcome = Refreshed {
            from_nothing,
            has_changes: false,
            waiting: Vec::new(),
            problems: scan.problems,
            temporary: scan.temporary,
            hard_linked: scan.hard_linked,
        };
        if survey.is_empty() && matches!(lag, Lag::None) {
            if *extent == Extent::Whole {
                self.stamp_settings(extent)?;
            }
            return Ok(outcome);
        }
        if !survey.vanished.is_empty() && !request.accepts_deletions {
            self.check_mounted()?;
        }

        let transaction = self.catalog.transaction()?;
        let mut batch = Batch::start(self, request, lag, lagging, outcome)?;
        batch.apply(survey)?;
        self.catalog.set(&REGISTRY, self.engine.settings.config.projects.names())?;
        self.stamp_settings(extent)?;
        let token = batch.seal(token)?;
        crash_point("before-catalog-commit");
        // The catalog's commit mostly waits for the disk, so the segments are written beside it.
        std::thread::scope(|scope| {
            let segments = batch.search.as_ref().map(|search| scope.spawn(|| search.write_ahead()));
            transaction.commit()?;
            let written = segments.map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)));
            Ok::<_, Error>(written.transpose()?)
        })?;
        crash_point("after-catalog-commit");
        if let (Some(search), Some(token)) = (batch.search, token) {
            search.commit(&token)?;
        }
        crash_point("after-fulltext-commit");
        // A mere search must not fail for this. The next pass does it again, and tells of a fault.
        let _ = self.follow_renames(&plan(&batch.before, &batch.after, &BTreeMap::new()));
        let undated: Vec<&NotePath> = batch.undated.iter().collect();
        self.engine.record_usage(&undated, |usage, time| usage.see(&undated, time));
        Ok(batch.outcome)
    }

    fn stamp_settings(&self, extent: &Extent) -> Result<()> {
        let (own, stored) = (self.engine.settings.stamp, self.catalog.get(&SETTINGS)?.flatten());
        if stored != Some(own) {
            self.catalog.set(&SETTINGS, &(*extent == Extent::Whole).then_some(own))?;
        }
        Ok(())
    }

    /// An unmounted drive leaves an empty folder where the vault was.
    pub(super) fn check_mounted(&self) -> Result<()> {
        let vault = &self.engine.vault;
        let state = vault.is_empty().and_then(|is_empty| Ok((is_empty, vault.identity()?)));
        let (is_empty, identity) = state.map_err(|cause| self.engine.vault_error(cause))?;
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

struct Batch<'a> {
    writer: &'a Writer<'a>,
    request: &'a Refresh<'a>,
    lag: Lag,
    /// Rows that the search index lacks, and that this batch has not yet put back.
    lagging: BTreeSet<u64>,
    /// Opened on first use: most batches only confirm fingerprints.
    search: Option<fulltext::Batch>,
    ids: BTreeSet<u64>,

    before: BTreeMap<NotePath, Version>,
    after: BTreeMap<NotePath, Version>,
    /// Memory notes whose age is known only from when they were first seen.
    undated: Vec<NotePath>,
    has_new_outline: bool,
    outcome: Refreshed,
}

impl<'a> Batch<'a> {
    fn start(
        writer: &'a Writer,
        request: &'a Refresh,
        lag: Lag,
        lagging: BTreeSet<u64>,
        outcome: Refreshed,
    ) -> Result<Self> {
        let (search, replayed) = match &lag {
            Lag::None => (None, BTreeSet::new()),
            Lag::Batch(ids) => (None, ids.clone()),
            Lag::Everything => {
                (Some(Fulltext::create(&writer.index.fulltext())?.batch()?), BTreeSet::new())
            }
        };
        let (ids, before, after, undated, has_new_outline) = Default::default();
        let mut batch = Self {
            writer,
            request,
            lag,
            lagging,
            search,
            ids,
            before,
            after,
            undated,
            has_new_outline,
            outcome,
        };
        for id in replayed {
            batch.search(id)?.remove(id);
        }
        Ok(batch)
    }

    /// The search index's batch, for a change to the document `id`.
    fn search(&mut self, id: u64) -> Result<&fulltext::Batch> {
        self.ids.insert(id);
        let search = match self.search.take() {
            Some(search) => search,
            None => {
                let vanished = || {
                    self.writer
                        .engine
                        .state_error(std::io::Error::other("the index was removed while in use"))
                };
                Fulltext::open(&self.writer.index.fulltext())?.ok_or_else(vanished)?.batch()?
            }
        };
        Ok(self.search.insert(search))
    }

    fn apply(&mut self, survey: Survey) -> Result<()> {
        let tasks = self.tasks(&survey)?;
        let engine = self.writer.engine;
        let mut vanished = survey.vanished;
        std::thread::scope(|scope| {
            let (sender, receiver) = std::sync::mpsc::sync_channel(1);
            let tasks = &tasks;
            scope.spawn(move || {
                chunks(tasks).try_for_each(|chunk| {
                    sender
                        .send(
                            chunk
                                .par_iter()
                                .map(|task| {
                                    (
                                        task,
                                        examine(
                                            &engine.vault,
                                            &engine.settings.config.projects,
                                            task,
                                        ),
                                    )
                                })
                                .collect::<Vec<_>>(),
                        )
                        .ok()
                })
            });
            let mut done = 0;
            for chunk in receiver {
                done += chunk.len();
                for (task, examined) in chunk {
                    match examined {
                        Examined::Same { fingerprint, settled } => {
                            self.writer.catalog.touch(task.id, fingerprint, settled)?
                        }
                        Examined::New(content) => self.store(task, *content)?,
                        Examined::Unreadable(problem) => self.outcome.problems.extend(problem),
                        Examined::Gone => vanished.push(task.path.clone()),
                    }
                }
                (engine.observer)(Progress::Indexing { done, total: tasks.len() });
            }
            Ok::<_, Error>(())
        })?;
        self.remove(vanished)
    }

    fn tasks(&self, survey: &Survey) -> Result<Vec<Task>> {
        let catalog = &self.writer.catalog;
        let first_free = catalog.get(&NEXT_ID)?.unwrap_or_default();
        let mut next_id = first_free;
        let mut tasks = Vec::with_capacity(survey.to_examine.len());
        for (path, role, observed) in survey.to_examine.iter().cloned() {
            let row = if self.outcome.from_nothing { None } else { catalog.file(&path)? };
            next_id += u64::from(row.is_none());
            let id = row.map_or(next_id, |row| row.id);
            tasks.push(Task { path, role, observed, id, row, unsearchable: self.lag.covers(id) });
        }
        if next_id != first_free {
            catalog.set(&NEXT_ID, &next_id)?;
        }
        Ok(tasks)
    }

    fn store(&mut self, task: &Task, content: Content) -> Result<()> {
        let catalog = &self.writer.catalog;
        let before = if task.row.is_some() { catalog.version(&task.path)? } else { None };
        let after = content
            .record
            .note
            .as_ref()
            .filter(|note| !note.meta.generated)
            .map(|note| &note.version);
        let was_emptied = after.is_some_and(|after| after.blank)
            && (task.row.is_some_and(|row| row.generated)
                || before.as_ref().is_some_and(|before| !before.blank));
        if was_emptied && (self.request.waits_on)(&task.path, Loss::Emptied) {
            self.outcome.waiting.push(task.path.clone());
            return Ok(());
        }
        // A file that the config newly includes or excludes was not created or removed.
        let is_edit = task.row.is_none() || before.is_some();
        if let Some(after) = after
            .filter(|after| is_edit && !self.outcome.from_nothing && before.as_ref() != Some(after))
        {
            self.after.insert(task.path.clone(), after.clone());
            self.journal(&task.path, before, None)?;
        }
        self.has_new_outline = self.has_new_outline
            || !task
                .row
                .map_or(Ok(false), |row| catalog.has_outline_of(row.id, &content.record))?;
        if let Some(row) = task.row {
            self.forget(row.id, row.role.is_note())?;
        }
        catalog.insert(task.id, &content.record)?;
        let config = &self.writer.engine.settings.config;
        let meta = content.record.note.as_ref().map(|note| &note.meta);
        if task.role == Role::Note
            && meta.is_some_and(|meta| meta.created.is_none() && config.is_memory(meta))
        {
            self.undated.push(task.path.clone());
        }
        if let Some(document) = content.document {
            self.search(task.id)?.add(document)?;
        }
        for line in content.log_lines {
            let arrived = !self.outcome.from_nothing && !self.request.own_writes;
            catalog.see_log_line(line.day, line.action.as_str(), &line.note, arrived)?;
            if let Some(from) = &line.from {
                catalog.see_log_line(line.day, MOVED_AWAY, from, arrived)?;
            }
        }
        self.outcome.problems.extend(content.unreadable);
        self.outcome.has_changes = true;
        Ok(())
    }

    fn remove(&mut self, vanished: Vec<NotePath>) -> Result<()> {
        let catalog = &self.writer.catalog;
        let mut versions = self.before.clone();
        for path in &vanished {
            versions.extend(catalog.version(path)?.map(|version| (path.clone(), version)));
        }
        // A note that was seen to arrive elsewhere is not coming back.
        let changes = plan(&versions, &self.after, &BTreeMap::new());
        let renamed: BTreeMap<&NotePath, &NotePath> = changes
            .iter()
            .filter_map(|change| Some((change.renamed_from()?, change.path())))
            .collect();
        for path in vanished {
            let Some(row) = catalog.file(&path)? else { continue };
            if row.role.is_note()
                && !renamed.contains_key(&path)
                && (self.request.waits_on)(&path, Loss::Vanished)
            {
                self.outcome.waiting.push(path);
                continue;
            }
            if let Some(version) = versions.remove(&path) {
                self.journal(&path, Some(version), renamed.get(&path).copied())?;
            }
            self.has_new_outline = true;
            self.forget(row.id, row.role.is_note())?;
        }
        Ok(())
    }

    fn forget(&mut self, id: u64, is_searchable: bool) -> Result<()> {
        if is_searchable {
            self.search(id)?.remove(id);
        }
        self.lagging.remove(&id);
        self.outcome.has_changes = true;
        Ok(self.writer.catalog.remove(id)?)
    }

    fn journal(
        &mut self,
        path: &NotePath,
        before: Option<Version>,
        moved_to: Option<&NotePath>,
    ) -> Result<()> {
        self.before.extend(before.clone().map(|version| (path.clone(), version)));
        let entry = JournalEntry {
            path: path.clone(),
            day: inject::now().date(),
            before,
            moved_to: moved_to.cloned(),
        };
        Ok(self.writer.catalog.append_to_journal(&entry)?)
    }

    /// Records the batch in the catalog, and gives the token for tantivy if it has changes.
    fn seal(&mut self, previous: Option<String>) -> Result<Option<String>> {
        let catalog = &self.writer.catalog;
        for &id in &self.lagging {
            if catalog.note_by_id(id)?.is_some() {
                catalog.distrust(id)?;
                self.has_new_outline = true;
            }
        }
        if self.has_new_outline {
            catalog.set(&OUTLINE, &random())?;
        }
        if self.outcome.has_changes {
            catalog.set(&REVISION, &random())?;
            if let Ok(identity) = self.writer.engine.vault.identity() {
                catalog.set(&ROOT, &identity)?;
            }
        }
        if self.search.is_none() {
            return Ok(None);
        }
        let token = ContentHash::of(format!("{}{}", random(), random())).short(32);
        let commit = match self.lag {
            Lag::Everything => {
                Commit { token: token.clone(), previous: None, ids: BTreeSet::new() }
            }
            _ => Commit { token: token.clone(), previous, ids: std::mem::take(&mut self.ids) },
        };
        catalog.set(&COMMIT, &commit)?;
        Ok(Some(token))
    }
}

/// Each `RandomState` has keys of its own, seeded by the operating system.
fn random() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

fn chunks(mut tasks: &[Task]) -> impl Iterator<Item = &[Task]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = tasks.iter().take(CHUNK_FILES).take_while(|task| {
            let has_room = bytes < CHUNK_BYTES;
            if let Observed::Present(fingerprint) = task.observed {
                bytes += fingerprint.size;
            }
            has_room
        });
        let (chunk, rest) = tasks.split_at(fitting.count());
        tasks = rest;
        (!chunk.is_empty()).then_some(chunk)
    })
}
