//! Filters on a note's metadata.

use super::{Kind, NoteMeta, Status, TopicKey, fold};

/// Which notes a search, a list or a block selects. Every condition that is set must hold.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Filter {
    /// Folded. Selects the project's notes and those that apply everywhere.
    pub project: Option<String>,
    pub kind: Option<Kind>,
    pub status: Option<Status>,
    /// Folded, without `#`. Each matches its nested tags too.
    pub tags: Vec<String>,
    /// Folded, without a slash at either end. Matches subfolders too.
    pub folder: Option<String>,
    /// A prefix of `topic_key`.
    pub topic: Option<TopicKey>,
}

impl Filter {
    pub const KEYS: [&'static str; 6] = ["tag", "folder", "project", "kind", "status", "topic"];

    /// Adds a condition as a person typed it. `None` for a key outside [`Self::KEYS`].
    pub fn with(mut self, key: &str, value: &str) -> Option<Self> {
        let folded = fold(value.trim());
        match key.to_ascii_lowercase().as_str() {
            "tag" => self.tags.push(folded.trim_start_matches('#').trim_end_matches('/').into()),
            "folder" => {
                let folder = folded.trim_start_matches("./").trim_matches('/');
                self.folder = (!matches!(folder, "" | ".")).then(|| folder.into());
            }
            "project" => self.project = Some(folded),
            "kind" => self.kind = Kind::parse(value),
            "status" => self.status = Status::parse(value),
            "topic" => self.topic = TopicKey::parse(value),
            _ => return None,
        }
        Some(self)
    }

    pub fn matches(&self, note: &impl Filterable) -> bool {
        let has_tag = |wanted: &String| note.tags().any(|tag| is_or_is_below(&fold(tag), wanted));
        let has_topic = |prefix: &TopicKey| {
            note.topic_key().is_some_and(|key| key.as_str().starts_with(prefix.as_str()))
        };
        self.project.as_ref().is_none_or(|project| note.applies_to(project))
            && (self.kind.is_none() || self.kind.as_ref() == note.kind())
            && self.status.as_ref().is_none_or(|status| note.statuses().any(|it| it == status))
            && self.tags.iter().all(has_tag)
            && self
                .folder
                .as_ref()
                .is_none_or(|folder| is_or_is_below(&fold(note.folder()), folder))
            && self.topic.as_ref().is_none_or(has_topic)
    }
}

/// What a [`Filter`] asks of a note.
pub trait Filterable {
    fn folder(&self) -> &str;
    /// Empty for a note that applies everywhere.
    fn projects(&self) -> &[String];
    fn kind(&self) -> Option<&Kind>;
    fn statuses(&self) -> impl Iterator<Item = &Status>;
    fn tags(&self) -> impl Iterator<Item = &str>;
    fn topic_key(&self) -> Option<&TopicKey>;

    /// `project` is folded.
    fn applies_to(&self, project: &str) -> bool {
        self.projects().is_empty() || self.projects().iter().any(|name| name == project)
    }
}

impl Filterable for NoteMeta {
    fn folder(&self) -> &str {
        self.path.folder()
    }

    fn projects(&self) -> &[String] {
        self.scope.projects()
    }

    fn kind(&self) -> Option<&Kind> {
        self.kind.as_ref()
    }

    fn statuses(&self) -> impl Iterator<Item = &Status> {
        self.all_statuses()
    }

    fn tags(&self) -> impl Iterator<Item = &str> {
        self.tags.iter().map(String::as_str)
    }

    fn topic_key(&self) -> Option<&TopicKey> {
        self.topic_key.as_ref()
    }
}

fn is_or_is_below(name: &str, ancestor: &str) -> bool {
    name.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::path::NotePath;

    #[test]
    fn conditions_respect_case_nesting_and_segment_ends() {
        let mut note = NoteMeta::named(NotePath::parse("Work/Deep/a.md").unwrap());
        note.tags = vec!["Lang/Rust".into()];
        note.topic_key = TopicKey::parse("arch/queue");
        for (key, value, expected) in [
            ("tag", "#lang", true),
            ("tag", "lan", false),
            ("tag", "rust", false),
            ("folder", "work/", true),
            ("folder", "wor", false),
            ("folder", ".", true),
            ("topic", "Arch/", true),
            ("topic", "queue", false),
            ("project", "harbor", true),
            ("kind", "decision", false),
        ] {
            let filter = Filter::default().with(key, value).unwrap();
            assert_eq!(filter.matches(&note), expected, "{key}={value}");
        }
    }
}
