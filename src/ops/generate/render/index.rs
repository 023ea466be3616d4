//! The vault index: the way in to every other generated note, and through them to every note.

use std::collections::{HashMap, HashSet};

use super::card::Card;
use super::draft::Pages;
use super::entries::section;
use super::link::Linker;
use super::listing::{Listing, PAGE};
use super::maps::MapPaths;
use super::plan::{Plan, Rest};
use super::subjects::{Map, Sort};
use super::{Page, RenderInput, SortedNotes, chart, entries, files};
use crate::config::Landmark;
use crate::markdown::text::{SEPARATOR, paragraphs};
use crate::model::{Filterable, NoteMeta, NotePath, counted};

/// More maps of one sort than this share a paragraph, so that the index fits a few screens.
const LONGEST_COLUMN: usize = 20;

const SECTIONS: [(Sort, &str); 5] = [
    (Sort::Project, "Projects"),
    (Sort::Hub, "Hubs"),
    (Sort::Folder, "Folders"),
    (Sort::Topic, "Topics"),
    (Sort::Tag, "Tags"),
];

/// `pages` are all the others. A list that is too long for the index is added to them.
pub fn page(input: &RenderInput, plan: &Plan, atlas: &mut MapPaths, pages: &mut Pages) -> Page {
    let path = Landmark::VaultIndex.path(input);
    let mut index = Index { linker: Linker::new(input, &path), atlas, pages };
    let clusters: Vec<&Map> = plan
        .chosen
        .iter()
        .filter(|map| map.subject.sort == Sort::Cluster)
        .chain(plan.repeats.iter().map(|it| &it.0))
        .collect();
    let mut parts = vec![index.top(plan), section("Your maps", index.own_maps())];
    parts.push(section("Subjects", index.subjects(&clusters)));
    parts.push(chart::draw(&clusters));
    for (sort, heading) in SECTIONS {
        let rest = match &plan.rest {
            Rest::Mapped(map) if sort == Sort::Folder => Some(map),
            _ => None,
        };
        let maps = plan.chosen.iter().filter(|map| map.subject.sort == sort);
        parts.push(section(heading, index.maps(heading, rest, maps)));
    }
    if let Rest::InIndex(map) = &plan.rest {
        let has_folders = plan.chosen.iter().any(|map| map.subject.sort == Sort::Folder);
        let list = entries::sections(&index.linker, &map.listing, 0..map.size(), "###");
        parts.push(section(if has_folders { "Other notes" } else { "Notes" }, list));
    }
    parts.push(section(files::HEADING, index.files(plan)));
    parts.push(section("Retired pages", index.retired("Retired pages", &path)));
    parts.push(input.limits.to_owned());
    Page { content: paragraphs(parts), path }
}

struct Index<'i, 'a> {
    linker: Linker<'i>,
    atlas: &'i mut MapPaths<'a>,
    pages: &'i mut Pages,
}

impl Index<'_, '_> {
    fn top(&self, plan: &Plan) -> String {
        let RenderInput { config, notes, .. } = self.linker.input;
        let mut parts = vec![counted(notes.len(), "note")];
        parts.extend(config.logs.then(|| self.linker.landmark(Landmark::LogIndex)));
        parts.extend(config.health.then(|| self.linker.landmark(Landmark::Health)));
        parts.extend(plan.has_garden.then(|| self.linker.landmark(Landmark::Garden)));
        parts.extend(plan.subject_record.iter().map(|_| self.linker.landmark(Landmark::Subjects)));
        parts.join(SEPARATOR)
    }

    /// The notes that are named or tagged as maps and have a map's links, those with most first.
    fn own_maps(&self) -> String {
        const FEWEST_LINKS: usize = 5;
        const MOST_SHOWN: usize = 10;
        let is_map = |note: &Card| {
            let is =
                |name: &str, words: &[&str]| words.iter().any(|it| name.eq_ignore_ascii_case(it));
            let stem = note.path.stem();
            stem.split([' ', '-', '_']).any(|word| is(word, &["moc"]))
                || note.path.folder().is_empty() && is(stem, &["home", "index", "_index", "readme"])
                || note
                    .tags()
                    .any(|tag| is(tag.rsplit('/').next().unwrap_or(tag), &["moc", "mocs"]))
                || note.path.folder().split('/').any(|folder| is(folder, &["moc", "mocs", "maps"]))
                || note.kind().is_some_and(|kind| is(kind.as_str(), &["moc", "map"]))
        };
        let items = self.linker.input.notes.items().iter();
        let mut maps: Vec<_> =
            items.filter(|it| it.links.len() >= FEWEST_LINKS && is_map(&it.note)).collect();
        maps.sort_by_key(|it| {
            (!it.note.path.folder().is_empty(), std::cmp::Reverse(it.links.len()))
        });
        maps.truncate(MOST_SHOWN);
        entries::list(&self.linker, &maps, None)
    }

    /// The largest first, each with its size and the notes to start from.
    fn subjects(&mut self, maps: &[&Map]) -> String {
        let line = |map: &&Map| {
            let link = self.linker.mention(&self.atlas.path(&map.subject), &map.subject.name);
            let starts = map.listing.slice(0..map.size()).take(1).flat_map(|it| it.1);
            let starts: Vec<_> =
                starts.map(|it| self.linker.mention(&it.note.path, it.note.title())).collect();
            format!("- **{link}** ({}): {}\n", map.size(), starts.join(SEPARATOR))
        };
        let mut maps = maps.to_vec();
        maps.sort_by_key(|map| std::cmp::Reverse(map.size()));
        maps.iter().map(line).collect()
    }

    fn files(&mut self, plan: &Plan) -> String {
        let all = self.linker.input.notes.files();
        let Some(map) = plan.chosen.iter().find(|map| map.subject.sort == Sort::Files) else {
            return files::list(&self.linker, &Vec::from_iter(all));
        };
        let link = self.linker.mention(&self.atlas.path(&map.subject), &map.subject.name);
        format!("- {link}: {}\n", counted(all.len(), "file"))
    }

    /// Links to `first`, and then to `maps` by name.
    fn maps<'m>(
        &mut self,
        heading: &str,
        first: Option<&Map>,
        maps: impl Iterator<Item = &'m Map<'m>>,
    ) -> String {
        let mut descriptions = HashMap::new();
        let mut as_note = |map: &Map| {
            let path = self.atlas.path(&map.subject);
            let description = map.lead.and_then(|it| entries::summary(self.linker.input, &it.note));
            descriptions.extend(description.map(|it| (path.clone(), it)));
            NoteMeta {
                title: map.subject.name.clone(),
                summary: Some(counted(map.size(), "note")),
                ..NoteMeta::named(path)
            }
        };
        let first = first.map(&mut as_note);
        let notes: Vec<NoteMeta> = maps.map(as_note).collect();
        if notes.len() > PAGE {
            return self.overflow(heading, notes.into_iter().chain(first).collect());
        }
        let notes = SortedNotes::new(notes);
        let first = first.as_ref().map(Card::of);
        let links = first.iter().chain(notes.items().iter().map(|item| &item.note)).map(|note| {
            (
                self.linker.mention(&note.path, note.title()),
                note.summary().unwrap_or_default(),
                descriptions.get(&note.path),
            )
        });
        if notes.len() <= LONGEST_COLUMN {
            let line = |(link, count, description)| match description {
                Some(description) => format!("- {link} ({count}): {description}\n"),
                None => format!("- {link}: {count}\n"),
            };
            return links.map(line).collect();
        }
        let brief = |(link, count, _): (String, &str, _)| {
            format!("{link} ({})", count.split_once(' ').map_or(count, |(number, _)| number))
        };
        links.map(brief).collect::<Vec<_>>().join(SEPARATOR)
    }

    /// The generated notes that only someone's text keeps alive, and that nothing else links to.
    fn retired(&mut self, heading: &str, own_path: &NotePath) -> String {
        let input = self.linker.input;
        let logs = input.logs.iter().filter(|_| input.config.logs).map(|log| &log.path);
        let pages = self.pages.worded.iter().map(|page| &page.path).chain(&self.pages.unchanged);
        let linked: HashSet<&NotePath> = pages.chain(logs).chain([own_path]).collect();
        let notes = input.written_in.iter().filter(|note| !linked.contains(&note.path));
        let notes: Vec<NoteMeta> = notes.cloned().collect();
        if notes.len() > PAGE {
            return self.overflow(heading, notes);
        }
        entries::list(&self.linker, &Vec::from_iter(SortedNotes::new(notes).items()), None)
    }

    /// Moves a list to pages of its own, and gives the line that leads there.
    fn overflow(&mut self, heading: &str, notes: Vec<NoteMeta>) -> String {
        let notes = SortedNotes::new(notes);
        let name = format!("All {}", heading.to_lowercase());
        let map = Map::new(Sort::Overflow, &name, Listing::flat(notes.items().iter().collect()));
        let drafts = self.atlas.draft(&map);
        self.pages.worded.extend(drafts.iter().map(|draft| draft.word(self.linker.input)));
        let link = self.linker.mention(&self.atlas.path(&map.subject), &name);
        format!("- {link}: {}\n", counted(notes.len(), "note"))
    }
}
