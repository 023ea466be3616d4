//! The notes to map, in the order in which lists show them. Each layout goes through all of them,
//! so what it needs of a note is computed once and stored compactly.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::card::Card;
use super::citations::Citations;
use super::subjects::{self, Group, Subject};
use crate::markdown::order::{self, KeyStart};
use crate::markdown::{file_key, target_key};
use crate::model::{NoteMeta, NotePath, fold};

/// A note with its place in the order: by title, then by path.
pub struct Item {
    pub note: Card,
    key_start: KeyStart,
    /// Changes whenever the note's line in a list may change.
    pub stamp: u64,
    pub name: NameHash,
    /// The names that it links to, sorted.
    pub links: Box<[NameHash]>,
    /// The note's subjects, by their numbers in the roster.
    subjects: SmallVec<[u32; 4]>,
}

impl Item {
    /// For a list in an order of its own.
    pub fn alone(note: &NoteMeta) -> Self {
        Self {
            note: Card::of(note),
            key_start: KeyStart::of(&order::key(&note.title, note.path.as_str())),
            stamp: 0,
            name: NameHash::of(&note.path),
            links: Box::default(),
            subjects: SmallVec::new(),
        }
    }

    fn key(&self) -> Vec<u8> {
        order::key(self.note.title(), self.note.path.as_str())
    }

    /// Whether the two titles sort alike.
    pub fn has_title_of(&self, other: &Self) -> bool {
        let by_start = self.key_start.has_text_of(&other.key_start);
        by_start.unwrap_or_else(|| order::have_same_text(&self.key(), &other.key()))
    }

    /// How many leading bits the two sort keys share.
    pub fn shared_bits(&self, other: &Self) -> usize {
        let by_start = self.key_start.shared_bits(&other.key_start);
        by_start.unwrap_or_else(|| order::shared_bits(&self.key(), &other.key()))
    }

    pub fn links_to(&self, other: &Self) -> bool {
        self.links.binary_search(&other.name).is_ok()
    }
}

/// The same for all files with one name, and for the links to them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameHash(u64);

impl NameHash {
    pub fn of(path: &NotePath) -> Self {
        Self(FixedState::default().hash_one(file_key(path)))
    }

    pub fn of_stem(stem: &str) -> Self {
        Self(FixedState::default().hash_one(fold(stem)))
    }

    pub fn of_target(target: &str) -> Self {
        Self(FixedState::default().hash_one(target_key(target)))
    }
}

/// A file to map.
pub struct Entry {
    pub note: NoteMeta,
    /// Its link targets as they are written.
    pub targets: Vec<String>,
    /// False for canvases and private notes.
    pub shows_links: bool,
}

impl From<NoteMeta> for Entry {
    fn from(note: NoteMeta) -> Self {
        Self { note, targets: Vec::new(), shows_links: false }
    }
}

#[derive(Default)]
pub struct SortedNotes {
    items: Vec<Item>,
    /// Canvases, bases and PDFs.
    files: Vec<Item>,
    citations: Citations,
    subjects: HashMap<Subject, u32>,
    last_stamp: u64,
}

impl SortedNotes {
    pub fn new(notes: Vec<NoteMeta>) -> Self {
        let mut roster = Self::default();
        roster.replace(&[], notes.into_iter().map(Entry::from).collect());
        roster
    }

    /// Takes the files a batch at a time, so that their full metadata is never held all at once.
    pub fn load<E>(batches: impl Iterator<Item = Result<Vec<Entry>, E>>) -> Result<Self, E> {
        let mut roster = Self::default();
        for entries in batches {
            roster.append(&entries?);
        }
        roster.sort();
        Ok(roster)
    }

    /// Applies the additions, removals and edits at `paths`. `entries` are those to map among them.
    pub fn replace(&mut self, paths: &[NotePath], entries: Vec<Entry>) {
        let names: HashSet<_> = paths.iter().map(NameHash::of).collect();
        let paths: HashSet<&NotePath> = paths.iter().collect();
        paths.iter().for_each(|path| self.citations.remove_unshown(path));
        let mut stays = |item: &mut Item| {
            if !names.contains(&item.name) {
                return true;
            }
            // How a link is spelled depends on the other files of that name.
            self.last_stamp += 1;
            item.stamp = self.last_stamp;
            let is_replaced = paths.contains(&item.note.path);
            if is_replaced {
                self.citations.remove(&item.links);
            }
            !is_replaced
        };
        self.items.retain_mut(&mut stays);
        self.files.retain_mut(&mut stays);
        if !entries.is_empty() {
            self.append(&entries);
            self.sort();
        }
    }

    fn append(&mut self, entries: &[Entry]) {
        let examine = |entry: &Entry| {
            let mut links: Vec<_> =
                entry.targets.iter().map(|it| NameHash::of_target(it)).collect();
            links.sort_unstable();
            links.dedup();
            (Item::alone(&entry.note), Box::from(&links[..]), subjects::of(&entry.note))
        };
        let examined: Vec<_> = entries.par_iter().map(examine).collect();
        for (entry, (mut item, links, subjects)) in entries.iter().zip(examined) {
            let number = |subject| {
                let next = self.subjects.len() as u32;
                *self.subjects.entry(subject).or_insert(next)
            };
            item.subjects = subjects.into_iter().map(number).collect();
            self.last_stamp += 1;
            item.stamp = self.last_stamp;
            if entry.shows_links {
                item.links = links;
                self.citations.add(&item.links);
            } else if !entry.targets.is_empty() {
                self.citations.add_unshown(item.note.path.clone(), links);
            }
            if item.note.path.is_note() { &mut self.items } else { &mut self.files }.push(item);
        }
    }

    fn sort(&mut self) {
        for list in [&mut self.items, &mut self.files] {
            // The stable sort is faster on a list that is nearly sorted.
            list.sort_by_key(|item| item.key_start);
            let ties = list.chunk_by_mut(|one, next| one.key_start == next.key_start);
            ties.for_each(|tie| tie.sort_by_cached_key(Item::key));
        }
    }

    /// Each subject that has notes, in no particular order.
    pub(super) fn groups(&self) -> Vec<Group<'_>> {
        let mut members = vec![Vec::new(); self.subjects.len()];
        for item in &self.items {
            item.subjects.iter().for_each(|&number| members[number as usize].push(item));
        }
        let group = |(subject, &number): (_, &u32)| Group {
            subject,
            items: std::mem::take(&mut members[number as usize]),
        };
        self.subjects.iter().map(group).filter(|group| !group.items.is_empty()).collect()
    }

    pub(super) fn items(&self) -> &[Item] {
        &self.items
    }

    pub(super) fn files(&self) -> &[Item] {
        &self.files
    }

    pub(super) fn citations(&self) -> &Citations {
        &self.citations
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }
}
