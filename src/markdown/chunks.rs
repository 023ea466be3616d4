//! Cuts a note into the passages that are embedded. A cut depends only on the section that it is
//! in, so an edit elsewhere changes no other chunk.

use std::borrow::Cow;

use super::Note;
use super::body::Heading;
use crate::model::shorten;

/// About 250 tokens of English, which is what the models read.
const LONGEST: usize = 1100;
/// Of a longer note, the rest is found by keyword alone.
const MOST: usize = 400;
const CONTEXT_CHARACTERS: usize = 120;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chunk {
    /// The headings above the chunk, outermost first.
    pub headings: Vec<String>,
    /// Counted from 1.
    pub line: u32,
    /// As written.
    pub text: String,
}

impl Chunk {
    /// What a model reads. A title without a letter, such as a date or a number, tells it nothing.
    pub fn with_context(&self, title: &str) -> String {
        let title = Some(title).filter(|title| title.contains(char::is_alphabetic));
        let headings =
            self.headings.iter().map(String::as_str).filter(|heading| Some(*heading) != title);
        let context: Vec<String> =
            title.into_iter().chain(headings).map(|it| shorten(it, CONTEXT_CHARACTERS)).collect();
        let text = without_addresses(&self.text);
        if context.is_empty() { text } else { format!("{}: {text}", context.join(", ")) }
    }
}

/// Embeds, URLs and brackets use up the model's tokens and mean nothing to it.
pub fn without_addresses(text: &str) -> String {
    let mut parts = text.split("![[");
    let opening = parts.next().into_iter();
    let text: String =
        opening.chain(parts.map(|part| part.split_once("]]").map_or(part, |it| it.1))).collect();
    fn word(word: &str) -> Cow<'_, str> {
        if !word.bytes().any(|byte| b":[]*`|".contains(&byte)) {
            return Cow::Borrowed(word);
        }
        let address =
            word.find("](").or_else(|| word.find("http://")).or_else(|| word.find("https://"));
        let kept = &word[..address.unwrap_or(word.len())];
        Cow::Owned(kept.replace(['[', ']', '*', '`'], "").replace('|', " "))
    }
    text.split_whitespace().map(word).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

impl Note {
    pub fn chunks(&self) -> Vec<Chunk> {
        let text = self.searchable_text();
        let (mut chunks, mut trail) = (Vec::new(), Vec::<&Heading>::new());
        let (mut headings, mut section) = (self.headings.iter().peekable(), Vec::new());
        let mut close = |section: &mut Vec<(u32, &str)>, trail: &[&Heading]| {
            let headings: Vec<String> = trail.iter().map(|heading| heading.text.clone()).collect();
            let pieces = packed(&std::mem::take(section)).into_iter().take(MOST - chunks.len());
            chunks.extend(pieces.map(|(line, text)| Chunk {
                headings: headings.clone(),
                line,
                text,
            }));
        };
        for (number, line) in (1..).zip(text.lines()) {
            let Some(heading) = headings.next_if(|heading| heading.line <= number) else {
                section.push((number, line));
                continue;
            };
            close(&mut section, &trail);
            trail.retain(|outer| outer.level < heading.level);
            trail.push(heading);
        }
        close(&mut section, &trail);
        let declared =
            || ["summary", "description", "tagline"].iter().find_map(|key| self.property(key));
        if let Some(summary) = declared().filter(|it| chunks.is_empty() && !it.trim().is_empty()) {
            chunks.push(Chunk { headings: Vec::new(), line: 1, text: shorten(summary, LONGEST) });
        }
        chunks
    }
}

/// A character of Chinese is a token, and one of English a quarter.
fn size(text: &str) -> usize {
    text.chars().map(|c| if c.len_utf8() > 2 { 4 } else { 1 }).sum()
}

/// A paragraph of half a chunk or more starts a new one, so that an edit moves few cuts.
fn packed(lines: &[(u32, &str)]) -> Vec<(u32, String)> {
    let (mut chunks, mut used) = (Vec::<(u32, String)>::new(), LONGEST + 1);
    for paragraph in lines.split(|(_, line)| line.trim().is_empty()).filter(|it| !it.is_empty()) {
        let whole: usize = paragraph.iter().map(|(_, line)| size(line) + 1).sum();
        if used + whole > LONGEST && used > LONGEST / 4 || whole > LONGEST / 2 && used > LONGEST / 2
        {
            used = LONGEST + 1;
        }
        let mut gap = "\n\n";
        for &(number, line) in paragraph {
            for piece in pieces(line) {
                match chunks.last_mut().filter(|_| used + size(piece) <= LONGEST) {
                    Some((_, text)) => text.extend([gap, piece]),
                    None => {
                        chunks.push((number, piece.trim_start().into()));
                        used = 0;
                    }
                }
                (used, gap) = (used + size(piece) + gap.len(), "");
            }
            gap = "\n";
        }
    }
    chunks.retain(|(_, text)| without_addresses(text).contains(char::is_alphabetic));
    chunks
}

/// Splits a long line into sentences, and an overlong sentence into parts.
fn pieces(line: &str) -> Vec<&str> {
    let (mut pieces, mut rest) = (Vec::new(), line);
    while !rest.is_empty() {
        let mut room = LONGEST / 3;
        let is_past = |&(_, c): &(usize, char)| {
            room = room.saturating_sub(if c.len_utf8() > 2 { 4 } else { 1 });
            room == 0
        };
        let end = rest.char_indices().find(is_past).map_or(rest.len(), |(end, _)| {
            let after = |mark: &&str| rest[..end].rfind(mark).map(|at| at + mark.len());
            [". ", "。", "? ", ", ", " "].iter().find_map(after).unwrap_or(end)
        });
        pieces.push(&rest[..end]);
        rest = &rest[end..];
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::NotePath;

    fn chunks(text: &str) -> Vec<Chunk> {
        Note::parse(&NotePath::parse("Kiln.md").unwrap(), text.as_bytes()).chunks()
    }

    #[test]
    fn each_section_is_read_under_its_title_and_headings() {
        let found = chunks(
            "---\nkind: bug\n---\nSee [the [[Guide]]](https://x.y/z).\n# Kiln\n## Heat\nCone six.\n## Empty\n![[A view.base]]\n# Cost\nLow.",
        );
        let read: Vec<_> =
            found.iter().map(|chunk| (chunk.line, chunk.with_context("Kiln"))).collect();
        assert_eq!(
            read,
            [
                (4, "Kiln: See the Guide".into()),
                (7, "Kiln, Heat: Cone six.".into()),
                (11, "Kiln, Cost: Low.".into())
            ]
        );
        assert_eq!(found[0].with_context("2026-05-12"), "See the Guide");
    }

    #[test]
    fn long_text_is_cut_and_none_is_lost() {
        for text in ["A sentence of clay. ".repeat(400), "語".repeat(3000), "- item\n".repeat(900)]
        {
            let found = chunks(&text);
            assert!(found.len() > 4 && found.iter().all(|chunk| size(&chunk.text) <= LONGEST + 2));
            let letters = |text: &str| text.replace(char::is_whitespace, "");
            assert_eq!(
                found.iter().map(|chunk| letters(&chunk.text)).collect::<String>(),
                letters(&text)
            );
        }
    }
}
