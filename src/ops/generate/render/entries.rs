//! Writes the lines that list notes, for pages and for the blocks in people's own notes.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::RenderInput;
use super::card::Card;
use super::link::Linker;
use super::listing::{Listing, PAGE};
use super::roster::{Item, NameHash};
use crate::markdown::text;
use crate::model::{Filter, Filterable, NotePath, Status, fold, shorten};

pub const NO_MATCH: &str = "No notes match.";

/// The heading over a project's archived notes, where they need no mark of their own.
pub const ARCHIVED: &str = "Archived";

/// What the top of the vault is called among folders.
pub const ROOT: &str = "Vault root";

/// In characters: with its link, a summary takes about two lines of Obsidian's default width.
const LONGEST_SUMMARY: usize = 120;

pub fn block(
    input: &RenderInput,
    host: &NotePath,
    filter: &Filter,
    left_out: &BTreeSet<NotePath>,
) -> (String, Vec<NameHash>) {
    // A vault may have hundreds of blocks, so a folder's name is folded once for all its notes.
    let by_folder = Filter { folder: filter.folder.clone(), ..Filter::default() };
    let by_note = Filter { folder: None, project: None, ..filter.clone() };
    let in_project =
        |note: &Card| filter.project.as_ref().is_none_or(|name| note.projects().contains(name));
    let mut folders = HashMap::default();
    let mut items: Vec<&Item> = Vec::new();
    for item @ Item { note, .. } in input.notes.items() {
        let in_folder = filter.folder.is_none()
            || *folders.entry(note.path.folder()).or_insert_with(|| by_folder.matches(note));
        if in_folder
            && in_project(note)
            && by_note.matches(note)
            && note.path != *host
            && !left_out.contains(&note.path)
        {
            items.push(item);
        }
    }

    let shown = &items[..items.len().min(PAGE)];
    let list = list(&Linker::new(input, host), shown, filter.status.as_ref());
    let ending = match items.len() - shown.len() {
        0 if items.is_empty() => NO_MATCH.to_owned(),
        0 => String::new(),
        more => text::and_more(more, "note"),
    };
    (text::paragraphs([list, ending]), items.iter().map(|item| item.name).collect())
}

/// Nothing for an empty body.
pub fn section(heading: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("## {heading}\n\n{body}") }
}

/// `rows` of a listing, under headings that start with `hashes`.
pub fn sections(linker: &Linker, listing: &Listing, rows: Range<usize>, hashes: &str) -> String {
    text::paragraphs(listing.slice(rows).flat_map(|(heading, items)| {
        let implied = (heading == ARCHIVED).then_some(&Status::Archived);
        let title = if heading.is_empty() {
            String::new()
        } else {
            format!("{hashes} {}", text::prose(heading))
        };
        [title, list(linker, items, implied)]
    }))
}

/// A line for each item. The status that is `implied` by the surroundings goes unsaid.
pub fn list(linker: &Linker, items: &[&Item], implied: Option<&Status>) -> String {
    let mut lines = String::new();
    for namesakes in items.chunk_by(|a, b| a.has_title_of(b)) {
        let tell_apart = distinction(namesakes);
        for Item { note, .. } in namesakes {
            let status = note.status().filter(|&status| {
                matches!(status, Status::Fleeting | Status::Archived) && Some(status) != implied
            });
            let place = tell_apart.map(|part_of| text::prose(part_of(&note.path)));
            let remarks: Vec<&str> =
                place.as_deref().into_iter().chain(status.map(Status::as_str)).collect();
            lines.push_str("- ");
            lines.push_str(&linker.mention(&note.path, note.title()));
            if !remarks.is_empty() {
                lines.push_str(&format!(" ({})", remarks.join(", ")));
            }
            if let Some(summary) = summary(linker.input, note) {
                lines.push_str(": ");
                lines.push_str(&summary);
            }
            lines.push('\n');
        }
    }
    lines
}

type PartOfPath = fn(&NotePath) -> &str;

/// The least of their paths that tells notes of one title apart.
fn distinction(namesakes: &[&Item]) -> Option<PartOfPath> {
    if namesakes.len() < 2 {
        return None;
    }
    let choices: [PartOfPath; 3] = [folder_name, NotePath::stem, NotePath::as_str];
    choices.into_iter().find(|part_of| {
        let mut seen = HashSet::default();
        namesakes.iter().all(|item| seen.insert(part_of(&item.note.path)))
    })
}

fn folder_name(path: &NotePath) -> &str {
    if path.folder().is_empty() { ROOT } else { path.folder() }
}

pub fn summary(input: &RenderInput, note: &Card) -> Option<String> {
    if !input.config.summaries || note.private {
        return None;
    }
    let summary = text::one_line(note.summary()?);
    let words = summary.trim_end_matches(['.', '。']);
    let repeats_title = words.len() == note.title().len() && fold(words) == fold(note.title());
    let says_something = summary.contains(char::is_alphanumeric) && !repeats_title;
    says_something.then(|| text::escape(&shorten(&summary, LONGEST_SUMMARY)))
}
