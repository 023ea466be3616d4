//! What must hold of any input to Lorekeep's own parsers. The targets in `fuzz/` call these, and
//! the tests below repeat what they found. It is in no ordinary build.

use std::sync::LazyLock;

use crate::markdown::relink::unmended;
use crate::markdown::{
    Canvas, Detail, Note, Property, Readable, Resolver, log_lines, parse_day, target_key,
};
use crate::markdown::{NoteText, fields_in};
use crate::model::NotePath;
use crate::ops::generate::typed_lines;
use crate::ops::recall::prompt;
use crate::query::identifiers::in_query;
use crate::query::{Facts, Period, SearchQuery};
use crate::store::fulltext::{Document, Fulltext, LabelFilter, Merges, Prepared, Query};

fn path(name: &str) -> NotePath {
    NotePath::parse(name).expect("the callers give plain names")
}

fn parse(bytes: &[u8]) -> Note {
    Note::parse(&path("folder/Note.md"), bytes)
}

/// The parts of an input, which are set apart by a byte that no text has.
fn parts<const N: usize>(bytes: &[u8]) -> [&[u8]; N] {
    let mut parts = bytes.splitn(N, |&byte| byte == 1);
    [(); N].map(|()| parts.next().unwrap_or_default())
}

/// Any YAML is read or reported, and takes nothing from the body.
pub fn frontmatter(yaml: &[u8]) {
    let note = parse(&[b"---\n", yaml, b"\n---\nBody"].concat());
    // With control codes, a file may be UTF-16 or no text at all.
    let has_codes = yaml.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    assert!(note.body().ends_with("Body") || has_codes);
    drop((note.properties(), note.property_text(), note.listed_tags()));
    check_spans(&note);
}

/// Any link can be resolved, and any tag is one word.
pub fn links(bytes: &[u8]) {
    static FILES: LazyLock<Resolver> =
        LazyLock::new(|| Resolver::new(["a.md", "folder/a.md", "a.png"].map(path)));
    let note = parse(bytes);
    check_spans(&note);
    for link in &note.links {
        drop((FILES.resolve(&note.meta.path, &link.target), target_key(&link.target)));
    }
    assert!(note.meta.tags.iter().all(|tag| !tag.is_empty() && !tag.contains('\n')));
    drop(unmended(&note.meta.path, bytes));
    drop((note.chunks(), Canvas::parse(&path("a.canvas"), bytes)));
}

/// Spans lie in the text, and lines keep their numbers.
pub fn check_spans(note: &Note) {
    let text = &note.source.text;
    let fragments = note.links.iter().filter_map(|link| link.fragment.as_deref());
    let sections = fragments.chain(["a", "^a", "a#a"]).filter_map(|name| note.section(name));
    let links = note.links.iter().cloned().chain(note.block_links()).filter_map(|link| link.span);
    assert!(links.chain(sections).all(|span| text.get(span).is_some()));
    assert!(note.headings.iter().all(|heading| text.is_char_boundary(heading.start)));
    let line_ends = text.replace("\r\n", "\n").matches(['\r', '\n']).count();
    let searchable = note.searchable_text();
    let readable = Readable::new(&searchable).text(0..searchable.len(), Detail::Targets);
    assert_eq!([searchable, readable].map(|it| it.matches('\n').count()), [line_ends; 2]);
}

/// Filling a block with anything is refused, or leaves the text around it as it was.
pub fn blocks(bytes: &[u8]) {
    let [text, content] = parts(bytes);
    let (note, content) = (parse(text), String::from_utf8_lossy(content));
    if let Ok(same) = note.source.splice(&[]) {
        assert_eq!(same, text);
    }
    for (index, block) in note.blocks.iter().enumerate() {
        let Ok(filled) = note.with_blocks(&[(index, &content)]) else { continue };
        let (old, new) = (&note.source.text, parse(&filled).source.text);
        assert!(new.starts_with(&old[..block.content.start]));
        assert!(new.ends_with(&old[block.content.end..]));
        drop(log_lines(&note.meta.path, &note.block_text(block)));
        drop(typed_lines(&note.block_text(block)));
    }
}

/// An edit is refused, or makes its change and leaves the body and the other properties.
pub fn property_edit(bytes: &[u8]) {
    let [text, key, value] = parts(bytes);
    let [key, value] = [key, value].map(|part| String::from_utf8_lossy(part).into_owned());
    let before = parse(text);
    let lists = Property::List(value.split(',').map(String::from).collect());
    for change in [Some(Property::Text(value.clone())), Some(lists), None] {
        let Ok(bytes) = before.with_properties(&[(key.clone(), change.clone())]) else { continue };
        let after = parse(&bytes);
        assert_eq!(after.body(), before.body());
        match change {
            Some(Property::Text(_)) => assert_eq!(after.property(&key), Some(value.as_str())),
            Some(_) => {}
            None => assert_eq!(after.property(&key), None),
        }
        let others = |note: &Note| {
            let mut properties = note.properties();
            properties.retain(|name, _| name.trim().to_lowercase() != key.trim().to_lowercase());
            properties
        };
        assert_eq!(others(&after), others(&before));
    }
}

/// Any text is a query, and its snippet's highlights lie in the snippet.
pub fn query(bytes: &[u8]) {
    static INDEX: LazyLock<Fulltext> = LazyLock::new(|| {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        let batch = Fulltext::create(folder.path());
        let batch = batch.expect("it can be written in");
        let bodies = ["The running C++ job-queue v1.2", "今天讨论数据库 café camelCase a b 😀"];
        for (id, body) in (0..).zip(bodies) {
            let document = Document { id, body: body.into(), ..Document::default() };
            batch.add(Prepared::new(document)).expect("it can be written in");
        }
        batch.commit("token", Merges::Now).expect("it can be written in");
        Fulltext::open(folder.path()).ok().flatten().expect("it was just written")
    });
    let text = String::from_utf8_lossy(bytes);
    for query in [Query::parse(&text), Query::plain(&text)] {
        let results = INDEX.search(&query, &LabelFilter::default()).expect("no query is an error");
        assert!(results.matches.iter().all(|found| found.score.is_finite()));
        if let Some(snippet) = results.snippet(&text) {
            assert!(snippet.highlights.iter().all(|span| snippet.text.get(span.clone()).is_some()));
        }
    }
    let today = jiff::civil::date(2026, 5, 12);
    drop((Period::find(&text, today), parse_day(&text, today)));
    drop((prompt::parts(&text), in_query(&text)));
}

/// Any text is a base or an expression that evaluates, or an error.
pub fn base(bytes: &[u8]) {
    crate::query::bases::fuzz::check(&String::from_utf8_lossy(bytes));
}

/// A query is parsed or names a column in it, and more facts about a note never change its answer.
pub fn operators(bytes: &[u8]) {
    let [text, note] = parts(bytes);
    let (text, note) = (String::from_utf8_lossy(text), parse(note));
    let query = match SearchQuery::parse(&text) {
        Ok(query) => query.unranked(),
        Err(error) => return assert!((1..=text.chars().count() + 1).contains(&error.column)),
    };
    let (details, text) = (note.details(), NoteText::of(&note));
    let indexed = Facts { meta: Some(&note.meta), details: Some(&details), ..Facts::default() };
    let all = Facts { text: Some(&text), ..indexed };
    for fewer in [indexed, Facts { meta: None, ..indexed }, Facts { details: None, ..indexed }] {
        assert!(query.judge(fewer).is_none_or(|answer| query.judge(all) == Some(answer)));
    }
    assert!(query.evidence(all).is_none_or(|passage| passage.line >= 1));
}

/// A task lies on one of the note's lines, and an inline field has a key.
pub fn details(bytes: &[u8]) {
    let note = parse(bytes);
    let (details, lines) = (note.details(), note.searchable_text().matches('\n').count() + 1);
    assert!(details.tasks.is_sorted_by(|one, next| one.line < next.line));
    assert!(details.tasks.iter().all(|it| it.line as usize <= lines && !it.text.is_empty()));
    let of_tasks: Vec<_> = details.tasks.iter().flat_map(|task| fields_in(&task.text)).collect();
    assert!(details.fields.iter().chain(&of_tasks).all(|(key, _)| !key.is_empty()));
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_seeds_and_what_the_fuzzers_found_hold() {
        type Check = fn(&[u8]);
        let checks: [(&str, Check); _] = [
            ("base", super::base),
            ("frontmatter", super::frontmatter),
            ("links", super::links),
            ("blocks", super::blocks),
            ("property_edit", super::property_edit),
            ("query", super::query),
            ("operators", super::operators),
            ("details", super::details),
        ];
        for (name, check) in checks {
            let folder = format!("{}/tests/data/fuzz/{name}", env!("CARGO_MANIFEST_DIR"));
            for file in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                println!("{}", file.display());
                check(&std::fs::read(file).unwrap());
            }
        }
    }
}
