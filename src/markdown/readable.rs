//! Markdown as a reader sees it, with every word still on its line.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Tag, TagEnd};
use regex::Regex;

use super::lines::{covers, with_newlines};
use super::redaction::comments;
use super::{Note, body, inline};

/// Obsidian's markup that CommonMark leaves in the text. Each group is hidden.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"(==)[^\s=](?:[^\n=]*[^\s=])?(==)",
        r"^[ \t]*>[ \t>]*(\[![^\]\n]+\][+-]?)",
        r"^[ \t>]*[-*+] (\[.\]) ",
        r"(?:^| )(\^[A-Za-z0-9-]+)[ \t]*$",
        r"(\[\^[^\]\s]+\])",
    ];
    Regex::new(&format!("(?m){}", patterns.join("|"))).expect("the pattern is a constant")
});
static HTML_MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?is)<script\b.*?</script>|<style\b.*?</style>|</?[a-z][^<>]*>|&nbsp;")
        .expect("the pattern is a constant")
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Words,
    /// Also where links lead, and the names of embedded files.
    Targets,
}

/// What becomes of one byte of the source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Show {
    Never,
    Always,
    AsSpace,
    AsTarget,
}

pub struct Readable<'a> {
    source: &'a str,
    shown: Vec<Show>,
    /// What the entity at each offset stands for.
    entities: BTreeMap<usize, String>,
}

impl<'a> Readable<'a> {
    /// `source` has `\n` line ends.
    pub fn new(source: &'a str) -> Self {
        let mut shown = vec![Show::Never; body::within_limit(source).len()];
        shown.resize(source.len(), Show::Always);
        let mut this = Self { source, shown, entities: BTreeMap::new() };
        let code = this.read_commonmark();
        this.read_obsidian(&code);
        for comment in comments(source, 0, &[]) {
            this.set(comment, Show::Never);
        }
        this
    }

    /// A part of the source, with all its line ends.
    pub fn text(&self, part: Range<usize>, detail: Detail) -> String {
        let mut text = String::with_capacity(part.len());
        for (offset, character) in self.source[part.clone()].char_indices() {
            let at = part.start + offset;
            match self.shown[at] {
                _ if character == '\n' => text.push('\n'),
                Show::Always if character == '&' => {
                    text.push_str(self.entities.get(&at).map_or("&", String::as_str));
                }
                Show::Always => text.push(character),
                Show::AsSpace => text.push(' '),
                Show::AsTarget if detail == Detail::Targets => {
                    text.push(if matches!(character, '|' | '[' | ']') { ' ' } else { character });
                }
                Show::AsTarget | Show::Never => {}
            }
        }
        text
    }

    fn set(&mut self, span: Range<usize>, show: Show) {
        if let Some(bytes) = self.shown.get_mut(span) {
            bytes.fill(show);
        }
    }

    /// Returns the code, in which Obsidian's markup means nothing.
    fn read_commonmark(&mut self) -> Vec<Range<usize>> {
        let (mut code, mut images, mut reached) = (Vec::new(), 0, 0);
        for (event, span) in body::parser(self.source).into_offset_iter() {
            let written = &self.source[span.clone()];
            let label_end = reached;
            reached = if matches!(event, Event::Start(_)) { span.start } else { span.end };
            match event {
                Event::Start(Tag::Image { .. }) => images += 1,
                Event::End(TagEnd::Image) => {
                    images -= 1;
                    self.set(span, Show::AsSpace);
                }
                _ if images > 0 => {}
                Event::Text(text) if written.starts_with('&') && *text != *written => {
                    self.set(span.start..span.start + 1, Show::Always);
                    self.entities.insert(span.start, text.replace('\n', " "));
                }
                Event::Text(_) => self.set(span, Show::Always),
                Event::Code(_) => {
                    let ticks = written.len() - written.trim_start_matches('`').len();
                    self.set(span.start + ticks..span.end.saturating_sub(ticks), Show::Always);
                    code.push(span);
                }
                Event::Start(Tag::CodeBlock(_)) => code.push(span),
                Event::Start(Tag::HtmlBlock) => {
                    self.set(span.clone(), Show::Always);
                    for markup in HTML_MARKUP.find_iter(written) {
                        self.set(
                            span.start + markup.start()..span.start + markup.end(),
                            Show::AsSpace,
                        );
                    }
                }
                Event::InlineHtml(_) if written.starts_with("<br") => self.set(span, Show::AsSpace),
                Event::End(TagEnd::TableCell) if self.source[span.end..].starts_with('|') => {
                    self.set(span.end..span.end + 1, Show::AsSpace);
                }
                Event::End(TagEnd::Link) if written.ends_with(')') => {
                    self.set(label_end..span.end, Show::AsTarget);
                }
                _ => {}
            }
        }
        code
    }

    fn read_obsidian(&mut self, code: &[Range<usize>]) {
        let source = self.source;
        let found = inline::scan(source, code);
        for link in found.wikilinks {
            self.set(link.whole.clone(), Show::AsTarget);
            if link.embed {
                self.set(link.whole.start..link.whole.start + 1, Show::AsSpace);
            } else {
                self.set(link.wording_span(source), Show::Always);
            }
        }
        for formula in found.maths {
            let signs = if source[formula.clone()].starts_with("$$") { 2 } else { 1 };
            // Its stars and underscores are no emphasis. A `$` that is hidden is part of a URL.
            if self.shown[formula.start] == Show::Always {
                self.set(formula.clone(), Show::Never);
                self.set(formula.start + signs..formula.end - signs, Show::Always);
            }
        }
        // Compiling the pattern takes as long as reading ten notes.
        let is_box = |(at, _): (usize, &str)| source[at + 1..].chars().nth(1) == Some(']');
        let may_have_markup = ["==", "^", "[!"].iter().any(|mark| source.contains(mark));
        if !may_have_markup && !source.match_indices('[').any(is_box) {
            return;
        }
        for groups in MARKUP.captures_iter(source) {
            let marks = groups.iter().skip(1).flatten().filter(|it| !covers(code, it.start()));
            marks.for_each(|mark| self.set(mark.range(), Show::Never));
        }
    }
}

impl Note {
    /// The lines of the property that `line` is one of.
    pub fn lines_of_property_at(&self, line: u32) -> Range<u32> {
        let starts = || self.frontmatter.entries().iter().map(|entry| entry.line);
        let start = starts().rfind(|&start| start <= line).unwrap_or(line);
        start..starts().find(|&next| next > line).unwrap_or(u32::MAX)
    }

    /// The frontmatter as Markdown with the same lines: without its fences, comments and quotes.
    pub fn properties_as_markdown(&self) -> String {
        let cleaned = |line: &str| match line.trim() {
            line if line == "---" || line.starts_with('#') => "\n".to_owned(),
            line => {
                let value = line.split_once(": ").map_or(line, |(_, value)| value);
                let is_single_quoted = value.trim_start_matches(['-', ' ', '[']).starts_with('\'');
                line.replace(if is_single_quoted { '\'' } else { '"' }, "") + "\n"
            }
        };
        with_newlines(&self.source.text[..self.body_start]).lines().map(cleaned).collect()
    }
}
