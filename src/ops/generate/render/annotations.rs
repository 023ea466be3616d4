//! Finds what people typed inside a block, so that it can be kept when the block is written again.
//! Words after an entry look like its summary, and show only against what Lorekeep wrote there.

use std::collections::{BTreeSet, HashSet};

use super::seal::{essence, has_seal, is_intact};
use super::typed_lines;
use crate::markdown::{MONTHS, leading};
use crate::model::{ContentHash, LineHashes};

const BULLETS: [&str; 3] = ["- ", "* ", "+ "];
/// Set in the hash of an entry that is only a link, after which any words look like an addition.
pub const BARE: u32 = 1;
const WITHHELD: &str = "a note that is withheld";
/// An entry's remarks and summary are shorter than this, in bytes.
const LONGEST_REST: usize = 1000;

/// What is known of the notes that have an entry's name.
#[derive(Debug, Default)]
pub struct Listed {
    /// The summary as an entry would show it. Set even where no list may show it.
    pub summary: String,
    pub is_withheld: bool,
}

/// A line around its first link.
pub struct Row<'a> {
    /// The text before the link, without a bullet.
    before: &'a str,
    link: &'a str,
    target: String,
    rest: &'a str,
}

impl<'a> Row<'a> {
    fn read(line: &'a str) -> Option<Self> {
        let line = BULLETS.iter().find_map(|it| line.trim_start().strip_prefix(it)).unwrap_or(line);
        let mut brackets = line.match_indices('[').take(3);
        brackets.find_map(|(at, _)| {
            let found = leading(&line[at..])?;
            let target = found
                .target
                .trim_end_matches('\\')
                .rsplit('/')
                .next()?
                .trim_end_matches(".md")
                .to_owned();
            Some(Self {
                before: &line[..at],
                link: &line[at..line.len() - found.rest.len()],
                target,
                rest: found.rest,
            })
        })
    }

    fn hash_with(&self, rest: &str) -> u32 {
        if rest.trim().is_empty() { hash(&self.target) | BARE } else { hash(rest) }
    }

    /// The text after the link, less the longest start or else end that Lorekeep wrote, if any.
    fn added(&self, is_written: impl Fn(u32) -> bool) -> Option<&'a str> {
        let rest = self.rest;
        let cuts = || (0..=rest.len()).filter(|&at| rest.is_char_boundary(at));
        let is_known = |part: &str| part.len() < LONGEST_REST && is_written(self.hash_with(part));
        let after = cuts().rev().find(|&at| is_known(&rest[..at])).map(|at| &rest[at..]);
        after.or_else(|| {
            cuts()
                .find(|&at| {
                    rest[at..].starts_with([':', ' '])
                        && rest[at..].trim().len() > 1
                        && is_known(&rest[at..])
                })
                .map(|at| &rest[..at])
        })
    }
}

pub fn hash(text: &str) -> u32 {
    let bare: String = text.chars().filter(|&c| !c.is_whitespace() && c != '\\').collect();
    let [a, b, c, d, ..] = *ContentHash::of(bare).as_bytes();
    u32::from_le_bytes([a, b, c, d]) & !BARE
}

/// The lines of `content` that someone typed or added to since it was `earlier`, as they stand.
pub fn typed_since<'a>(earlier: &str, content: &'a str) -> Vec<&'a str> {
    if is_intact(content) {
        return Vec::new();
    }
    let known: HashSet<&str> = earlier.lines().collect();
    let mut written = LineHashes::default();
    written.add(earlier);
    let is_annotated = |line: &&str| {
        let added = Row::read(line).and_then(|row| row.added(|it| written.contains(it)));
        added.is_some_and(|it| !it.trim().is_empty())
    };
    let typed: HashSet<&str> = typed_lines(content).into_iter().collect();
    content
        .lines()
        .filter(|line| !known.contains(line) && (typed.contains(line) || is_annotated(line)))
        .collect()
}

/// What to keep of a block that is about to become `fresh`. An annotated entry keeps its link and
/// the person's words, but not the summary, which may have to be withdrawn one day.
pub fn typed_text(
    content: &str,
    fresh: &str,
    written: &LineHashes,
    find: &dyn Fn(&str) -> Option<Listed>,
) -> String {
    let mut known = written.clone();
    known.add(fresh);
    if has_seal(content) {
        return typed_in_sealed(content, &known, find);
    }
    let plain: Vec<String> = content.lines().map(with_dash).collect();
    let whole = plain.join("\n");
    let typed: HashSet<&str> = typed_lines(&whole).into_iter().collect();

    // A heading over an entry has the shape of Lorekeep's own, but a bare list gets none.
    let (is_bare_list, has_record) = (fresh.starts_with("- "), !written.as_slice().is_empty());
    let (mut kept, mut gap) = (Vec::<String>::new(), Vec::new());
    let (lines, mut parent) = (content.lines().collect::<Vec<_>>(), None);
    for (number, (&line, plain)) in lines.iter().zip(&plain).enumerate() {
        let is_typed = typed.contains(plain.as_str()) && !is_marker(line)
            || line.starts_with("##") && (is_bare_list || has_record && !may_be_layout(line));
        let row = Row::read(line).filter(|_| !is_marker(line));
        let added = row.as_ref().and_then(|row| Some((row, row.added(|it| known.contains(it))?)));
        let own = match added {
            // With no record of what was written, a bare entry may be one whose summary has gone.
            Some((row, added))
                if added == row.rest && !is_typed && written.as_slice().is_empty() =>
            {
                None
            }
            Some((row, added)) => annotation(row, added, is_typed, find),
            None if has_record
                && row.as_ref().is_some_and(|it| is_typed_entry(it, fresh, find)) =>
            {
                Some(line.to_owned())
            }
            None => (is_typed && !known.contains(hash(line))).then(|| line.to_owned()),
        };
        let is_in_code = kept.iter().filter(|it| it.starts_with("```")).count() % 2 == 1;
        match own.filter(|own| !is_garbled(own, fresh)) {
            Some(own) => {
                // A remark under an entry needs that entry above it.
                kept.extend(parent.take().filter(|_| line.starts_with([' ', '\t'])));
                kept.extend(gap.drain(..).filter(|_| !kept.is_empty()).collect::<Vec<_>>());
                kept.push(own);
            }
            None if is_in_code && row.is_none() => kept.push(line.into()),
            None if line.trim().is_empty() || line == "```" => gap.push(line.into()),
            None => {
                gap.clear();
                let is_named = |row: &Row| find(&row.target).is_none_or(|it| !it.is_withheld);
                let has_child = lines.get(number + 1).is_some_and(|it| it.starts_with([' ', '\t']));
                parent = row
                    .filter(|_| has_child)
                    .map(|row| format!("- {}", if is_named(&row) { row.link } else { WITHHELD }));
            }
        }
    }
    let is_open = kept.iter().filter(|it| it.starts_with("```")).count() % 2 == 1;
    kept.into_iter().chain(is_open.then(|| "```".into())).map(|line| line + "\n").collect()
}

/// Whether another device, with a few notes more or less, may have written this heading.
fn may_be_layout(heading: &str) -> bool {
    let words = heading.trim_start_matches(['#', ' ']);
    words.starts_with("Around ")
        || words.contains(" / ")
        || words.split_once(' ').is_some_and(|(month, year)| {
            MONTHS.iter().any(|it| it.eq_ignore_ascii_case(month)) && year.parse::<u16>().is_ok()
        })
}

/// An entry for a note that does not belong here, with words that are not its summary.
fn is_typed_entry(row: &Row, fresh: &str, find: &dyn Fn(&str) -> Option<Listed>) -> bool {
    let Some(words) = row.rest.strip_prefix(": ") else { return false };
    let is_plain = !words.contains('[') && !words.starts_with(|c: char| c.is_ascii_digit());
    is_plain
        && !names_in(fresh).contains(&row.target)
        && find(&row.target).is_some_and(|it| !it.is_withheld && !is_mostly_in(words, &it.summary))
}

/// The rows and other lines that differ from all that Lorekeep wrote, whole.
fn typed_in_sealed(
    content: &str,
    known: &LineHashes,
    find: &dyn Fn(&str) -> Option<Listed>,
) -> String {
    // Such a row quotes the note, so it is kept only in the history.
    let is_withheld = |line: &str| {
        Row::read(line).and_then(|row| find(&row.target)).is_some_and(|it| it.is_withheld)
    };
    let is_known = |line: &str| {
        let essence = essence(line);
        line.trim().is_empty() || !essence.is_empty() && known.contains(hash(&essence))
    };
    let is_edited = !is_intact(content);
    let typed = content
        .lines()
        .filter(|it| is_edited && !is_marker(it) && !is_known(it) && !is_withheld(it));
    typed.flat_map(|line| [line, "\n"]).collect()
}

/// The notes that a block's lines are about.
pub fn names_in(content: &str) -> BTreeSet<String> {
    content.lines().filter_map(|line| Some(Row::read(line)?.target)).collect()
}

/// The line to keep of an entry, which has `added` beyond what Lorekeep is known to have written.
fn annotation(
    row: &Row,
    added: &str,
    is_typed: bool,
    find: &dyn Fn(&str) -> Option<Listed>,
) -> Option<String> {
    let is_prefixed = is_typed && !row.before.trim().is_empty();
    if !is_prefixed && added.trim().is_empty() {
        return None;
    }
    let (note, has_summary) = (find(&row.target), added.len() < row.rest.len());
    // An older list, or another device's, may have more of the summary, or one that is withdrawn.
    let is_quote = match &note {
        Some(note) => is_mostly_in(added, &note.summary),
        None => !has_summary && !is_typed,
    };
    let words = match added.trim() {
        _ if is_quote => String::new(),
        words if has_summary && row.rest.ends_with(added) && !words.is_empty() => {
            format!(": {words}")
        }
        _ => added.trim_end().to_owned(),
    };
    let link = if note.is_some_and(|it| it.is_withheld) { WITHHELD } else { row.link };
    (is_prefixed || !words.is_empty()).then(|| format!("- {}{link}{words}", row.before))
}

fn is_mostly_in(added: &str, summary: &str) -> bool {
    let words: Vec<&str> =
        added.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let present: HashSet<&str> = summary.split(|c: char| !c.is_alphanumeric()).collect();
    !words.is_empty()
        && words.iter().filter(|it| present.contains(*it)).count() * 3 >= words.len() * 2
}

/// Obsidian updates a link at the offset that it remembers, even if the list has changed since.
/// What that leaves is pieces of links, and no word that the list lacks.
fn is_garbled(line: &str, fresh: &str) -> bool {
    let (opened, closed) = (line.matches("[[").count(), line.matches("]]").count());
    let mut outside = line.split("[[").map(|part| part.rsplit("]]").next().unwrap_or(part));
    let is_known =
        |part: &str| part.split(|c: char| !c.is_alphanumeric()).all(|word| fresh.contains(word));
    (opened != closed || line.matches('|').count() > 1 || line.contains("]]]"))
        && outside.all(is_known)
}

fn with_dash(line: &str) -> String {
    BULLETS
        .iter()
        .find_map(|it| line.strip_prefix(it))
        .map_or(line.to_owned(), |rest| format!("- {rest}"))
}

/// Whether the line is a git conflict marker, or a misplaced block marker of Lorekeep's.
fn is_marker(line: &str) -> bool {
    ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|it| line.starts_with(it))
        || ["<!-- lorekeep:", "%% lorekeep:"].iter().any(|it| line.trim_start().starts_with(it))
}

impl LineHashes {
    /// Keeps earlier lines until they are many, since a checkout or a copier may bring them back.
    pub fn remember(&mut self, earlier: &Self) {
        if earlier.as_slice().len() < 2 * self.as_slice().len() + 200 {
            self.extend(earlier.as_slice().iter().copied().filter(|hash| hash & BARE == 0));
        }
    }

    pub fn add(&mut self, content: &str) {
        if has_seal(content) {
            return self.extend(content.lines().map(|line| hash(&essence(line))));
        }
        let hash_of =
            |line| Row::read(line).map_or_else(|| hash(line), |row| row.hash_with(row.rest));
        self.extend(content.lines().map(hash_of));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WRITTEN: &str = "- [[Oak|Oak]]: Stays.\n- [[Elm|Elm]]\n";

    #[test]
    fn what_was_typed_is_kept_without_the_summary() {
        let mut written = LineHashes::default();
        written.add(WRITTEN);
        let find =
            |_: &str| Some(Listed { summary: "Of another device.".into(), is_withheld: false });
        for (content, expected) in [
            ("- [[Oak|Oak]]: Stays. Ask Kim\n", "- [[Oak|Oak]]: Ask Kim\n"),
            ("- [[Oak|Oak]] (ask Kim): Stays.\n", "- [[Oak|Oak]] (ask Kim)\n"),
            ("- [x] [[Oak|Oak]]: Stays.\n", "- [x] [[Oak|Oak]]\n"),
            ("- [[Elm|Elm]]: sick\n", "- [[Elm|Elm]]: sick\n"),
            ("- [[Elm|Elm]]\n\t- sick\n", "- [[Elm|Elm]]\n\t- sick\n"),
            ("## Friday\n- [[Elm|Elm]]\n", "## Friday\n"),
            ("## Around Elm\n- [[Elm|Elm]]\n", ""),
            ("- [[Yew|Yew]]: second thought\n", "- [[Yew|Yew]]: second thought\n"),
            ("One\n\nTwo\n- [[Elm|Elm]]\n", "One\n\nTwo\n"),
            ("```sh\nls\n```\n", "```sh\nls\n```\n"),
            ("* [[Oak|Oak]]:  Stays.\n- [[Trees/Old oak]]: Stays.\n", ""),
            ("<<<<<<< ours\n- [[Ash|Ash]]: Of another device.\n=======\n>>>>>>> theirs\n", ""),
        ] {
            assert_eq!(typed_text(content, "", &written, &find), expected, "{content}");
        }
    }

    #[test]
    fn a_summary_that_grew_or_was_withdrawn_is_not_taken_for_typing() {
        let find = |name: &str| {
            (name != "Gone").then(|| Listed {
                summary: "Stays. For now, secret words.".into(),
                is_withheld: name == "Oak",
            })
        };
        let typed = |content| {
            typed_text(
                content,
                &format!("{WRITTEN}- [[Gone|Gone]]\n"),
                &LineHashes::default(),
                &find,
            )
        };
        for content in [
            "- [[Elm|Elm]]: Stays. For now, secret…\n",
            "- [[Oak|Oak]]: Stays. For now\n",
            "- [[Gone|Gone]]: Old words.\n",
        ] {
            assert_eq!(typed(content), "", "{content}");
        }
        assert_eq!(
            typed("- [[Oak|Oak]]: Stays. Ask Kim\n"),
            "- a note that is withheld: Ask Kim\n"
        );
    }
}
