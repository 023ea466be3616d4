//! Finds a community's central notes, and names the subject after one or two of them.

use super::cores::Core;
use super::graph::Graph;
use crate::markdown::text::one_line;
use crate::model::fold;
use crate::ops::generate::render::by_name::ByName;
use crate::ops::generate::render::card::Card;
use crate::ops::generate::render::roster::Item;
use crate::ops::generate::render::subjects::Sort;
use crate::ops::generate::render::{RenderInput, maps};

/// Between the two notes that a subject is named after, in its name and in the record.
pub const AND: &str = " & ";

/// How many of the most central notes may give their name.
const CANDIDATES: usize = 16;
/// In columns. A longer title is a sentence.
const LONGEST_NAME: usize = 32;
const LONGEST_PAIR: usize = 48;
/// A second note joins the name if it has this share of the first one's fame.
const RIVAL: f64 = 2.0 / 3.0;

pub struct Community<'a> {
    pub items: &'a [Item],
    pub graph: &'a Graph,
    pub is_member: &'a dyn Fn(usize) -> bool,
}

impl Community<'_> {
    /// How many members link to the note, and how many others it links to.
    fn ties(&self, node: usize) -> (usize, usize) {
        let inside = self.graph.edges(node).iter().filter(|it| (self.is_member)(it.0));
        let cited =
            inside.clone().filter(|it| self.items[it.0].links_to(&self.items[node])).count();
        (cited, inside.count() - cited)
    }

    /// A log links to everything, so being linked to counts for more. And a note with links all
    /// over the vault is central to no one subject.
    pub fn centrality(&self, node: usize) -> usize {
        let (cited, cites) = self.ties(node);
        (cited + 2 * cites.isqrt()) * (cited + cites) * 1000 / self.graph.edges(node).len().max(1)
    }

    /// How well the note's name says what the members are about. A general term is also linked
    /// from elsewhere, which counts less against it here.
    fn fame(&self, node: usize, openings: &[String]) -> f64 {
        let ((cited, cites), name) = (self.ties(node), fold(&name_of(&self.items[node].note)));
        let is_word = name.chars().nth(3).is_some() || !name.is_ascii();
        let mentions = openings.iter().filter(|it| is_word && it.contains(&name)).count();
        let share = (cited + cites) as f64 / self.graph.edges(node).len().max(1) as f64;
        let links = self.graph.edges(node).iter().filter(|it| (self.is_member)(it.0));
        let lists = links.filter(|it| self.items[node].links_to(&self.items[it.0])).count();
        let is_phrase = name.split(' ').nth(3).is_some() || width(&name) > LONGEST_NAME;
        // A link in `categories` or `up` says outright what a note belongs to.
        let stem = self.items[node].note.path.stem();
        let members = self.graph.edges(node).iter().filter(|it| (self.is_member)(it.0));
        let filed =
            members.filter(|it| self.items[it.0].note.hubs().iter().any(|hub| hub == stem)).count();
        ((cited + 2 * filed) as f64 + mentions as f64 / 2.0 + 1.5 * (lists as f64).sqrt())
            * share.sqrt()
            / if is_phrase { 2.0 } else { 1.0 }
    }
}

/// `members` are in order of centrality. Empty only if they are.
pub fn naming_notes(community: &Community, names: &ByName, members: &[usize]) -> Vec<usize> {
    let items = community.items;
    let opening = |node: &usize| {
        let note = &items[*node].note;
        fold(&format!("{} {}", note.title(), note.summary().unwrap_or_default()))
    };
    let openings: Vec<String> = members.iter().map(opening).collect();
    let may_name = |node: &usize| {
        let item = &items[*node];
        !item.note.private
            && names.all(item.name).nth(2).is_none()
            && item.note.title().contains(char::is_alphabetic)
    };
    let candidates = members.iter().copied().filter(may_name).take(CANDIDATES);
    let mut ranked: Vec<_> = candidates.map(|it| (community.fame(it, &openings), it)).collect();
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
    let Some(&(best, centre)) = ranked.first() else {
        return members.first().copied().into_iter().collect();
    };
    let name = |node: usize| fold(&name_of(&items[node].note));
    let goes_with = |&(fame, rival): &(f64, usize)| {
        let names = [name(centre), name(rival)];
        fame >= best * RIVAL
            && !names[0].contains(&names[1])
            && !names[1].contains(&names[0])
            && names.iter().all(|it| width(it) <= LONGEST_NAME && !it.contains('&'))
            && width(&names.concat()) <= LONGEST_PAIR
    };
    [centre].into_iter().chain(ranked.into_iter().find(goes_with).map(|it| it.1)).collect()
}

/// A subject keeps its former name while that map is linked to or written in.
pub fn name(input: &RenderInput, core: &Core) -> String {
    let former = core.former_name.clone().filter(|name| is_in_use(input, name));
    former.unwrap_or_else(|| name_parts(input, core).join(AND))
}

pub fn name_parts(input: &RenderInput, core: &Core) -> Vec<String> {
    core.naming_notes().iter().map(|it| name_of(&input.notes.items()[*it].note)).collect()
}

pub fn is_in_use(input: &RenderInput, name: &str) -> bool {
    maps::is_linked(input, Sort::Cluster, name) || maps::is_written_in(input, Sort::Cluster, name)
}

/// The title without a remark in brackets or the marks that sort it, or else a shorter file name.
pub fn name_of(note: &Card) -> String {
    let bare = |text: &str| {
        let text = text.strip_suffix(" MOC").unwrap_or(text);
        let text = text.rsplit_once(" (").filter(|it| it.1.ends_with(')')).map_or(text, |it| it.0);
        let words = text
            .trim_start_matches(|c: char| !c.is_alphanumeric() && !".\"'“‘([【《「『".contains(c));
        one_line(if words.is_empty() { text } else { words })
    };
    let (title, stem) = (bare(note.title()), bare(note.path.stem()));
    let is_sentence = width(&title) > LONGEST_NAME;
    let is_name = stem.starts_with(char::is_alphabetic) && !stem.contains(['-', '_']);
    if is_sentence && is_name && stem.len() < title.len() { stem } else { title }
}

/// Chinese, Japanese and Korean characters take two columns.
fn width(text: &str) -> usize {
    text.chars().map(|c| if c >= '\u{2e80}' { 2 } else { 1 }).sum()
}
