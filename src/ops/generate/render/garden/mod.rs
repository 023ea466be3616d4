//! The garden note: a few things of each sort that would make the vault better linked.

mod mentions;
mod tags;
mod wanted;

use std::collections::BTreeSet;

use super::by_name::ByName;
use super::entries::{self, section};
use super::link::Linker;
use super::roster::Item;
use super::seal::{is_intact, is_seal, sealed};
use super::{Page, RenderInput};
use crate::config::Landmark;
use crate::markdown::text::{self, paragraphs};
use crate::model::{NotePath, counted, fold};

pub use self::wanted::TargetsOf;

/// Of each sort. Whoever wants more has `links` and `tags`.
const MOST_SHOWN: usize = 8;

const WANTED: &str = "Wanted notes";
const NOTHING: &str = "There is nothing to tend.";

pub fn page(input: &RenderInput, names: &ByName, targets_of: TargetsOf) -> Page {
    let path = Landmark::Garden.path(input);
    let linker = Linker::new(input, &path);
    let link = |item: &Item| linker.mention(&item.note.path, item.note.title());
    let wanted = wanted::find(input, names, targets_of).into_iter().map(|it| {
        let name = plain(&it.name);
        match it.sources {
            1 => format!("- {name}: linked from {}\n", link(it.first_source)),
            all => {
                format!("- {name}: {}, such as {}\n", counted(all, "note"), link(it.first_source))
            }
        }
    });
    let mentions = mentions::find(input, names).into_iter();
    let mentions =
        mentions.map(|(source, target)| format!("- {} names {}\n", link(source), link(target)));
    let tag =
        |(name, notes): tags::Counted| format!("{} ({notes})", text::prose(&format!("#{name}")));
    let tags = tags::near_duplicates(input).into_iter();
    let tags = tags.map(|[rare, usual]| format!("- {} beside {}\n", tag(rare), tag(usual)));
    let parts = [
        (
            WANTED,
            "These are linked to and not yet written. `lorekeep links --unresolved` lists all.",
            wanted.collect(),
        ),
        (
            "Unlinked mentions",
            "These notes open with another's name, and do not link to it. `lorekeep links --mentions NOTE` searches whole notes.",
            mentions.collect(),
        ),
        (
            "Orphans",
            "No link leads to these notes, or from them.",
            entries::list(&linker, &orphans(input), None),
        ),
        ("Similar tags", "`lorekeep tags rename OLD NEW` merges two.", tags.collect()),
    ];
    let mut sections: Vec<String> = (parts.into_iter().filter(|it| !it.2.is_empty()))
        .map(|(heading, about, list)| section(heading, paragraphs([about.into(), list])))
        .collect();
    sections.extend(sections.is_empty().then(|| NOTHING.to_owned()));
    let content = paragraphs(linker.home().into_iter().chain(sections));
    Page { content: sealed(content + "\n"), path }
}

fn plain(name: &str) -> String {
    text::at_line_start(text::prose(name))
}

/// Whether `present` is a garden note as Lorekeep wrote it, which wants one of `files`, and
/// is like `fresh` in all but the wanted notes.
pub fn also_wants(present: &str, fresh: &str, files: &BTreeSet<NotePath>) -> bool {
    fn rest(content: &str) -> Vec<&str> {
        let mut is_wanted = false;
        let lines = content.lines().take_while(|line| !is_seal(line)).filter(|line| {
            is_wanted = line.strip_prefix("## ").map_or(is_wanted, |heading| heading == WANTED);
            !is_wanted && !["", NOTHING].contains(line)
        });
        lines.collect()
    }
    let folded = fold(present);
    let is_wanted =
        |file: &NotePath| folded.contains(&format!("\n- {}: ", fold(&plain(file.stem()))));
    is_intact(present) && rest(present) == rest(fresh) && files.iter().any(is_wanted)
}

/// The newest first. Daily notes, archived ones and agents' memories are expected to stand alone.
fn orphans<'a>(input: &RenderInput<'a>) -> Vec<&'a Item> {
    let citations = input.notes.citations();
    let is_orphan = |Item { note, name, links, .. }: &&Item| {
        let is_exempt = note.private || note.is_archived() || note.is_marked_as_memory;
        links.is_empty()
            && !citations.is_linked(*name)
            && !is_exempt
            && !citations.has_unshown_links(&note.path)
            && note.day().is_none()
    };
    let mut orphans: Vec<&Item> = input.notes.items().iter().filter(is_orphan).collect();
    orphans.sort_by_key(|it| std::cmp::Reverse((it.note.summary().is_some(), it.note.created)));
    orphans.truncate(MOST_SHOWN);
    orphans
}
