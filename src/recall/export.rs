//! The block that `export` keeps in an agent's own file.

use pulldown_cmark::{Event, Tag};

use super::context::{Item, LEFT_OUT, by_priority, naming};
use super::{Known, quote, version_of};
use crate::memory::audit::{LOADED_BYTES, LOADED_LINES, loaded_lines};
use crate::note::{BlockSpec, Decoded, EditError, Note};

/// Opens the comment that lists the exported versions. Claude Code strips comments unread.
const VERSIONS: &str =
    "<!-- Copied from the Lorekeep vault: change the notes there, then export again. Versions:";
const CLOSING_TOKENS: usize = 100;

#[derive(Debug)]
pub struct Filled {
    /// Empty if there is nothing to say.
    pub content: String,
    pub given: Vec<Item>,
    pub left_out: Vec<Item>,
}

/// Fills what the user's own text in `file` leaves of the budget.
pub fn fill(mut items: Vec<Item>, file: &Note, layer: &str) -> Filled {
    by_priority(&mut items);
    let rest =
        splice(file, layer, "").map_or(file.source.text.clone(), |it| Decoded::new(&it).text);
    let used = loaded_lines(&rest, file.body_start);
    // Each marker may leave a blank line behind, and one stands before a new block.
    let lines = LOADED_LINES.saturating_sub(used.len() + 3);
    let bytes = LOADED_BYTES
        .saturating_sub(used.iter().map(|it| it.1.len() + 2).sum::<usize>() + lines + 6);

    let whole = fit(&items, lines, bytes);
    let (mut content, fits) = match whole.1.iter().all(|&fits| fits) {
        true => whole,
        false => fit(&items, lines.saturating_sub(1), bytes.saturating_sub(CLOSING_TOKENS * 4)),
    };
    let (given, left_out): (Vec<_>, Vec<_>) = items.into_iter().zip(fits).partition(|it| it.1);
    let [given, left_out]: [Vec<Item>; 2] =
        [given, left_out].map(|it| it.into_iter().map(|it| it.0).collect());
    if !given.is_empty() {
        let versions: Vec<&str> = given.iter().map(|item| &item.entry.version[..]).collect();

        if !left_out.is_empty() {
            content += &format!("- {}\n", harmless(&naming(&left_out, CLOSING_TOKENS - 10)));
        }
        content = format!("{VERSIONS} {} {} -->\n{content}", versions.join(" "), seal(&content));
    }
    Filled { content, given, left_out }
}

fn fit(items: &[Item], lines: usize, bytes: usize) -> (String, Vec<bool>) {
    let (mut content, mut layer) = (String::new(), None);
    let mut add = |item: &Item| {
        let heading = (layer != Some(item.layer)).then(|| format!("## {}\n", item.layer.heading()));
        let addition = heading.unwrap_or_default() + &rendered(item);
        let fits = content.lines().count() + addition.lines().count() <= lines
            && content.len() + addition.len() <= bytes;
        if fits {
            content += &addition;
            layer = Some(item.layer);
        }
        fits
    };
    let fits = items.iter().map(&mut add).collect();
    (content, fits)
}

/// The block's content without these notes, each given by its version and its lines, and without
/// the line that names notes which had no room. What someone typed there stays.
pub fn without(file: &Note, layer: &str, notes: &[(&str, &str)]) -> String {
    let Some(index) = block_in(file, layer) else { return String::new() };
    let text = file.block_text(&file.blocks[index]);
    let squeezed = |line: &str| line.replace(char::is_whitespace, "");
    let (comments, mut lines): (Vec<&str>, Vec<&str>) =
        text.lines().partition(|it| it.starts_with(VERSIONS));
    lines.retain(|line| !line.contains(LEFT_OUT));
    for (_, item) in notes {
        // From the item's first line on, since two notes may have a line in common.
        let own: Vec<String> = item.lines().map(squeezed).collect();
        let start = lines.iter().position(|line| own.first() == Some(&squeezed(line)));
        let mut rest = lines.split_off(start.unwrap_or(0));
        for line in &own {
            rest.iter().position(|it| squeezed(it) == *line).map(|at| rest.remove(at));
        }
        lines.extend(rest);
    }
    let is_heading = |line: &str| line.starts_with("## ");
    let heads_nothing = |at: usize| {
        is_heading(lines[at])
            && lines[at + 1..].iter().find(|it| !it.is_empty()).is_none_or(|it| is_heading(it))
    };
    let content: String = (0..lines.len())
        .filter(|&at| !heads_nothing(at))
        .map(|at| format!("{}\n", lines[at]))
        .collect();
    if content.trim().is_empty() {
        return String::new();
    }
    let words = comments.iter().flat_map(|it| it[VERSIONS.len()..].split_whitespace());
    let is_left =
        |word: &&str| is_version(word) && notes.iter().all(|(version, _)| version != word);
    let versions: Vec<&str> = words.filter(is_left).collect();
    let seal = if is_edited(file, layer) { "edited".to_owned() } else { seal(&content) };
    format!("{VERSIONS} {} {seal} -->\n{content}", versions.join(" "))
}

fn is_version(word: &&str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// One list item, which also ends any code fence that the note left open.
pub fn rendered(item: &Item) -> String {
    let (title, text) = (quote::name(&item.entry.note.title), &item.entry.text);
    let mut lines: Vec<String> =
        quote::lines(text).filter(|it| !it.trim().is_empty()).map(quote::inert).collect();
    let says_title = text.trim_start_matches(['#', ' ']).starts_with(title.trim_end_matches('…'));
    match lines.first_mut().filter(|first| first.starts_with(char::is_alphanumeric)) {
        Some(first) if !says_title => *first = format!("{title}: {first}"),
        Some(_) => {}
        None => lines.insert(0, title),
    }
    harmless(&format!("- {}\n", lines.join("\n  ")))
}

/// Outside code, a comment could hide text or end the block, and Claude Code would load the file
/// behind `@path`.
fn harmless(item: &str) -> String {
    let parser = pulldown_cmark::Parser::new(item).into_offset_iter();
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<_> = parser.filter(|(event, _)| is_code(event)).map(|(_, range)| range).collect();
    let mut safe = String::new();
    for (at, character) in item.char_indices() {
        let is_import = character == '@' && !item[..at].ends_with(char::is_alphanumeric);
        let is_comment = item[..at].ends_with('<') && item[at..].starts_with("!--");
        if is_comment || is_import && !code.iter().any(|range| range.contains(&at)) {
            safe.push('\\');
        }
        safe.push(character);
    }
    safe
}

/// Whether someone has written inside the layer's block since the last export.
pub fn is_edited(file: &Note, layer: &str) -> bool {
    let text =
        block_in(file, layer).map(|index| file.block_text(&file.blocks[index])).unwrap_or_default();
    let (comment, content) = text.trim_start().split_once('\n').unwrap_or_default();
    !text.trim().is_empty() && !comment.contains(&seal(content))
}

/// A formatter's changes to spacing are no edit.
fn seal(content: &str) -> String {
    format!("seal:{}", version_of(&content.replace(char::is_whitespace, "")))
}

fn block_in(file: &Note, layer: &str) -> Option<usize> {
    file.blocks.iter().position(|block| block.spec == BlockSpec::Export(layer.into()))
}

/// The file's bytes with `content` in the layer's block. Empty content takes the block away.
pub fn splice(file: &Note, layer: &str, content: &str) -> Result<Vec<u8>, EditError> {
    let (text, line_end) = (&file.source.text, file.source.line_end());
    match block_in(file, layer) {
        Some(index) if content.is_empty() => {
            let inner = &file.blocks[index].content;
            let before = text[..inner.start].trim_end_matches(['\r', '\n']);
            let mut start = before.rfind(['\r', '\n']).map_or(0, |at| at + 1);
            let end = text[inner.end..]
                .find(line_end)
                .map_or(text.len(), |at| inner.end + at + line_end.len());
            if end == text.len() && text[..start].ends_with(&line_end.repeat(2)) {
                start -= line_end.len();
            }
            file.source.splice(&[(start..end, String::new())])
        }
        Some(index) => file.with_blocks(&[(index, content)]),
        None if content.is_empty() => file.source.splice(&[]),
        None => {
            let gap = match text.is_empty() {
                true => "",
                false if text.ends_with(['\r', '\n']) => "\n",
                false => "\n\n",
            };
            let block = format!("{gap}{}", BlockSpec::Export(layer.into()).wrap(""));
            let added =
                file.source.splice(&[(text.len()..text.len(), block.replace('\n', line_end))])?;
            let file = Note::parse(&file.meta.path, &added);
            file.with_blocks(&[(block_in(&file, layer).ok_or(EditError::BreaksMarkers)?, content)])
        }
    }
}

/// The versions that an agent gets by loading the first `lines` of a file.
pub fn versions_in(file: &Note, lines: usize) -> Known {
    let mut known = Known::new();
    for block in file.blocks.iter().filter(|block| matches!(block.spec, BlockSpec::Export(_))) {
        // Text added above since the export may have pushed the block past what is loaded.
        if loaded_lines(&file.source.text[..block.content.end], file.body_start).len() <= lines {
            let text = file.block_text(block);
            let listed = text.lines().filter_map(|line| line.strip_prefix(VERSIONS));
            known.extend(
                listed.flat_map(str::split_whitespace).filter(is_version).map(String::from),
            );
        }
    }
    known
}
