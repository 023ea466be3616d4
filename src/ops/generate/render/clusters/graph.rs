//! The notes' links as an undirected graph, whose nodes are positions in the sorted notes.
//!
//! Here and in its users, floats are only added, multiplied, divided and rooted, in a fixed order.
//! So every device gets the same bits.

use rayon::prelude::*;

use crate::ops::generate::render::by_name::ByName;
use crate::ops::generate::render::roster::{Item, NameHash};

pub struct Graph {
    /// Where each node's edges start, and then where the last one's end.
    starts: Vec<usize>,
    edges: Vec<(usize, f64)>,
}

impl Graph {
    pub fn of_links(items: &[Item], names: &ByName) -> Self {
        let links = items.par_iter().enumerate().flat_map_iter(|(source, item)| {
            let targets = item.links.iter().filter_map(move |it| target(items, names, item, *it));
            let others = targets.filter(move |it| *it != source).map(|it| it as u64);
            others.flat_map(move |it| [(source as u64) << 32 | it, it << 32 | source as u64])
        });
        // Two positions in one number sort several times as fast as a pair.
        let mut links: Vec<u64> = links.collect();
        links.par_sort_unstable();
        links.dedup();
        let pairs = || links.iter().map(|link| ((link >> 32) as usize, *link as u32 as usize));
        let mut degrees = vec![0_usize; items.len()];
        pairs().for_each(|(source, _)| degrees[source] += 1);
        // A link to a note that everything links to says little. Degrees count in steps, so that
        // one more link seldom changes the weights of the others.
        let step = |node: usize| degrees[node].next_power_of_two() as f64;
        Self::new(
            items.len(),
            pairs().map(|(one, other)| (one, other, 1.0 / (step(one) * step(other)).sqrt())),
        )
    }

    /// `edges` are sorted by their first node, and hold each edge in both directions.
    pub fn new(nodes: usize, edges: impl Iterator<Item = (usize, usize, f64)>) -> Self {
        let mut starts = vec![0; nodes + 1];
        let count = |(from, to, weight): (usize, usize, f64)| {
            starts[from + 1] += 1;
            (to, weight)
        };
        let edges = edges.map(count).collect();
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);
        Self { starts, edges }
    }

    /// With more weight on a link for each neighbour that its ends share. A link that closes no
    /// triangle is more often an aside.
    pub fn reinforced(&self) -> Self {
        let (mut edges, mut is_near) = (self.edges.clone(), vec![false; self.nodes().len()]);
        let rank = |node: usize| (self.edges(node).len(), node);
        for node in self.nodes() {
            self.edges(node).iter().for_each(|it| is_near[it.0] = true);
            // Each link is counted once, through the neighbours of the end that has fewer.
            let own = (self.starts[node]..).zip(self.edges(node));
            for (place, &(other, weight)) in own.filter(|it| rank(it.1.0) < rank(node)) {
                let shared = self.edges(other).iter().filter(|it| is_near[it.0]).count();
                let back = self.starts[other] + self.edges(other).partition_point(|it| it.0 < node);
                edges[place].1 = weight * (1 + shared) as f64;
                edges[back].1 = edges[place].1;
            }
            self.edges(node).iter().for_each(|it| is_near[it.0] = false);
        }
        Self { starts: self.starts.clone(), edges }
    }

    pub fn has_edge(&self, node: usize, other: usize) -> bool {
        self.edges(node).binary_search_by_key(&other, |it| it.0).is_ok()
    }

    pub fn nodes(&self) -> std::ops::Range<usize> {
        0..self.starts.len() - 1
    }

    /// Sorted by neighbour.
    pub fn edges(&self, node: usize) -> &[(usize, f64)] {
        &self.edges[self.starts[node]..self.starts[node + 1]]
    }

    /// How many notes have a link, in either direction.
    pub fn linked(&self) -> usize {
        self.nodes().filter(|node| !self.edges(*node).is_empty()).count()
    }
}

/// The note that a link in `source` most likely leads to.
fn target(items: &[Item], names: &ByName, source: &Item, name: NameHash) -> Option<usize> {
    /// With more notes of one name, such as `index`, a link's name does not tell which.
    const MOST_NAMESAKES: usize = 4;
    let distance = |it: &usize| {
        let path = &items[*it].note.path;
        (path.folder() != source.note.path.folder(), path.as_str().len())
    };
    let mut namesakes = names.all(name);
    match namesakes.clone().take(MOST_NAMESAKES + 1).count() {
        1 => namesakes.next(),
        2..=MOST_NAMESAKES => namesakes.min_by_key(distance),
        _ => None,
    }
}
