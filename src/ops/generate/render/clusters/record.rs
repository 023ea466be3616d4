//! The note that keeps the chosen subjects, so that they hold still and all devices share them.

use std::collections::BTreeMap;

use super::cores::Core;
use super::naming::{AND, name, name_parts};
use crate::config::Landmark;
use crate::markdown::text::{SEPARATOR, paragraphs, unescape};
use crate::markdown::{BlockSpec, Note, leading, without_wikilinks};
use crate::model::{NotePath, Value, counted};
use crate::ops::generate::render::by_name::ByName;
use crate::ops::generate::render::link::Linker;
use crate::ops::generate::render::roster::NameHash;
use crate::ops::generate::render::{Page, RenderInput};

pub const ABOUT: &str = "Lorekeep writes this list. Each line holds one subject in place, its central note first. To change a subject, give this note a list property with a link to its central note: “drop” takes its map away, and “pin” keeps it, or makes one. A pinned link’s label renames the map.";
pub const CHOSEN_AMONG: &str = "Linked when these were chosen: ";

/// What the note says, with its links as they are written.
#[derive(Debug, Default, Clone)]
pub struct SubjectRecord {
    cores: Vec<Line>,
    /// How many notes had links when the cores were chosen.
    pub(super) linked: usize,
    /// Each target, with the label that renames its subject.
    pub(super) pinned: Vec<(String, Option<String>)>,
    pub(super) dropped: Vec<String>,
    /// Notes that have moved since the links were written.
    moved: BTreeMap<NameHash, NotePath>,
}

#[derive(Debug, Default, Clone)]
struct Line {
    targets: Vec<String>,
    /// The labels of the first links, which make the subject's name.
    labels: Vec<String>,
}

impl Line {
    /// `None` for a line that someone typed.
    fn read(line: &str) -> Option<Self> {
        let (mut rest, mut read, mut is_naming) = (line.strip_prefix("- ")?, Self::default(), true);
        loop {
            let link = leading(rest).filter(|link| link.has_label)?;
            let label = || label_of(&rest[..rest.len() - link.rest.len()]);
            read.labels.extend(is_naming.then(label));
            read.targets.push(link.target);
            is_naming &= link.rest.starts_with(AND);
            match link.rest.strip_prefix(AND).or(link.rest.strip_prefix(SEPARATOR)) {
                Some(next) => rest = next,
                None => return link.rest.trim().is_empty().then_some(read),
            }
        }
    }
}

fn label_of(link: &str) -> String {
    match link
        .strip_prefix('[')
        .filter(|it| !it.starts_with('['))
        .and_then(|it| it.rsplit_once("]("))
    {
        Some((label, _)) => unescape(label),
        None => without_wikilinks(link.into()),
    }
}

impl SubjectRecord {
    pub fn read<'a>(
        note: &Note,
        moves: impl Iterator<Item = (&'a NotePath, &'a NotePath)>,
    ) -> Self {
        let block = note.blocks.iter().find(|it| it.spec == BlockSpec::Page);
        let content = block.map(|it| note.block_text(it)).unwrap_or_default();
        let count =
            content.lines().find_map(|line| line.strip_prefix(CHOSEN_AMONG)).unwrap_or_default();
        let details = note.details();
        let links = |key| {
            details.values(key).flat_map(Value::texts).map(|text| match leading(text) {
                Some(link) => (link.target, link.has_label.then(|| label_of(text))),
                // YAML takes the brackets of a link without quotes for lists.
                None => text
                    .split_once('|')
                    .map_or((text.into(), None), |it| (it.0.into(), Some(it.1.into()))),
            })
        };
        Self {
            cores: content.lines().filter_map(Line::read).collect(),
            linked: count.replace(|c: char| !c.is_ascii_digit(), "").parse().unwrap_or_default(),
            pinned: links("pin").collect(),
            dropped: links("drop").map(|(target, _)| target).collect(),
            moved: moves.map(|(from, to)| (NameHash::of(from), to.clone())).collect(),
        }
    }

    /// Whether a core or a property links to a note of this name.
    pub fn names(&self, path: &NotePath) -> bool {
        let targets = self.cores.iter().flat_map(|line| &line.targets).chain(&self.dropped);
        let mut targets = targets.chain(self.pinned.iter().map(|it| &it.0));
        let name = NameHash::of(path);
        targets.any(|it| NameHash::of_target(it) == name)
    }

    /// Less the notes that are gone or withheld, and the cores that have none left.
    pub(super) fn cores(&self, input: &RenderInput, names: &ByName) -> Vec<Core> {
        let (host, mut seen) = (Landmark::Subjects.path(input), foldhash::HashSet::default());
        let core = |Line { targets, labels }: &Line| {
            let nodes = targets.iter().map(|it| self.find(input, names, &host, it));
            let nodes: Vec<_> = nodes.map(|it| it.filter(|node| seen.insert(*node))).collect();
            let named_after = nodes.iter().take(labels.len()).flatten().count().max(1);
            Core {
                nodes: nodes.into_iter().flatten().collect(),
                named_after,
                former_name: Some(labels.join(AND)),
            }
        };
        self.cores.iter().map(core).filter(|core| !core.nodes.is_empty()).collect()
    }

    pub(super) fn find(
        &self,
        input: &RenderInput,
        names: &ByName,
        host: &NotePath,
        target: &str,
    ) -> Option<usize> {
        let (items, name) = (input.notes.items(), NameHash::of_target(target));
        match input.files.resolve(host, target).or(self.moved.get(&name)) {
            Some(path) => names.all(NameHash::of(path)).find(|it| items[*it].note.path == *path),
            None => names.all(name).next(),
        }
    }
}

pub fn page(input: &RenderInput, cores: &[Core], linked: usize) -> Page {
    let path = Landmark::Subjects.path(input);
    let linker = Linker::new(input, &path);
    let line = |core: &Core| {
        let link = |node: usize, label: Option<String>| {
            let note = &input.notes.items()[node].note;
            linker.link(&note.path, label.as_deref().unwrap_or(note.title()))
        };
        let (mut labels, name) = (name_parts(input, core), name(input, core));
        if labels.join(AND) != name {
            labels = vec![name];
        }
        let others = core.nodes.iter().skip(labels.len()).filter_map(|it| link(*it, None));
        let naming: Vec<_> =
            core.nodes.iter().zip(labels).filter_map(|it| link(*it.0, Some(it.1))).collect();
        let cells: Vec<_> =
            [naming.join(AND)].into_iter().chain(others).filter(|it| !it.is_empty()).collect();
        (!cells.is_empty()).then(|| format!("- {}\n", cells.join(SEPARATOR)))
    };
    let count = format!("{CHOSEN_AMONG}{}", counted(linked, "note"));
    let parts = [ABOUT.to_owned(), cores.iter().filter_map(line).collect(), count];
    Page { content: paragraphs(linker.home().into_iter().chain(parts)), path }
}
