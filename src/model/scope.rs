//! The projects and clients that a note applies to.

use serde::{Deserialize, Serialize};

use super::fold;

/// What the `scope` property says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeclaredScope {
    Personal,
    Project,
}

/// Where a note applies, from every spelling of it. Names are folded, sorted and unique.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    /// The projects that the note names, whether or not it also applies everywhere.
    pub named_projects: Vec<String>,
    pub clients: Vec<String>,
    pub declared: Option<DeclaredScope>,
    /// The note has the tag `all`, `global` or `scope:global`.
    pub tagged_everywhere: bool,
}

impl Scope {
    /// From the values of the `project`, `client` and `scope` properties, and the tags.
    pub fn read(
        projects: &[String],
        clients: &[String],
        scope: Option<&str>,
        tags: &[String],
    ) -> Self {
        let tags: Vec<String> = tags.iter().map(|tag| fold(tag)).collect();
        let tagged =
            |prefix: &'static str| tags.iter().filter_map(move |tag| tag_value(tag, prefix));
        let mut named_projects = names(projects.iter().map(String::as_str));
        if named_projects.is_empty() {
            // `project/harbor/api` is a part of the project `harbor`.
            named_projects = names(tagged("project").filter_map(|name| name.split('/').next()));
        }
        Self {
            named_projects,
            clients: names(clients.iter().map(String::as_str).chain(tagged("client"))),
            declared: match scope.map(|scope| fold(scope.trim())).as_deref() {
                Some("personal" | "global" | "all") => Some(DeclaredScope::Personal),
                Some("project") => Some(DeclaredScope::Project),
                _ => None,
            },
            tagged_everywhere: tags.iter().any(|tag| {
                matches!(tag.as_str(), "all" | "global")
                    || tag_value(tag, "scope") == Some("global")
            }),
        }
    }

    /// The projects that the note is limited to. Empty when it applies everywhere.
    ///
    /// `scope: personal` beside a project is a contradiction. The project wins, because the
    /// other reading would hand one project's note to all the rest.
    pub fn projects(&self) -> &[String] {
        if self.tagged_everywhere { &[] } else { &self.named_projects }
    }

    /// `client` is folded.
    pub fn serves(&self, client: &str) -> bool {
        self.clients.is_empty() || self.clients.iter().any(|name| name == client)
    }
}

/// Folded. A remote's address may spell a space in a name as `%20`.
pub fn project_name(typed: &str) -> String {
    fold(percent_encoding::percent_decode_str(typed.trim()).decode_utf8_lossy().as_ref())
}

fn tag_value<'a>(tag: &'a str, prefix: &str) -> Option<&'a str> {
    tag.strip_prefix(prefix)?.strip_prefix(['/', ':'])
}

fn names<'a>(values: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<String> = values.map(project_name).filter(|name| !name.is_empty()).collect();
    names.sort();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_its_projects() {
        let cases: [(&[&str], &[&str], &[&str]); 7] = [
            (&[], &[], &[]),
            (&["Harbor"], &["project/other"], &["harbor"]),
            (&[], &["Project:harbor"], &["harbor"]),
            (&[], &["project/b", "project/a/api"], &["a", "b"]),
            (&[], &["project/a", "all"], &[]),
            (&[], &["project/a", "scope:global"], &[]),
            (&[], &["projects", "project"], &[]),
        ];
        let owned = |texts: &[&str]| texts.iter().map(ToString::to_string).collect::<Vec<_>>();
        for (property, tags, expected) in cases {
            let scope = Scope::read(&owned(property), &[], None, &owned(tags));
            assert_eq!(scope.projects(), expected, "{property:?} {tags:?}");
        }
    }
}
