//! Finds summaries that hold the name of a note to which their own note has no link.
//!
//! Whole notes are not searched, since then every edit would have the garden note laid out again.

use std::cmp::Reverse;

use super::MOST_SHOWN;
use crate::markdown::words;
use crate::model::fold;
use crate::ops::generate::render::RenderInput;
use crate::ops::generate::render::by_name::ByName;
use crate::ops::generate::render::roster::{Item, NameHash};
use crate::query::is_everyday;

/// The notes that most links lead to are read, which bounds the work in a large vault.
const MOST_READ: usize = 400;
/// In words, or in characters of a script without spaces.
const LONGEST_NAME: usize = 6;
/// In bytes: six letters, or two Chinese characters. A shorter name turns up by chance.
const SHORTEST_NAME: usize = 6;
/// A name that starts so is an ordinary phrase as well.
const DETERMINERS: [&str; 5] = ["a ", "an ", "my ", "the ", "this "];

/// Each source with its target. Names of several words come first, as the likelier ones.
pub fn find<'a>(input: &RenderInput<'a>, names: &ByName) -> Vec<(&'a Item, &'a Item)> {
    let (items, citations) = (input.notes.items(), input.notes.citations());
    let mut sources: Vec<_> = (items.iter().enumerate())
        .filter(|(_, item)| item.note.summary().is_some() && !item.note.private)
        .map(|(position, item)| (Reverse(citations.count(item.name)), position))
        .collect();
    if sources.len() > MOST_READ {
        sources.select_nth_unstable(MOST_READ);
        sources.truncate(MOST_READ);
    }
    sources.sort_unstable();
    let mut found: Vec<_> =
        sources.into_iter().filter_map(|it| longest_in(&items[it.1], items, names)).collect();
    found.sort_by_key(|(length, ..)| Reverse(*length));
    let mut seen = foldhash::HashSet::default();
    let fresh = found.into_iter().filter(|(.., target)| seen.insert(target.name));
    fresh.map(|(_, source, target)| (source, target)).take(MOST_SHOWN).collect()
}

/// With the name's length in words, as far as that makes it likelier.
fn longest_in<'a>(
    source: &'a Item,
    items: &'a [Item],
    names: &ByName,
) -> Option<(usize, &'a Item, &'a Item)> {
    let (summary, title) = (fold(source.note.summary()?), fold(source.note.title()));
    let mut at = 0;
    let span = |word: &str| {
        let start = at + summary[at..].find(word)?;
        at = start + word.len();
        Some(start..at)
    };
    let spans: Vec<_> = words(&summary).filter_map(span).collect();
    let mut taken = vec![false; spans.len()];
    for length in (1..=LONGEST_NAME).rev() {
        for (first, run) in spans.windows(length).enumerate() {
            let name = &summary[run[0].start..run[length - 1].end];
            let mut notes = names.all(NameHash::of_target(name));
            let (Some(target), None) = (notes.next().map(|it| &items[it]), notes.next()) else {
                continue;
            };
            let is_telling = name.len() >= SHORTEST_NAME
                && !name.contains('/')
                && name.contains(char::is_alphabetic)
                && !name.split(' ').all(is_everyday)
                && !DETERMINERS.iter().any(|it| name.starts_with(it));
            // A part of a longer name, or of the note's own, is no mention.
            let is_part = taken[first..first + length].contains(&true) || title.contains(name);
            let is_own = target.name == source.name || source.links_to(target);
            if is_telling && !is_part && !is_own && !target.note.private {
                return Some((
                    if name.is_ascii() { length } else { length / 2 }.min(2),
                    source,
                    target,
                ));
            }
            taken[first..first + length].fill(true);
        }
    }
    None
}
