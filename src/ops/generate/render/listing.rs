//! Sorted lists of notes under headings, and the places where a long one breaks into pages.

use std::ops::Range;

use super::roster::Item;
use crate::markdown::order;

/// The most entries on a page. Obsidian opens that many links at once, also on a phone.
pub const PAGE: usize = 500;

/// The fewest entries that are worth a page of their own. At this size the pages that list a
/// whole vault take half of the default budget.
pub const WORTH_A_PAGE: usize = 100;

#[derive(Default)]
pub struct Section<'a> {
    /// Empty for the entries that come before any heading.
    pub heading: String,
    /// Sections are in the order of their keys.
    pub key: Vec<u8>,
    pub items: Vec<&'a Item>,
}

/// One page of a long list.
pub struct Part {
    /// Counted across sections.
    pub rows: Range<usize>,
    /// Where the page starts, in words. `None` for the first page.
    pub border: Option<String>,
}

pub struct Listing<'a> {
    sections: Vec<Section<'a>>,
    /// Empty when one page holds it all.
    pub parts: Vec<Part>,
}

type Row<'s, 'a> = (&'s Section<'a>, &'a Item);

impl<'a> Listing<'a> {
    pub fn new(sections: Vec<Section<'a>>) -> Self {
        let rows: Vec<Row> = sections
            .iter()
            .flat_map(|section| section.items.iter().map(move |&item| (section, item)))
            .collect();
        let part = |range: Range<usize>| Part {
            border: range.start.checked_sub(1).map(|last| border(rows[last], rows[range.start])),
            rows: range,
        };
        let parts = if rows.len() > PAGE {
            split(&rows).into_iter().map(part).collect()
        } else {
            Vec::new()
        };
        Self { sections, parts }
    }

    pub fn flat(items: Vec<&'a Item>) -> Self {
        Self::new(vec![Section { items, ..Section::default() }])
    }

    pub fn size(&self) -> usize {
        self.sections.iter().map(|section| section.items.len()).sum()
    }

    /// The headings that `rows` fall under, each with its share of them.
    pub fn slice(&self, rows: Range<usize>) -> impl Iterator<Item = (&str, &[&'a Item])> {
        let mut passed = 0;
        self.sections.iter().filter_map(move |section| {
            let within = |row: usize| row.saturating_sub(passed).min(section.items.len());
            let items = &section.items[within(rows.start)..within(rows.end)];
            passed += section.items.len();
            (!items.is_empty()).then_some((section.heading.as_str(), items))
        })
    }
}

/// The most parts that a list of this size can break into.
pub fn most_parts(size: usize) -> usize {
    if size > PAGE { size / WORTH_A_PAGE } else { 0 }
}

/// Splits, again and again, between the neighbours that have least in common. Such a border
/// depends on the names beside it and not on how many come before, so a new note seldom moves
/// one, whereas a cut at every 500th entry would move them all.
fn split(rows: &[Row]) -> Vec<Range<usize>> {
    let similarity: Vec<_> = rows.windows(2).map(|pair| similarity(pair[0], pair[1])).collect();
    let mut parts = Vec::new();
    let mut pending = Vec::new();
    pending.push(0..rows.len());
    while let Some(range) = pending.pop() {
        if range.len() > PAGE
            && let Some(cut) = (range.start + WORTH_A_PAGE..=range.end - WORTH_A_PAGE)
                .min_by_key(|&cut| similarity[cut - 1])
        {
            pending.extend([cut..range.end, range.start..cut]);
        } else {
            parts.push(range);
        }
    }
    parts
}

/// Rows under different headings are less alike than any two under one.
fn similarity((above, before): Row, (section, first): Row) -> (bool, usize) {
    if std::ptr::eq(above, section) {
        (true, before.shared_bits(first))
    } else {
        (false, order::shared_bits(&above.key, &section.key))
    }
}

fn border((above, before): Row, (section, first): Row) -> String {
    if !std::ptr::eq(above, section) {
        return section.heading.clone();
    }
    let start = if first.has_title_of(before) {
        order::border(before.note.path.as_str(), first.note.path.as_str())
    } else {
        order::border(before.note.title(), first.note.title())
    };
    if section.heading.is_empty() { start } else { format!("{}, {start}", section.heading) }
}
