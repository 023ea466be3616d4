//! Renders indexes, maps, the health note and logs. Never reads the clock or the disk.
//!
//! `plan` chooses the maps that fit the budget, `listing` cuts long lists into pages, and `names`
//! gives each page a file. Whatever comes from a note reaches a page through `text` or `link`.

mod annotations;
mod by_name;
mod card;
mod chart;
mod citations;
mod clusters;
mod draft;
mod entries;
mod files;
mod folders;
mod garden;
mod health;
mod index;
mod link;
mod listing;
mod log;
mod maps;
mod names;
mod plan;
mod roster;
mod seal;
mod subjects;
mod sync_status;
#[cfg(test)]
mod tests;
mod typed;
mod view;

use std::collections::BTreeSet;

use self::draft::Pages;
use crate::config::GenerateConfig;
use crate::markdown::{BlockSpec, Resolver};
use crate::model::{ContentHash, Filter, NoteMeta, NotePath, Problem};

pub use self::annotations::{Listed, names_in, typed_since, typed_text};
pub use self::clusters::SubjectRecord;
pub use self::draft::RenderCache;
pub use self::files::is_listed;
pub use self::garden::also_wants;
pub use self::listing::PAGE;
pub use self::log::LogEntry;
pub use self::maps::folder_map;
pub use self::roster::{Entry, NameHash, SortedNotes};
pub use self::sync_status::{Backup, Notice, SyncStatus};
pub use self::typed::typed_lines;
pub use self::view::{ViewAnswer, ViewGroup, ViewRows};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum LinkStyle {
    #[default]
    Wiki,
    Markdown,
}

/// Everything that generated notes depend on.
pub struct RenderInput<'a> {
    pub config: &'a GenerateConfig,
    pub link_style: LinkStyle,
    /// The notes to map: no template, excluded file or generated note.
    pub notes: &'a SortedNotes,
    /// Generated notes that someone wrote in. Those that are no longer a page stay reachable.
    pub written_in: &'a [NoteMeta],
    /// Every file whose base name a generated note must not take: all but our own pages and logs.
    pub files: &'a Resolver,
    /// The log notes that exist.
    pub logs: &'a [LogNote],
    /// Problems that follow from the notes alone, less clashes and copies; sorted.
    pub problems: &'a [Problem],
    /// Each group of live notes that claim one topic, owner first; sorted.
    pub clashes: &'a [Vec<NotePath>],
    /// Each group of identical copies; sorted.
    pub copies: &'a [Vec<NotePath>],
    /// The comment that carries the config's limits, or nothing.
    pub limits: &'a str,
    /// The subjects as they were last chosen, and what the owner says of them.
    pub subjects: &'a SubjectRecord,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LogNote {
    /// `2026-05`
    pub month: String,
    pub project: Option<String>,
    pub path: NotePath,
}

/// A generated note that should exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Page {
    pub path: NotePath,
    /// The content of its one block: whole lines, ending in `\n`.
    pub content: String,
}

impl RenderInput<'_> {
    /// The vault index (first), project indexes, maps, the log index and the health note. `held`
    /// gives the hash of what a page holds now.
    pub fn pages(
        &self,
        earlier: &mut RenderCache,
        held: impl Fn(&NotePath) -> Option<ContentHash>,
        targets_of: garden::TargetsOf,
    ) -> Pages {
        if !self.config.enabled {
            return Pages::default();
        }
        let names = by_name::ByName::new(self.notes.items());
        let plan = plan::Plan::new(self, &names);
        let mut atlas = maps::MapPaths::new(self, plan.maps());
        plan.repeats.iter().for_each(|(map, original)| atlas.share(&map.subject, original));
        let drafts = plan.maps().flat_map(|map| atlas.draft(map)).collect();
        let mut pages = earlier.finish(self, drafts, held);
        pages.worded.extend(plan.subject_record.clone());
        pages.worded.extend(plan.has_garden.then(|| garden::page(self, &names, targets_of)));
        if self.config.logs {
            pages.worded.push(log::index(self));
        }
        if self.config.health {
            pages.worded.push(health::page(self));
        }
        if self.config.vault_index {
            let index = index::page(self, &plan, &mut atlas, &mut pages);
            pages.worded.insert(0, index);
        }
        pages
    }
    /// The content of a block in the note at `host`, which does not list itself, and the names of
    /// all notes that it takes.
    pub fn list(
        &self,
        host: &NotePath,
        filter: &Filter,
        left_out: &BTreeSet<NotePath>,
    ) -> (String, Vec<NameHash>) {
        entries::block(self, host, filter, left_out)
    }
    pub fn view(&self, host: &NotePath, answer: ViewAnswer) -> String {
        view::content(&link::Linker::new(self, host), answer)
    }
    /// Where a log that does not exist yet belongs.
    pub fn new_log(&self, month: &str, project: Option<&str>) -> LogNote {
        let path = names::log_path(self, month, project);
        LogNote { month: month.to_owned(), project: project.map(str::to_owned), path }
    }
    /// A log's block with `entries` added. Every line already there is kept, and an entry that it
    /// holds already (same day, action and note, however its link is spelled now) is not repeated.
    pub fn extend_log(&self, log: &LogNote, content: &str, entries: &[log::LogEntry]) -> String {
        log::extend(self, log, content, entries)
    }
}

/// The whole text of a new generated note: its properties (`generated: lorekeep`, `kind: index` or
/// `log`) and its block, and nothing else, so that any other text is someone's own.
pub fn new_note(spec: &BlockSpec, content: &str) -> String {
    let kind = if matches!(spec, BlockSpec::Log { .. }) { "log" } else { "index" };
    format!("---\ngenerated: lorekeep\nkind: {kind}\n---\n{}", spec.wrap(content))
}

/// What a page's block holds once its subject is gone but someone's text keeps the note alive.
pub const RETIRED_PAGE: &str =
    "Lorekeep no longer lists anything here. The note stays because someone wrote in it.\n";
