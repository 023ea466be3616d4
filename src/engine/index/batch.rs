//! Reads the files that a survey found changed, and updates the catalog and the search index.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use tracing::debug;

use super::boilerplate::settle_summaries;
use super::examine::{Examined, Parsed, Task, examine};
use super::reconcile::plan;
use super::trail::{EDITS, METADATA, TrailChanges, random};
use super::{IndexCommit, Lag, NEXT_ID, REVISION, ROOT, Refreshed, moved};
use crate::engine::{COMMIT, Error, Loss, Progress, Refresh, Result, Survey, Transaction};
use crate::model::{ContentHash, NotePath, Observed, Role, Version};
use crate::store::catalog::{FileRow, OpeningKey};
use crate::store::fulltext::{self, Fulltext};
use crate::store::state::IndexedChange;
use crate::store::state::sqlite::StoreError;
use crate::testing::clock;

/// Files are parsed a chunk at a time, which bounds memory whatever the vault's size.
const CHUNK_FILES: usize = 256;
const CHUNK_BYTES: u64 = 4 << 20;

pub(super) struct Batch<'a> {
    transaction: &'a Transaction<'a>,
    request: &'a Refresh<'a>,
    lag: Lag,
    /// Rows that the search index lacks, and that this batch has not yet put back.
    lagging: BTreeSet<u64>,
    /// Opened on first use: most batches only confirm fingerprints.
    pub search: Option<fulltext::Batch>,
    ids: BTreeSet<u64>,

    pub before: BTreeMap<NotePath, Version>,
    pub after: BTreeMap<NotePath, Version>,
    /// Memory notes whose age is known only from when they were first seen.
    pub undated: Vec<NotePath>,
    /// Those of the notes that came, changed or went.
    opening_keys: BTreeSet<OpeningKey>,
    metadata_changes: TrailChanges,
    edits: TrailChanges,
    changes: Vec<IndexedChange>,
    pub outcome: Refreshed,
}

impl<'a> Batch<'a> {
    pub(super) fn start(
        transaction: &'a Transaction,
        request: &'a Refresh,
        lag: Lag,
        lagging: BTreeSet<u64>,
        outcome: Refreshed,
    ) -> Result<Self> {
        let (search, replayed) = match &lag {
            Lag::None => (None, BTreeSet::new()),
            Lag::Batch(ids) => (None, ids.clone()),
            Lag::Everything => {
                (Some(Fulltext::create(&transaction.index.fulltext())?), BTreeSet::new())
            }
        };
        let (ids, before, after, undated) = Default::default();
        let mut batch = Self {
            transaction,
            request,
            lag,
            lagging,
            search,
            ids,
            before,
            after,
            undated,
            opening_keys: BTreeSet::new(),
            metadata_changes: TrailChanges::At(Vec::new()),
            edits: TrailChanges::At(Vec::new()),
            changes: Vec::new(),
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
            None => fulltext::Batch::begin(&self.transaction.index.fulltext())?,
        };
        Ok(self.search.insert(search))
    }

    pub(super) fn apply(&mut self, survey: Survey) -> Result<()> {
        let tasks = self.tasks(&survey)?;
        let workspace = self.transaction.workspace;
        let pdfs = &workspace.pdf_cache();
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
                                        examine(&workspace.vault, &workspace.settings, pdfs, task),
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
                            self.transaction.catalog.touch(task.id, fingerprint, settled)?
                        }
                        Examined::New(content) => self.store(task, *content)?,
                        Examined::Unreadable(problem) => self.outcome.problems.extend(problem),
                        Examined::Gone => vanished.push(task.path.clone()),
                    }
                }
                workspace.report(Progress::Indexing { done, total: tasks.len() });
            }
            Ok::<_, Error>(())
        })?;
        // Before the removals too, since a note's own words help to tell where it moved.
        self.settle_summaries()?;
        self.remove(vanished)?;
        self.settle_summaries()
    }

    fn settle_summaries(&mut self) -> Result<()> {
        for path in settle_summaries(self.transaction, std::mem::take(&mut self.opening_keys))? {
            self.metadata_changes.add(&path);
            self.edits.add(&path);
        }
        Ok(())
    }

    fn tasks(&self, survey: &Survey) -> Result<Vec<Task>> {
        let catalog = &self.transaction.catalog;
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

    fn store(&mut self, task: &Task, content: Parsed) -> Result<()> {
        let catalog = &self.transaction.catalog;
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
        if was_emptied && (self.request.should_recheck)(&task.path, Loss::Emptied) {
            self.outcome.waiting.push(task.path.clone());
            return Ok(());
        }
        let is_output = content.record.note.as_ref().is_some_and(|note| note.meta.generated);
        let is_refill = after.is_some()
            && before.as_ref() == after
            && task.row.is_some_and(|row| row.role == task.role);
        if !is_output && !is_refill || task.unsearchable {
            self.edits.add(&task.path);
        }
        // A file that the config newly includes or excludes was not created or removed.
        let is_edit = task.row.is_none() || before.is_some();
        if let Some(after) = after
            .filter(|after| is_edit && !self.outcome.from_nothing && before.as_ref() != Some(after))
        {
            self.after.insert(task.path.clone(), after.clone());
            self.record_change(&task.path, before, None);
        }
        let has_metadata = |row: FileRow| catalog.has_metadata_of(row.id, &content.record);
        if matches!(self.metadata_changes, TrailChanges::At(_))
            && !task.row.map_or(Ok(false), has_metadata)?
        {
            self.metadata_changes.add(&task.path);
        }
        if let Some(row) = task.row {
            self.forget(row.id, row.role.is_searched())?;
        }
        catalog.insert(task.id, &content.record)?;
        self.opening_keys.extend(content.record.note.as_ref().and_then(|note| note.opening_key));
        let config = &self.transaction.workspace.settings.config;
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
        let catalog = &self.transaction.catalog;
        let mut versions = self.before.clone();
        for path in &vanished {
            versions.extend(catalog.version(path)?.map(|version| (path.clone(), version)));
        }
        // A note that was seen to arrive elsewhere is not coming back.
        let mut changes = plan(&versions, &self.after, &BTreeMap::new());
        let origins = moved::origins(catalog, &changes)?;
        if !origins.is_empty() {
            changes = plan(&versions, &self.after, &origins);
        }
        let renamed: BTreeMap<&NotePath, &NotePath> = changes
            .iter()
            .filter_map(|change| Some((change.renamed_from()?, change.path())))
            .collect();
        for path in vanished {
            let Some(row) = catalog.file(&path)? else { continue };
            if row.role.is_note()
                && !renamed.contains_key(&path)
                && (self.request.should_recheck)(&path, Loss::Vanished)
            {
                self.outcome.waiting.push(path);
                continue;
            }
            if let Some(version) = versions.remove(&path) {
                self.record_change(&path, Some(version), renamed.get(&path).copied());
            }
            self.metadata_changes.add(&path);
            if !row.generated {
                self.edits.add(&path);
            }
            self.forget(row.id, row.role.is_searched())?;
        }
        Ok(())
    }

    fn forget(&mut self, id: u64, is_searchable: bool) -> Result<()> {
        if is_searchable {
            self.search(id)?.remove(id);
        }
        self.lagging.remove(&id);
        self.opening_keys.extend(self.transaction.catalog.opening_key(id)?);
        self.outcome.has_changes = true;
        Ok(self.transaction.catalog.remove(id)?)
    }

    fn record_change(
        &mut self,
        path: &NotePath,
        before: Option<Version>,
        moved_to: Option<&NotePath>,
    ) {
        self.before.extend(before.clone().map(|version| (path.clone(), version)));
        let entry = IndexedChange {
            path: path.clone(),
            day: clock::now().date(),
            before,
            moved_to: moved_to.cloned(),
        };
        self.changes.push(entry);
    }

    /// Records the batch in the catalog, and gives the token for tantivy if it has changes.
    pub(super) fn seal(&mut self, previous: Option<String>) -> Result<Option<String>> {
        let catalog = &self.transaction.catalog;
        // Before the catalog commits: a change that is recorded twice counts once.
        if !self.changes.is_empty() {
            match self.transaction.output() {
                Err(Error::Store(StoreError::Newer(_))) => debug!("a newer Lorekeep keeps the log"),
                output => output?.append_changes(&self.changes)?,
            }
        }
        for &id in &self.lagging {
            if let Some(row) = catalog.note_by_id(id)? {
                catalog.invalidate(id)?;
                self.metadata_changes.add(&row.meta.path);
            }
        }
        self.transaction.extend_trail(&METADATA, &self.metadata_changes, random())?;
        self.transaction.extend_trail(&EDITS, &self.edits, random())?;
        if self.outcome.has_changes {
            let now = jiff::Timestamp::now().as_microsecond().unsigned_abs();
            catalog.set(&REVISION, &now.max(self.transaction.revision()?.wrapping_add(1)))?;
            if let Ok(identity) = self.transaction.workspace.vault.identity() {
                catalog.set(&ROOT, &identity)?;
            }
        }
        if self.search.is_none() {
            return Ok(None);
        }
        let token = ContentHash::of(format!("{}{}", random(), random())).short(32);
        let commit = match self.lag {
            Lag::Everything => {
                IndexCommit { token: token.clone(), previous: None, ids: BTreeSet::new() }
            }
            _ => IndexCommit { token: token.clone(), previous, ids: std::mem::take(&mut self.ids) },
        };
        catalog.set(&COMMIT, &commit)?;
        Ok(Some(token))
    }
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

/// Takes the place of an action where the catalog records the old path of a logged rename.
pub const MOVED_AWAY: &str = "moved away";
