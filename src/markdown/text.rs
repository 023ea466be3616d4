//! Keeps text from notes as text: it opens no link, tag, code, maths, comment or HTML.

use crate::model::counted;

/// Stands between the links and counts that share a line.
pub const SEPARATOR: &str = " · ";

/// The longest name of an HTML entity, with its `;`.
const LONGEST_ENTITY: usize = 33;

/// The text with each run of white space or control characters as one space.
pub fn one_line(text: &str) -> String {
    // An unclosed override of the writing direction would reverse the rest of the line.
    let is_gap = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
    };
    // Most text is one line already. Loops that never stop early are compiled to vector instructions.
    let (bytes, is_odd) = (text.as_bytes(), |byte: u8| !(b' '..=b'~').contains(&byte));
    let has_gap = |has, (&byte, &next)| has | is_odd(next) | ((byte == b' ') & (next == b' '));
    if let [b'!'..=b'~', rest @ ..] = bytes
        && !bytes.iter().zip(rest).fold(text.ends_with(' '), has_gap)
    {
        return text.to_owned();
    }
    let mut line = String::with_capacity(text.len());
    for word in text.split(is_gap).filter(|word| !word.is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    line
}

/// Markdown that shows `text` on one line.
pub fn prose(text: &str) -> String {
    escape(&one_line(text))
}

/// Markdown that shows exactly `text` within a line, and that [`unescape`] turns back into it.
/// It escapes only what could mean something, because people also read the source.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len() + 8);
    let (mut previous, mut copied) = (None, 0);
    for (position, c) in text.char_indices() {
        let end = position + c.len_utf8();
        if c.is_control() || ((previous.is_none() || end == text.len()) && c.is_whitespace()) {
            escaped.extend([&text[copied..position], &format!("&#{};", u32::from(c))]);
            copied = end;
        } else if c.is_ascii_punctuation() && is_markup(previous, c, &text[end..]) {
            escaped.extend([&text[copied..position], "\\"]);
            copied = position;
        }
        previous = Some(c);
    }
    escaped + &text[copied..]
}

fn is_markup(previous: Option<char>, c: char, rest: &str) -> bool {
    let in_word = || previous.is_some_and(char::is_alphanumeric);
    match c {
        '\\' | '`' | '*' | '[' | ']' | '<' | '$' | '~' => true,
        '_' => !(in_word() && rest.starts_with(char::is_alphanumeric)),
        // `C#` and `example.com/#top` are no tags.
        '#' => !(in_word() || previous == Some('/')),
        '%' | '=' => previous == Some(c),
        '^' => rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'),
        '&' => {
            let mut name = rest.bytes().take(LONGEST_ENTITY);
            name.find(|&byte| !byte.is_ascii_alphanumeric() && byte != b'#') == Some(b';')
        }
        _ => false,
    }
}

/// Escaped text that may also start a list item, where `> `, `- ` and `1. ` mean something.
pub fn at_line_start(mut escaped: String) -> String {
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let marks: &[char] = if digits == 0 { &['>', '-', '+'] } else { &['.', ')'] };
    if escaped[digits..].starts_with(marks) {
        escaped.insert(digits, '\\');
    }
    escaped
}

pub fn unescape(escaped: &str) -> String {
    let mut text = String::with_capacity(escaped.len());
    let mut chars = escaped.chars();
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        if c == '\\' && rest.starts_with(|next: char| next.is_ascii_punctuation()) {
            text.extend(chars.next());
        } else if c == '&'
            && let Some((character, rest)) = numeric_entity(rest)
        {
            text.push(character);
            chars = rest.chars();
        } else {
            text.push(c);
        }
    }
    text
}

fn numeric_entity(after_ampersand: &str) -> Option<(char, &str)> {
    let number = after_ampersand.strip_prefix('#')?;
    let (digits, rest) = number.split_at(number.bytes().take_while(u8::is_ascii_digit).count());
    Some((char::from_u32(digits.parse().ok()?)?, rest.strip_prefix(';')?))
}

/// Whether [`escape`] could have written this, so that it holds no markup.
pub fn is_escaped(markdown: &str) -> bool {
    escape(&unescape(markdown)) == markdown
}

/// The label of a wikilink. Obsidian shows a backslash there as it is, so a character that would
/// mean something gives way to one that looks like it.
pub fn wiki_label(text: &str) -> String {
    let line = one_line(text);
    let mut label = String::with_capacity(line.len());
    let mut in_angles = false;
    for (position, c) in line.char_indices() {
        let rest = &line[position + c.len_utf8()..];
        let starts_word = || label.is_empty() || label.ends_with(' ');
        let is_number = || {
            rest.chars()
                .take_while(|&c| c != ' ')
                .all(|c| c.is_ascii_digit() || ".,:;)".contains(c))
        };
        let shown = match c {
            '[' => '(',
            ']' => ')',
            '|' => '¦',
            '`' => '\'',
            '<' if !rest.starts_with(' ') => {
                in_angles = true;
                '‹'
            }
            '>' if std::mem::take(&mut in_angles) => '›',
            '#' if starts_word() && !is_number() => '♯',
            '%' if label.ends_with('%') => '％',
            '\\' if rest.is_empty() => '＼',
            _ => c,
        };
        label.push(shown);
    }
    label
}

/// What ends a list that was cut short.
pub fn and_more(count: usize, noun: &str) -> String {
    format!("…and {}", counted(count, &format!("more {noun}")))
}

/// Joins paragraphs, lists and headings into the content of a block. Empty ones are left out.
pub fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let mut content = String::new();
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        if !content.is_empty() {
            content.push('\n');
        }
        content.push_str(part.trim_end_matches('\n'));
        content.push('\n');
    }
    content
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn markup_is_escaped_and_ordinary_text_is_left_alone() {
        for (text, expected) in [
            ("C# & pg_dump, 5% of 3 > 2^8 bytes", "C# & pg_dump, 5% of 3 > 2^8 bytes"),
            ("https://example.com/#top", "https://example.com/#top"),
            ("see ![[a]] #tag", r"see !\[\[a\]\] \#tag"),
            ("`a` $b$ *c* _d_", r"\`a\` \$b\$ \*c\* \_d\_"),
            ("%%a%% ==b== ~~c~~", r"%\%a%\% =\=b=\= \~\~c\~\~"),
            ("<b>&amp; ^id", r"\<b>\&amp; \^id"),
            (" two\r\n\tlines\u{202e} ", "two lines"),
        ] {
            assert_eq!(prose(text), expected);
        }
    }

    #[test]
    fn a_label_needs_no_backslash() {
        for (text, expected) in [
            ("C# issue #12: a < b, $5", "C# issue #12: a < b, $5"),
            ("[[a|b]] `c`", "((a¦b)) 'c'"),
            (r"Vec<T> #tag %% \", "Vec‹T› ♯tag %％ ＼"),
        ] {
            assert_eq!(wiki_label(text), expected);
        }
    }

    #[test]
    fn text_starts_no_quote_or_list() {
        for (text, expected) in
            [("> a", r"\> a"), ("- a", r"\- a"), ("12. a", r"12\. a"), ("12 a", "12 a")]
        {
            assert_eq!(at_line_start(escape(text)), expected);
        }
    }

    proptest! {
        #[test]
        fn escaping_loses_nothing(text in r"([ -~\n\t\u{a0}é]|&#10;|&#|\\){0,20}") {
            prop_assert_eq!(unescape(&escape(&text)), text);
        }
    }
}
