//! Each block's last answer, with what tells whether a changed file can affect it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;

use crate::engine::{EDITS, Result, Snapshot, Transaction};
use crate::markdown::BlockSpec;
use crate::model::{ContentHash, Filter, NotePath};
use crate::ops::bases::View;
use crate::ops::generate::render::{Entry, NameHash};
use crate::ops::generate::withheld::Withheld;
use crate::ops::search::may_match;
use crate::query::SearchQuery;
use crate::store::fulltext::{LabelFilter, Query};
use crate::testing::clock;

/// After more changes than this, testing each block against each costs more than rendering it.
const MOST_CHANGES: usize = 200;

pub struct Answer {
    pub content: String,
    pub fault: Option<String>,
    pub is_volatile: bool,
    /// Sorted. Every file that was taken or linked to, also past the block's limit.
    pub names: Vec<NameHash>,
    pub watch: Watch,
}

/// Which other files would enter a block.
pub enum Watch {
    /// By their metadata alone.
    List(Filter),
    Notes(Filter, SearchQuery),
    Base(Box<View>),
    Any,
    /// Only an edit of the block's own note changes it.
    Host,
}

impl Answer {
    pub fn new(content: String, mut names: Vec<NameHash>, watch: Watch) -> Self {
        names.sort_unstable();
        Self { content, fault: None, is_volatile: false, names, watch }
    }

    fn is_list(&self) -> bool {
        matches!(self.watch, Watch::List(_))
    }

    fn names_any(&self, files: &[NameHash]) -> bool {
        files.iter().any(|name| self.names.binary_search(name).is_ok())
    }

    /// In doubt, it does. A file with an id above `newest` is new.
    fn would_take(&self, snapshot: &Snapshot, path: &NotePath, newest: u64) -> bool {
        let takes = match &self.watch {
            Watch::Any => Ok(true),
            Watch::List(_) | Watch::Host => Ok(false),
            Watch::Base(view) => snapshot.entry(path).and_then(|entry| {
                // A file that comes or goes can redirect the links that the base compares.
                let redirects = view.needs().other_files && entry.is_none_or(|it| it.id > newest);
                Ok(redirects || view.takes(snapshot, path)?)
            }),
            Watch::Notes(filter, query) => snapshot.note(path).and_then(|row| {
                let row = if path.is_note() { row } else { snapshot.attachment(path)? };
                let row = row.filter(|row| filter.matches(&row.meta));
                row.map_or(Ok(false), |row| {
                    Ok(may_match(snapshot, query, &row)? && has_a_word(snapshot, query, row.id)?)
                })
            }),
        };
        takes.unwrap_or(true)
    }
}

/// Only the index knows a word's forms and corrections.
fn has_a_word(snapshot: &Snapshot, query: &SearchQuery, id: u64) -> Result<bool> {
    let found =
        || snapshot.match_keywords(&Query::parse(query.keywords()), &LabelFilter::default());
    Ok(!query.needs_keywords() || found()?.matches.iter().any(|it| it.id == id))
}

#[derive(Default)]
pub struct BlockCache {
    answers: BTreeMap<NotePath, Vec<(BlockSpec, Answer)>>,
    /// The revision of [`EDITS`] that the views have seen.
    edits: u64,
    /// The highest id of a file at that revision.
    newest: u64,
    /// The day, and the rules that withhold files.
    basis: Option<(Date, Option<ContentHash>)>,
    /// A view was dropped, and has not been rendered again.
    has_stale_views: bool,
}

impl BlockCache {
    /// Takes the answers that are still needed, so that those of removed blocks go.
    pub(super) fn successor(&self) -> Self {
        Self { edits: self.edits, newest: self.newest, basis: self.basis, ..Self::default() }
    }

    pub(super) fn take(&mut self, host: &NotePath, spec: &BlockSpec) -> Option<Answer> {
        let own = self.answers.get_mut(host)?;
        Some(own.swap_remove(own.iter().position(|it| it.0 == *spec)?).1)
    }

    pub(super) fn put(&mut self, host: &NotePath, spec: &BlockSpec, answer: Answer) {
        self.answers.entry(host.clone()).or_default().push((spec.clone(), answer));
    }

    pub(super) fn has_views(&self) -> bool {
        self.answers.values().flatten().any(|it| !it.1.is_list())
    }

    /// `entries` are those at `paths`, whose metadata has changed.
    pub fn drop_stale_lists(&mut self, paths: &[NotePath], entries: &[Entry]) {
        let names: Vec<_> = paths.iter().map(NameHash::of).collect();
        self.drop_where(|_, answer| match &answer.watch {
            Watch::List(filter) => {
                answer.names_any(&names) || entries.iter().any(|it| filter.matches(&it.note))
            }
            _ => false,
        });
    }

    pub(super) fn drop_stale_views(
        &mut self,
        transaction: &Transaction,
        withheld: &Withheld,
    ) -> Result<()> {
        let basis = Some((clock::now().date(), withheld.signature));
        if std::mem::replace(&mut self.basis, basis) != basis {
            self.answers.clear();
        }
        self.are_views_current(transaction).map(drop)
    }

    /// Drops the views that the edits since the last call can affect.
    pub fn are_views_current(&mut self, transaction: &Transaction) -> Result<bool> {
        let changed =
            transaction.changed_since(&EDITS, self.edits)?.filter(|it| it.len() <= MOST_CHANGES);
        let newest = std::mem::replace(&mut self.newest, transaction.newest_id()?);
        self.has_stale_views |= match changed {
            _ if !self.has_views() => false,
            None => self.drop_where(|_, answer| !answer.is_list()),
            Some(paths) if paths.is_empty() => false,
            Some(paths) => {
                let (whole, none) = (transaction.snapshot_as_indexed()?, BTreeSet::new());
                let names: Vec<_> = paths.iter().map(NameHash::of).collect();
                self.drop_where(|host, answer| {
                    let affects = |path: &NotePath| {
                        path == host
                            || answer.would_take(&whole.for_block(host, &none), path, newest)
                    };
                    !answer.is_list() && (answer.names_any(&names) || paths.iter().any(affects))
                })
            }
        };
        if transaction.workspace().cache().is_some() {
            self.edits = transaction.track(&EDITS)?;
        }
        Ok(!self.has_stale_views)
    }

    /// Whether any was dropped.
    fn drop_where(&mut self, is_stale: impl Fn(&NotePath, &Answer) -> bool) -> bool {
        let dropped = self
            .answers
            .iter_mut()
            .map(|(host, own)| own.extract_if(.., |it| is_stale(host, &it.1)).count());
        dropped.sum::<usize>() > 0
    }
}
