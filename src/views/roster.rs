//! The notes to map, in the order in which lists show them.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use rayon::prelude::*;

use super::order;
use crate::links::file_key;
use crate::model::{NoteMeta, NotePath};

/// A note with its place in the order: by title, then by path.
pub struct Item {
    pub note: NoteMeta,
    pub key: Vec<u8>,
    /// Stays the same only for as long as the note's line in a list must.
    pub stamp: u64,
    /// Shared by namesakes.
    name: u64,
}

impl Item {
    pub fn has_title_of(&self, other: &Self) -> bool {
        order::text_part(&self.key) == order::text_part(&other.key)
    }
}

#[derive(Default)]
pub struct Roster {
    items: Vec<Item>,
    last_stamp: u64,
}

impl Roster {
    pub const EMPTY: &'static Self = &Self { items: Vec::new(), last_stamp: 0 };

    pub fn new(notes: Vec<NoteMeta>) -> Self {
        let mut roster = Self::default();
        roster.add(notes);
        roster
    }

    /// Takes in that files came, went or changed at `paths`. `notes` are those to map among them.
    pub fn replace(&mut self, paths: &[NotePath], notes: Vec<NoteMeta>) {
        let names: HashSet<u64> = paths.iter().map(name).collect();
        let paths: HashSet<&NotePath> = paths.iter().collect();
        self.items.retain_mut(|item| {
            if !names.contains(&item.name) {
                return true;
            }
            // How a link is spelled depends on the other files of that name.
            self.last_stamp += 1;
            item.stamp = self.last_stamp;
            !paths.contains(&item.note.path)
        });
        self.add(notes);
    }

    fn add(&mut self, notes: Vec<NoteMeta>) {
        if notes.is_empty() {
            return;
        }
        let first = self.last_stamp + 1;
        self.last_stamp += notes.len() as u64;
        self.items.par_extend(notes.into_par_iter().enumerate().map(|(number, note)| Item {
            key: order::key(&note.title, note.path.as_str()),
            stamp: first + number as u64,
            name: name(&note.path),
            note,
        }));
        // The stable sort is the one that gains from the order that is there.
        self.items.sort_by(|a, b| a.key.cmp(&b.key));
    }

    pub(super) fn items(&self) -> &[Item] {
        &self.items
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }
}

fn name(path: &NotePath) -> u64 {
    FixedState::default().hash_one(file_key(path))
}
