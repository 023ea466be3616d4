//! Lays out the maps of folders.

use std::cmp::Reverse;

use super::listing::{Listing, PAGE, Section, WORTH_A_PAGE};
use super::roster::{Item, NameHash};
use super::subjects::{Group, Map, Sort};
use crate::markdown::order;

/// The notes that lie directly in one folder.
pub struct Folder<'a> {
    path: &'a str,
    key: Vec<u8>,
    items: Vec<&'a Item>,
}

impl<'a> Folder<'a> {
    /// The note in the folder that has its name, or else its index or README.
    fn own_note(&self) -> Option<&'a Item> {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        [name, "index", "_index", "readme"].into_iter().find_map(|name| self.note_named(name))
    }

    fn note_named(&self, name: &str) -> Option<&'a Item> {
        let hash = NameHash::of_stem(name);
        let mut namesakes = self.items.iter().copied().filter(|it| it.name == hash);
        namesakes.find(|it| it.note.path.stem().eq_ignore_ascii_case(name))
    }

    /// The folder's own note comes first, and daily notes go by month, the newest first.
    fn sections(&self, heading: String, lead: Option<&Item>) -> Vec<Section<'a>> {
        const FEWEST_DAILY_NOTES: usize = 10;
        let day = |item: &Item| item.note.day();
        let (mut daily, mut items): (Vec<&Item>, Vec<&Item>) =
            self.items.iter().partition(|it| day(it).is_some());
        if daily.len() < FEWEST_DAILY_NOTES {
            (daily, items) = (Vec::new(), self.items.clone());
        }
        let own = self.own_note();
        let is = |item: &Item, other: Option<&Item>| other.is_some_and(|it| std::ptr::eq(it, item));
        if let Some(position) = items.iter().position(|it| is(it, own)) {
            items[..=position].rotate_right(1);
        }
        [&mut items, &mut daily].into_iter().for_each(|list| list.retain(|it| !is(it, lead)));
        daily.sort_by_cached_key(|it| Reverse(day(it)));
        let month = |item: &Item| day(item).map(|it| it.date().first_of_month());
        let months = daily.chunk_by(|one, next| month(one) == month(next)).filter_map(|items| {
            let month = month(items[0])?;
            let name = month.strftime("%B %Y");
            Some(Section {
                heading: if heading.is_empty() {
                    name.to_string()
                } else {
                    format!("{heading} / {name}")
                },
                key: [&self.key[..], &month.year().to_be_bytes(), &month.month().to_be_bytes()]
                    .concat(),
                items: items.to_vec(),
            })
        });
        let months: Vec<_> = months.collect();
        [Section { heading, key: self.key.clone(), items }].into_iter().chain(months).collect()
    }
}

/// Each folder is followed by those below it.
pub fn sorted(groups: Vec<Group>) -> Vec<Folder> {
    let mut folders: Vec<Folder> = (groups.into_iter())
        .map(|Group { subject, items }| Folder {
            path: &subject.name,
            key: order::folder_key(&subject.name),
            items,
        })
        .collect();
    folders.sort_unstable_by(|a, b| a.key.cmp(&b.key));
    folders
}

/// A folder with everything below it.
#[derive(Clone, Copy)]
pub struct Tree<'f, 'a> {
    /// Empty for the whole vault.
    pub path: &'a str,
    folders: &'f [Folder<'a>],
}

impl<'f, 'a> Tree<'f, 'a> {
    pub fn vault(folders: &'f [Folder<'a>]) -> Self {
        Self { path: "", folders }
    }

    pub fn size(self) -> usize {
        self.folders.iter().map(|folder| folder.items.len()).sum()
    }

    pub fn branches(self) -> impl Iterator<Item = Self> {
        let branch_of = move |folder: &Folder<'a>| {
            let below = self.relative(folder.path);
            let deeper = below.find('/').map_or(0, |slash| below.len() - slash);
            &folder.path[..folder.path.len() - deeper]
        };
        self.folders
            .chunk_by(move |a, b| branch_of(a) == branch_of(b))
            .map(move |folders| Self { path: branch_of(&folders[0]), folders })
            .filter(move |branch| branch.path != self.path)
    }

    /// Past one page, every large subfolder gets a map of its own. Taking only as many as needed
    /// would let two of like size swap places with each new note. A subfolder whose map
    /// `is_linked` has one too.
    pub fn map(self, vault: Self, is_linked: &impl Fn(&str) -> bool) -> Map<'a> {
        let overflows = self.size() > PAGE;
        let mapped_in = |branch: Self| match overflows && branch.size() >= WORTH_A_PAGE {
            true if !is_linked(branch.path) => vec![branch.core()],
            _ => branch.linked(is_linked),
        };
        let mapped: Vec<Self> = self.branches().flat_map(mapped_in).collect();
        let children = mapped.iter().map(|tree| tree.map(vault, is_linked)).collect();
        let lead = self.lead(vault);
        let listing = self.listing_without(&mapped, lead);
        Map { children, lead, ..Map::new(Sort::Folder, self.path, listing) }
    }

    /// The topmost folders here whose map a note links to.
    pub fn linked(self, is_linked: &impl Fn(&str) -> bool) -> Vec<Self> {
        if is_linked(self.path) {
            return vec![self];
        }
        self.branches().flat_map(|branch| branch.linked(is_linked)).collect()
    }

    /// The folder's own note, or else the one of its name that lies beside it.
    fn lead(self, vault: Self) -> Option<&'a Item> {
        let folder = |path: &str| vault.folders.iter().find(|it| it.path == path);
        let (parent, name) = self.path.rsplit_once('/').unwrap_or(("", self.path));
        folder(self.path).and_then(Folder::own_note).or_else(|| folder(parent)?.note_named(name))
    }

    /// The notes outside `mapped` but for `lead`, with subfolders as headings.
    pub fn listing_without(self, mapped: &[Self], lead: Option<&Item>) -> Listing<'a> {
        let mut is_mapped = vec![false; self.folders.len()];
        for tree in mapped {
            let start = self.folders.partition_point(|folder| folder.key < tree.folders[0].key);
            is_mapped[start..start + tree.folders.len()].fill(true);
        }
        let kept = self.folders.iter().zip(is_mapped).filter(|(_, is_mapped)| !is_mapped);
        let sections =
            kept.flat_map(|(folder, _)| folder.sections(spaced(self.relative(folder.path)), lead));
        Listing::new(sections.collect())
    }

    /// The deepest folder that holds nearly all of this one. Maps of the folders on the way
    /// would hold little but a link to the next.
    fn core(self) -> Self {
        let size = self.size();
        let mut core = self;
        while size > PAGE
            && let Some(branch) = core.branches().find(|branch| size - branch.size() < WORTH_A_PAGE)
        {
            core = branch;
        }
        core
    }

    fn relative(self, path: &'a str) -> &'a str {
        path[self.path.len()..].trim_start_matches('/')
    }
}

/// A folder's path as a heading or label shows it.
pub fn spaced(path: &str) -> String {
    path.replace('/', " / ")
}
