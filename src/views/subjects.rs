//! What a map can be about, and which notes belong to each project, tag and topic family.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::entries::ARCHIVED;
use super::listing::{Listing, Section};
use super::order;
use super::roster::Item;
use crate::model::{Kind, capitalised, fold};

/// Else a tag would cost the square of its length, since each parent repeats the one before.
const DEEPEST_PARENT: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    Project,
    /// A list that outgrew the vault index.
    Overflow,
    Folder,
    Tag,
    Topic,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Subject {
    pub sort: Sort,
    pub name: String,
}

/// A subject's list of notes, laid out but not yet named or written.
pub struct Map<'a> {
    pub subject: Subject,
    pub listing: Listing<'a>,
    /// The subfolders that have maps of their own.
    pub children: Vec<Map<'a>>,
}

impl<'a> Map<'a> {
    pub fn new(sort: Sort, name: &str, listing: Listing<'a>) -> Self {
        Self { subject: Subject { sort, name: name.to_owned() }, listing, children: Vec::new() }
    }

    /// How many notes it leads to.
    pub fn size(&self) -> usize {
        self.listing.size() + self.children.iter().map(Self::size).sum::<usize>()
    }

    /// How many generated notes it takes.
    pub fn cost(&self) -> usize {
        1 + self.listing.parts.len() + self.children.iter().map(Self::cost).sum::<usize>()
    }
}

/// The notes of one subject, in order.
pub struct Group<'a> {
    pub subject: Subject,
    pub items: Vec<&'a Item>,
}

impl<'a> Group<'a> {
    pub fn into_map(self) -> Map<'a> {
        let listing = match self.subject.sort {
            Sort::Project => Listing::new(by_kind(&self.items)),
            _ => Listing::flat(self.items),
        };
        Map::new(self.subject.sort, &self.subject.name, listing)
    }
}

pub fn projects<'a>(items: &'a [Item]) -> Vec<Group<'a>> {
    group(Sort::Project, items, |item| item.note.scope.projects().iter().map(String::as_str))
}

pub fn topics<'a>(items: &'a [Item]) -> Vec<Group<'a>> {
    group(Sort::Topic, items, |item| item.note.topic_key.as_ref().and_then(|key| key.family()))
}

pub fn tags<'a>(items: &'a [Item]) -> Vec<Group<'a>> {
    let spellings: HashSet<&String> = items.iter().flat_map(|item| &item.note.tags).collect();
    let folded: HashMap<&String, String> =
        spellings.into_iter().map(|tag| (tag, fold(tag))).collect();
    let mut groups = group(Sort::Tag, items, |item| {
        let tags = item.note.tags.iter().map(|tag| folded[tag].trim_matches('/'));
        tags.filter(|tag| !tag.is_empty() && !sets_scope(tag)).flat_map(|tag| {
            tag.match_indices('/').take(DEEPEST_PARENT).map(|(end, _)| &tag[..end]).chain([tag])
        })
    });
    // A parent holds its child's notes, so with as many it would repeat the child's map.
    let repeats: HashSet<(String, usize)> = groups
        .iter()
        .filter_map(|child| {
            Some((child.subject.name.rsplit_once('/')?.0.to_owned(), child.items.len()))
        })
        .collect();
    groups.retain(|tag| !repeats.contains(&(tag.subject.name.clone(), tag.items.len())));
    groups
}

/// Such a tag says where a note applies, and not what it is about.
fn sets_scope(tag: &str) -> bool {
    matches!(
        (tag, tag.split_once(['/', ':'])),
        ("all" | "global", _) | (_, Some(("project" | "client", _) | ("scope", "global")))
    )
}

/// In no particular order.
fn group<'a, 'n, Names: IntoIterator<Item = &'n str>>(
    sort: Sort,
    items: &'a [Item],
    names_of: impl Fn(&'a Item) -> Names,
) -> Vec<Group<'a>> {
    let mut groups: HashMap<&str, Vec<&Item>> = HashMap::default();
    for item in items {
        for name in names_of(item) {
            let members = groups.entry(name).or_default();
            if members.last().is_none_or(|&last| !std::ptr::eq(last, item)) {
                members.push(item);
            }
        }
    }
    let group = |(name, items): (&str, _)| Group {
        subject: Subject { sort, name: name.to_owned() },
        items,
    };
    groups.into_iter().map(group).collect()
}

/// A section for each kind, then the notes of no kind, then the archived ones.
fn by_kind<'a>(items: &[&'a Item]) -> Vec<Section<'a>> {
    let mut shelves: BTreeMap<(u8, Option<&Kind>), Vec<&Item>> = BTreeMap::new();
    for &item in items {
        let shelf = match &item.note.kind {
            _ if item.note.is_archived() => (2, None),
            None => (1, None),
            Some(kind) => (0, Some(kind)),
        };
        shelves.entry(shelf).or_default().push(item);
    }
    let has_kinds = shelves.keys().any(|(_, kind)| kind.is_some());
    let section = |((rank, kind), items): ((u8, Option<&Kind>), Vec<&'a Item>)| {
        let heading = match kind {
            Some(kind) => capitalised(kind.as_str()),
            None if items[0].note.is_archived() => ARCHIVED.to_owned(),
            None if has_kinds => "Other notes".to_owned(),
            None => String::new(),
        };
        let name = kind.map_or("", Kind::as_str);
        Section { heading, key: [vec![rank], order::key(name, name)].concat(), items }
    };
    let mut sections: Vec<Section> = shelves.into_iter().map(section).collect();
    sections.sort_by(|a, b| a.key.cmp(&b.key));
    sections
}
