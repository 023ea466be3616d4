//! What maps need of a note's metadata. A watcher holds one for every note, so it is packed: most
//! notes take one allocation, where their metadata takes a dozen.

use jiff::civil::DateTime;

use crate::markdown::at_start_of;
use crate::model::{Filterable, Kind, NoteMeta, NotePath, Status, TopicKey};

/// Follows each tag. No tag holds one.
const TAG_END: char = '\0';

pub struct Card {
    pub path: NotePath,
    /// The title unless it is the file's name, then the summary, then the tags.
    text: Box<str>,
    /// Where the summary and the tags start. A note's size limit keeps them in range.
    starts: [u32; 2],
    labels: Option<Box<Labels>>,
    pub created: Option<DateTime>,
    pub private: bool,
    pub is_marked_as_memory: bool,
    has_own_title: bool,
    has_summary: bool,
    is_daily: bool,
}

/// What most notes have none of.
#[derive(Default, PartialEq)]
struct Labels {
    kind: Option<Kind>,
    status: Option<Status>,
    statuses: Box<[Status]>,
    topic_key: Option<TopicKey>,
    projects: Box<[String]>,
    hubs: Box<[String]>,
}

impl Card {
    pub fn of(note: &NoteMeta) -> Self {
        let has_own_title = note.title != note.path.stem();
        let title = if has_own_title { &note.title[..] } else { "" };
        let summary = note.summary.as_deref().unwrap_or_default();
        let tags: String = note.tags.iter().flat_map(|it| it.chars().chain([TAG_END])).collect();
        let labels = Labels {
            kind: note.kind.clone(),
            status: note.status.clone(),
            statuses: note.statuses[..].into(),
            topic_key: note.topic_key.clone(),
            projects: note.scope.projects().into(),
            hubs: note.hubs[..].into(),
        };
        Self {
            path: note.path.clone(),
            text: [title, summary, &tags].concat().into(),
            starts: [title.len(), title.len() + summary.len()].map(|start| start as u32),
            labels: (labels != Labels::default()).then(|| labels.into()),
            created: note.created,
            private: note.private,
            is_marked_as_memory: note.is_marked_as_memory,
            has_own_title,
            has_summary: note.summary.is_some(),
            is_daily: at_start_of(note.path.stem()).is_some(),
        }
    }

    pub fn title(&self) -> &str {
        if self.has_own_title { &self.text[..self.starts[0] as usize] } else { self.path.stem() }
    }

    pub fn summary(&self) -> Option<&str> {
        self.has_summary.then(|| &self.text[self.starts[0] as usize..self.starts[1] as usize])
    }

    /// The date that a daily note's name starts with.
    pub fn day(&self) -> Option<DateTime> {
        self.is_daily.then(|| at_start_of(self.path.stem()))?
    }

    pub fn status(&self) -> Option<&Status> {
        self.labels.as_ref()?.status.as_ref()
    }

    pub fn is_archived(&self) -> bool {
        self.status() == Some(&Status::Archived)
    }

    pub fn hubs(&self) -> &[String] {
        self.labels.as_ref().map_or(&[], |it| &it.hubs)
    }
}

impl Filterable for Card {
    fn folder(&self) -> &str {
        self.path.folder()
    }

    fn projects(&self) -> &[String] {
        self.labels.as_ref().map_or(&[], |it| &it.projects)
    }

    fn kind(&self) -> Option<&Kind> {
        self.labels.as_ref()?.kind.as_ref()
    }

    fn statuses(&self) -> impl Iterator<Item = &Status> {
        self.labels.iter().flat_map(|it| it.status.iter().chain(&it.statuses))
    }

    fn tags(&self) -> impl Iterator<Item = &str> {
        self.text[self.starts[1] as usize..].split_terminator(TAG_END)
    }

    fn topic_key(&self) -> Option<&TopicKey> {
        self.labels.as_ref()?.topic_key.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::markdown::Note;

    #[test]
    fn a_card_gives_back_what_the_note_says() {
        let card = |path: &str, text: &str| {
            Card::of(&Note::parse(&NotePath::parse(path).unwrap(), text.as_bytes()).meta)
        };
        let full = card(
            "a/2026-05-12 Öl.md",
            "---\ntitle: Öl\nsummary: 油\ntags: [x, y/z]\nstatus: archived\nproject: P\nup: '[[H]]'\n---\n",
        );
        assert_eq!((full.title(), full.summary()), ("Öl", Some("油")));
        assert_eq!(Vec::from_iter(full.tags()), ["x", "y/z"]);
        assert_eq!(full.day().unwrap().date().to_string(), "2026-05-12");
        assert!(full.is_archived() && full.projects() == ["p"] && full.hubs() == ["H"]);

        let bare = card("a/Oak.md", "");
        assert_eq!((bare.title(), bare.summary(), bare.day()), ("Oak", None, None));
        assert!(bare.tags().next().is_none() && bare.labels.is_none());
    }
}
