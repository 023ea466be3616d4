//! Orders a subject's notes for reading.

use std::cmp::Reverse;

use super::graph::Graph;
use super::naming::name_of;
use crate::ops::generate::render::listing::{Listing, Section};
use crate::ops::generate::render::roster::Item;

const STARTING_NOTES: usize = 3;
/// A subject with fewer notes is taken in at a glance, and needs no subgroups.
pub const SUBGROUPS_FROM: usize = 20;
const MOST_SUBGROUPS: usize = 10;
const SMALLEST_SUBGROUP: usize = 4;

/// The notes to start from, then those around each of the core's notes, then the rest, and last
/// the daily notes, the newest first.
pub fn listing<'a>(
    items: &'a [Item],
    graph: &Graph,
    core: &[usize],
    members: &[usize],
) -> Listing<'a> {
    let starts = &core[..core.len().min(STARTING_NOTES)];
    let mut rest: Vec<usize> = members.iter().copied().filter(|it| !starts.contains(it)).collect();
    let day = |node: &usize| items[*node].note.day();
    let mut daily: Vec<usize> = rest.extract_if(.., |it| day(it).is_some()).collect();
    daily.sort_by_cached_key(|it| Reverse(day(it)));
    let mut groups = vec![("Start here".to_owned(), starts.to_vec())];
    let mut subgroups = Vec::new();
    // The least central note chooses first, or the most central one would take all.
    for &head in core.iter().take(MOST_SUBGROUPS).rev().filter(|_| members.len() >= SUBGROUPS_FROM)
    {
        let is_near = |node: &usize| {
            *node == head
                || graph.has_edge(head, *node)
                    && !core.iter().take(MOST_SUBGROUPS).any(|it| it == node)
        };
        if rest.iter().filter(|it| is_near(it)).count() >= SMALLEST_SUBGROUP {
            let mut near: Vec<usize> = rest.extract_if(.., |it| is_near(it)).collect();
            near.sort_by_key(|it| *it != head);
            subgroups.push((format!("Around {}", name_of(&items[head].note)), near));
        }
    }
    groups.extend(subgroups.into_iter().rev());
    groups.extend([("More notes".into(), rest), ("Daily notes".into(), daily)]);
    let section = |(rank, (heading, nodes)): (u8, (String, Vec<usize>))| Section {
        heading,
        key: vec![rank],
        items: nodes.into_iter().map(|it| &items[it]).collect(),
    };
    Listing::new((0..).zip(groups).map(section).collect())
}
