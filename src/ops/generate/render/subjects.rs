//! What a map can be about, and which of those a note belongs to.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;

use super::entries::ARCHIVED;
use super::listing::{Listing, Section};
use super::roster::Item;
use crate::markdown::order;
use crate::model::{Filterable, Kind, NoteMeta, capitalised, fold};

/// Without a bound, a tag would cost the square of its length: each parent repeats the one before.
const DEEPEST_PARENT: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    Project,
    /// A list that outgrew the vault index.
    Overflow,
    /// Canvases, bases and PDFs.
    Files,
    Folder,
    /// Notes that link to one another. Users know these as subjects.
    Cluster,
    /// Notes whose `categories`, `up` or `parent` link to one note.
    Hub,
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
    /// For a cluster, those that it links to most.
    pub neighbours: Vec<Subject>,
    /// For a folder, the note that describes it. It is not in the listing.
    pub lead: Option<&'a Item>,
    /// For a top-level folder, its canvases, bases and PDFs.
    pub files: Vec<&'a Item>,
}

impl<'a> Map<'a> {
    pub fn new(sort: Sort, name: &str, listing: Listing<'a>) -> Self {
        Self {
            subject: Subject { sort, name: name.to_owned() },
            listing,
            children: Vec::new(),
            neighbours: Vec::new(),
            lead: None,
            files: Vec::new(),
        }
    }

    /// How many notes it leads to.
    pub fn size(&self) -> usize {
        let below = self.children.iter().map(Self::size).sum::<usize>();
        self.listing.size() + self.lead_inside().iter().len() + below
    }

    /// A folder's note may also lie beside the folder, and is then another map's.
    fn lead_inside(&self) -> Option<&'a Item> {
        self.lead.filter(|it| it.note.path.folder() == self.subject.name)
    }

    /// The same for two maps of the same notes.
    pub fn signature(&self) -> (usize, u64) {
        let own = self.listing.slice(0..self.listing.size()).flat_map(|it| it.1);
        let own = own.copied().chain(self.lead_inside());
        let hashes = own.map(|item| FixedState::default().hash_one(item.stamp));
        (
            self.size(),
            hashes
                .chain(self.children.iter().map(|it| it.signature().1))
                .fold(0, u64::wrapping_add),
        )
    }

    /// How many generated notes it takes.
    pub fn cost(&self) -> usize {
        1 + self.listing.parts.len() + self.children.iter().map(Self::cost).sum::<usize>()
    }
}

/// The notes of one subject, in order.
pub struct Group<'a> {
    pub subject: &'a Subject,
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

/// Each once: the folder that it lies in and its projects. Unless it is private, also its hubs, its
/// topic's family, and its tags with their parents.
pub fn of(note: &NoteMeta) -> Vec<Subject> {
    let subject = |sort, name: &str| Subject { sort, name: name.to_owned() };
    let mut subjects = vec![subject(Sort::Folder, note.path.folder())];
    subjects.extend(note.scope.projects().iter().map(|name| subject(Sort::Project, name)));
    if note.private {
        return subjects;
    }
    subjects.extend(note.hubs.iter().map(|name| subject(Sort::Hub, name)));
    let family = note.topic_key.as_ref().and_then(|key| key.family());
    subjects.extend(family.map(|name| subject(Sort::Topic, name)));
    for tag in note.tags.iter().map(|tag| fold(tag)) {
        let tag = tag.trim_matches('/');
        if !tag.is_empty() && !sets_scope(tag) {
            let parents = tag.match_indices('/').take(DEEPEST_PARENT).map(|(end, _)| &tag[..end]);
            subjects.extend(parents.chain([tag]).map(|name| subject(Sort::Tag, name)));
        }
    }
    subjects.sort_unstable();
    subjects.dedup();
    subjects
}

/// A parent holds its child's notes, so with as many it would repeat the child's map.
pub fn without_repeats(mut tags: Vec<Group>) -> Vec<Group> {
    let repeats: HashSet<(&str, usize)> = tags
        .iter()
        .filter_map(|child| Some((child.subject.name.rsplit_once('/')?.0, child.items.len())))
        .collect();
    tags.retain(|tag| !repeats.contains(&(tag.subject.name.as_str(), tag.items.len())));
    tags
}

/// Such a tag says where a note applies, and not what it is about.
fn sets_scope(tag: &str) -> bool {
    matches!(
        (tag, tag.split_once(['/', ':'])),
        ("all" | "global", _) | (_, Some(("project" | "client", _) | ("scope", "global")))
    )
}

/// A section for each kind, then the notes of no kind, then the archived ones.
fn by_kind<'a>(items: &[&'a Item]) -> Vec<Section<'a>> {
    let mut shelves: BTreeMap<(u8, Option<&Kind>), Vec<&Item>> = BTreeMap::new();
    for &item in items {
        let place = match item.note.kind() {
            _ if item.note.is_archived() => (2, None),
            None => (1, None),
            Some(kind) => (0, Some(kind)),
        };
        shelves.entry(place).or_default().push(item);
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
