//! Gives each note a subject, outwards from the cores. A note can only sway those that are further
//! out, which is what keeps the maps still.

use foldhash::HashMap;

use super::cores::Core;
use super::graph::Graph;
use crate::model::{Filterable, fold};
use crate::ops::generate::render::card::Card;
use crate::ops::generate::render::roster::Item;
use crate::query::is_everyday;

/// A note that is more links away from every core is about none of them.
const MOST_STEPS: usize = 5;
const SHORTEST_WORD: usize = 5;

/// Each note's subject, by its position in `cores`.
pub fn by_links(graph: &Graph, cores: &[Core]) -> Vec<Option<usize>> {
    let mut labels = vec![None; graph.nodes().len()];
    for (subject, core) in cores.iter().enumerate() {
        core.nodes.iter().for_each(|node| labels[*node] = Some(subject));
    }
    let mut votes = vec![0.0; cores.len()];
    let mut edge: Vec<usize> = cores.iter().flat_map(|core| core.nodes.clone()).collect();
    for _ in 0..MOST_STEPS {
        let mut is_next = vec![false; labels.len()];
        for &(other, _) in edge.iter().flat_map(|node| graph.edges(*node)) {
            is_next[other] = labels[other].is_none();
        }
        edge = graph.nodes().filter(|node| is_next[*node]).collect();
        let vote = |node: &usize| {
            let voters =
                || graph.edges(*node).iter().filter_map(|&(other, it)| Some((labels[other]?, it)));
            voters().for_each(|(subject, weight): (usize, f64)| votes[subject] += weight);
            let best = (voters().map(|it| it.0))
                .reduce(|best, next| if votes[next] > votes[best] { next } else { best });
            voters().for_each(|(subject, _)| votes[subject] = 0.0);
            best
        };
        let chosen: Vec<_> = edge.iter().map(vote).collect();
        edge.iter().zip(chosen).for_each(|(node, subject)| labels[*node] = subject);
    }
    labels
}

/// Gives a subject to the notes that no link leads to one.
pub fn by_words(items: &[Item], cores: &[Core], labels: &mut [Option<usize>]) {
    let telling = telling_words(items, cores);
    let alone = labels.iter_mut().zip(items).filter(|it| it.0.is_none() && !it.1.note.private);
    for (label, item) in alone {
        let mut subjects = words(&item.note, "").filter_map(|word| telling.get(&word).copied());
        // Words that point two ways tell nothing.
        *label = subjects.next().filter(|first| subjects.all(|it| it == *first));
    }
}

/// The tags and words that two notes of one core have, and no other core.
fn telling_words(items: &[Item], cores: &[Core]) -> HashMap<String, usize> {
    let mut holders: HashMap<String, Vec<(usize, usize)>> = HashMap::default();
    for (subject, core) in cores.iter().enumerate() {
        for &node in core.nodes.iter().filter(|it| !items[**it].note.private) {
            let note = &items[node].note;
            for word in words(note, note.summary().unwrap_or_default()) {
                holders.entry(word).or_default().push((subject, node));
            }
        }
    }
    let telling = |(word, found): (String, Vec<(usize, usize)>)| {
        let (subject, first) = found[0];
        let is_telling =
            found.iter().all(|it| it.0 == subject) && found.iter().any(|it| it.1 != first);
        (is_telling && !is_everyday(&word)).then_some((word, subject))
    };
    holders.into_iter().filter_map(telling).collect()
}

fn words<'a>(note: &'a Card, more: &'a str) -> impl Iterator<Item = String> + 'a {
    let words =
        [note.title(), more].into_iter().flat_map(|it| it.split(|c: char| !c.is_alphabetic()));
    let tags = note.tags().map(|tag| format!("#{}", fold(tag)));
    words.filter(|it| it.len() >= SHORTEST_WORD).map(fold).chain(tags)
}
