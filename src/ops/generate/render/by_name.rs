//! Finds the notes to map by the name in a link.

use foldhash::HashMap;

use super::roster::{Item, NameHash};

pub struct ByName {
    /// The position of the first note with each name.
    first: HashMap<NameHash, u32>,
    /// For each note, the position of its next namesake.
    next: Vec<Option<u32>>,
}

impl ByName {
    pub fn new(items: &[Item]) -> Self {
        let (mut first, mut next) = (HashMap::default(), vec![None; items.len()]);
        first.reserve(items.len());
        for (position, item) in items.iter().enumerate().rev() {
            next[position] = first.insert(item.name, position as u32);
        }
        Self { first, next }
    }

    /// The positions of the notes with this name, in order.
    pub fn all(&self, name: NameHash) -> impl Iterator<Item = usize> + Clone {
        let first = self.first.get(&name).copied();
        std::iter::successors(first, |it| self.next[*it as usize]).map(|it| it as usize)
    }
}
