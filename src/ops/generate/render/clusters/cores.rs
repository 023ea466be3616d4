//! Chooses each subject's core: the notes that hold it in place.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::graph::Graph;
use super::louvain::communities;
use super::naming::{Community, naming_notes};
use crate::ops::generate::render::by_name::ByName;
use crate::ops::generate::render::roster::Item;

#[derive(Clone)]
pub struct Core {
    /// Never empty. The central note is first.
    pub nodes: Vec<usize>,
    /// How many of the first notes the subject is named after.
    pub named_after: usize,
    /// The name that it had when it was last recorded.
    pub former_name: Option<String>,
}

const FEWEST_MEMBERS: usize = 5;
/// Among fewer linked notes than this, a community may have one member less.
const SMALL_VAULT: usize = 60;
const CORE_SIZES: std::ops::RangeInclusive<usize> = 3..=32;
/// From this many linked notes on, neighbouring subjects would run together at resolution 1.
const LARGE_VAULT: usize = 300;

impl Core {
    pub fn centre(&self) -> usize {
        self.nodes[0]
    }

    pub fn naming_notes(&self) -> &[usize] {
        &self.nodes[..self.named_after.min(self.nodes.len())]
    }
}

/// The largest first. A community that holds the central note of an `earlier` core keeps its name.
pub fn choose(items: &[Item], names: &ByName, graph: &Graph, earlier: &[Core]) -> Vec<Core> {
    let resolution = if graph.linked() < LARGE_VAULT { 1.0 } else { 1.4 };
    let labels = communities(&graph.reinforced(), resolution);
    let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    graph.nodes().for_each(|node| members.entry(labels[node]).or_default().push(node));
    let groups = largest_first(graph, members.into_values()).take(most_subjects(items.len()));
    let cores: Vec<Core> =
        groups.filter_map(|it| core_of(items, names, graph, it, earlier)).collect();
    // One subject would only be the vault again.
    if cores.len() < 2 { Vec::new() } else { cores }
}

/// A core for the largest group of linked notes that no subject reaches, if there is room for one.
/// It moves no other note, so a new topic need not wait until all cores are chosen again.
pub fn newcomer(
    items: &[Item],
    names: &ByName,
    graph: &Graph,
    labels: &[Option<usize>],
    subjects: usize,
) -> Option<Core> {
    let mut is_seen: Vec<bool> = labels.iter().map(Option::is_some).collect();
    let mut groups = Vec::new();
    for start in graph
        .nodes()
        .filter(|it| subjects < most_subjects(items.len()) && !graph.edges(*it).is_empty())
    {
        let (mut group, mut pending) = (Vec::new(), vec![start]);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_seen[node], true) {
                group.push(node);
                pending.extend(graph.edges(node).iter().map(|it| it.0));
            }
        }
        group.sort_unstable();
        groups.extend((!group.is_empty()).then_some(group));
    }
    largest_first(graph, groups.into_iter()).find_map(|it| core_of(items, names, graph, it, &[]))
}

fn largest_first(
    graph: &Graph,
    groups: impl Iterator<Item = Vec<usize>>,
) -> std::vec::IntoIter<Vec<usize>> {
    let fewest = FEWEST_MEMBERS - usize::from(graph.linked() < SMALL_VAULT);
    let mut groups: Vec<_> = groups.filter(|it| it.len() >= fewest).collect();
    groups.sort_by_key(|group| Reverse(group.len()));
    groups.into_iter()
}

/// `group` is sorted.
fn core_of(
    items: &[Item],
    names: &ByName,
    graph: &Graph,
    group: Vec<usize>,
    earlier: &[Core],
) -> Option<Core> {
    let size = (group.len() * 2 / 3).clamp(*CORE_SIZES.start(), *CORE_SIZES.end());
    let is_member = |node: usize| group.binary_search(&node).is_ok();
    let community = Community { items, graph, is_member: &is_member };
    // A daily note links to whatever that day brought.
    let mut central = group.clone();
    central.retain(|node| items[*node].note.day().is_none());
    central.sort_by_cached_key(|&node| Reverse(community.centrality(node)));
    let former = earlier.iter().find(|core| is_member(core.centre()));
    let naming = match former {
        Some(core) => core.naming_notes().iter().copied().filter(|it| is_member(*it)).collect(),
        None => naming_notes(&community, names, &central),
    };
    central.retain(|node| !naming.contains(node));
    let nodes: Vec<usize> = naming.iter().copied().chain(central).take(size).collect();
    let former_name = former.and_then(|core| core.former_name.clone());
    (!nodes.is_empty()).then_some(Core { nodes, named_after: naming.len(), former_name })
}

/// Makes `centre` the central note of a subject, with those of its neighbours that have no more
/// links than it has, and that name no other subject.
pub fn hold(cores: &mut Vec<Core>, graph: &Graph, centre: usize, former_name: Option<String>) {
    if cores.iter().any(|core| core.centre() == centre) {
        return;
    }
    let follows = |node: &usize| {
        graph.edges(*node).len() <= graph.edges(centre).len()
            && cores.iter().all(|core| !core.naming_notes().contains(node))
    };
    let neighbours = graph.edges(centre).iter().map(|it| it.0).filter(follows);
    let nodes: Vec<usize> =
        [centre].into_iter().chain(neighbours).take(*CORE_SIZES.end()).collect();
    for core in cores.iter_mut() {
        core.named_after = core.naming_notes().iter().filter(|it| **it != centre).count();
        core.nodes.retain(|it| !nodes.contains(it));
    }
    cores.push(Core { nodes, named_after: 1, former_name });
}

/// About two thirds of the budget of generated notes, and no more than an index can show.
fn most_subjects(notes: usize) -> usize {
    (12 + notes / 60).min(48)
}
