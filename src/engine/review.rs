//! Uses of notes, and the advice that follows from them.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::{Engine, Error, Reader, Result};
use crate::durable;
use crate::inject;
use crate::memory::lifecycle::{Advice, advise};
use crate::model::{NoteMeta, NotePath, Role, Usage};
use crate::usage::{Churn, UsageStore};

const PASSING: std::time::Duration = std::time::Duration::from_millis(150);

impl Engine {
    /// An opening or an injection. Appearing among hits is no use.
    pub fn count_uses(&self, paths: &[&NotePath]) {
        self.record_usage(paths, |usage, time| usage.count_uses(paths, time));
    }

    /// As [`Self::count_uses`], but gives the counts up rather than wait long for the store.
    pub fn count_uses_in_passing(&self, paths: &[&NotePath]) {
        let (engine, (done, waiting)) = (self.unobserved(), std::sync::mpsc::channel());
        let paths: Vec<NotePath> = paths.iter().copied().cloned().collect();
        let _ = std::thread::Builder::new().spawn(move || {
            engine.count_uses(&paths.iter().collect::<Vec<_>>());
            done.send(())
        });
        let _ = waiting.recv_timeout(PASSING);
    }

    /// A count that cannot be written is no reason to fail the work that it counts.
    pub(super) fn record_usage<T>(
        &self,
        subjects: &[T],
        record: impl Fn(&mut UsageStore, Timestamp) -> durable::Result<()>,
    ) {
        if !subjects.is_empty() {
            let _ = self.with_usage(|usage| record(usage, inject::now().timestamp()));
        }
    }

    pub(super) fn with_usage<T>(
        &self,
        work: impl Fn(&mut UsageStore) -> durable::Result<T>,
    ) -> Result<T> {
        let file = self.state.usage_store();
        durable::despite_damage(&file, || work(&mut UsageStore::open(&file)?)).map_err(Error::Usage)
    }

    pub(super) fn usage(&self) -> Result<HashMap<String, Usage>> {
        self.ask_usage(UsageStore::all)
    }

    pub(super) fn churn(&self) -> Result<Churn> {
        self.ask_usage(UsageStore::churn)
    }

    pub(super) fn ask_usage<T: Default>(
        &self,
        question: impl Fn(&UsageStore) -> durable::Result<T>,
    ) -> Result<T> {
        match self.state.usage_store().exists() {
            true => self.with_usage(|usage| question(usage)),
            false => Ok(T::default()),
        }
    }
}

impl Reader<'_> {
    /// The queue: by action, then the most used and the longest waiting first.
    pub fn review(&self) -> Result<Vec<(NoteMeta, Advice)>> {
        let (config, today) = (&self.engine.settings.config, inject::now().date());
        let (rows, usage) = (self.catalog.notes()?, self.engine.usage()?);
        let silent: HashSet<&NotePath> = (rows.iter())
            .filter(|row| row.meta.is_archived() || row.role == Role::Template)
            .map(|row| &row.meta.path)
            .collect();
        let linked = self.linked_files(|source| !silent.contains(source))?;
        let advice = |note: &NoteMeta| {
            let usage = usage.get(note.path.as_str()).copied().unwrap_or_default();
            Some((note.clone(), advise(note, usage, linked.contains(&note.path), config, today)?))
        };
        let mut queue: Vec<_> = rows
            .iter()
            .filter(|row| row.role == Role::Note && self.gives(row))
            .filter_map(|row| advice(&row.meta))
            .collect();
        queue.sort_by_key(|(_, advice)| {
            (advice.action, std::cmp::Reverse((advice.uses, advice.days)))
        });
        Ok(queue)
    }
}
