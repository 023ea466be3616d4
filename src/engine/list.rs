//! Lists the notes that pass a filter.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::{Reader, Result};
use crate::catalog::NoteRow;
use crate::config::Registry;
use crate::links::Resolver;
use crate::model::{Filter, Kind, NoteMeta, NotePath, Role};

/// Which notes a search or a list takes.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub filter: Filter,
    /// Folded. Takes this client's notes, and those limited to none.
    pub client: Option<String>,
    /// Both ends count.
    pub since: Option<Date>,
    pub until: Option<Date>,
    /// Also generated notes that nobody wrote in.
    pub generated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linked {
    Either,
    /// No other note or canvas links to it.
    Orphan,
}

impl Selection {
    /// With the project under the name that the index knows it by.
    pub(super) fn registered(&self, registry: &Registry) -> Self {
        let mut selection = self.clone();
        selection.filter.project =
            self.filter.project.as_ref().map(|name| registry.canonical(name));
        selection
    }

    /// Asking for the kinds that only Lorekeep writes is asking for generated notes.
    pub(super) fn wants_generated(&self) -> bool {
        self.generated || self.filter.kind.as_ref().is_some_and(Kind::is_generated)
    }

    pub(super) fn takes(&self, row: &NoteRow) -> bool {
        row.role.is_note()
            && (row.meta.authored || self.wants_generated())
            && self.filter.matches(&row.meta)
            && self.client.as_ref().is_none_or(|client| row.meta.scope.serves(client))
            && self.since.is_none_or(|since| day_of(row).is_some_and(|day| day >= since))
            && self.until.is_none_or(|until| day_of(row).is_some_and(|day| day <= until))
    }
}

/// What the note says of itself comes first, since a clone or a copy resets file times.
pub(super) fn day_of(row: &NoteRow) -> Option<Date> {
    let modified = || Timestamp::from_nanosecond(row.fingerprint.modified.into()).ok();
    let declared = row.meta.updated.or(row.meta.created);
    declared.or_else(|| Some(TimeZone::system().to_datetime(modified()?))).map(|time| time.date())
}

impl Reader<'_> {
    /// Sorted by path.
    pub fn list(&self, selection: &Selection, linked: Linked) -> Result<Vec<NoteMeta>> {
        let selection = selection.registered(&self.engine.settings.config.projects);
        let mut rows = self.catalog.notes()?;
        rows.retain(|row| self.takes(&selection, row));
        if linked == Linked::Orphan {
            let targets = self.linked_files(|_| true)?;
            rows.retain(|row| row.role != Role::Template && !targets.contains(&row.meta.path));
        }
        Ok(rows.into_iter().map(|row| row.meta).collect())
    }

    /// The files that another links to, among the sources that `counts`.
    pub(super) fn linked_files(
        &self,
        counts: impl Fn(&NotePath) -> bool,
    ) -> Result<HashSet<NotePath>> {
        let resolver = Resolver::new(self.catalog.paths()?);
        let mut linked = HashSet::new();
        for (source, targets) in
            self.catalog.links()?.into_iter().filter(|(source, _)| counts(source))
        {
            let files = targets.iter().filter_map(|target| resolver.resolve(&source, target));
            linked.extend(files.filter(|&file| *file != source).cloned());
        }
        Ok(linked)
    }
}
