//! The optional registry of projects.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::section;
use crate::model::{Scope, fold};

/// Names are folded.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(try_from = "BTreeMap<String, Option<Project>>")]
pub struct Registry {
    projects: BTreeMap<String, Project>,
    /// Every name and alias, with the project that it means.
    names: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Project {
    #[serde(deserialize_with = "section")]
    aliases: Vec<String>,
    #[serde(deserialize_with = "section")]
    remotes: Vec<String>,
    legacy: bool,
}

impl TryFrom<BTreeMap<String, Option<Project>>> for Registry {
    type Error = String;

    fn try_from(listed: BTreeMap<String, Option<Project>>) -> Result<Self, String> {
        let mut registry = Self::default();
        for (name, project) in listed {
            let (name, project) = (fold(name.trim()), project.unwrap_or_default());
            for alias in project.aliases.iter().chain([&name]) {
                let other = registry.names.insert(fold(alias.trim()), name.clone());
                if let Some(other) = other.filter(|other| *other != name) {
                    return Err(format!("`{alias}` names both {other} and {name}"));
                }
            }
            registry.projects.insert(name, project);
        }
        Ok(registry)
    }
}

impl Registry {
    /// The folded name under which a project is known.
    pub fn canonical(&self, name: &str) -> String {
        let name = fold(name.trim());
        self.names.get(&name).cloned().unwrap_or(name)
    }

    /// Reads aliases as their projects, and a bare tag that is a registered name as its project.
    pub fn apply(&self, scope: &mut Scope, tags: &[String]) {
        if self.names.is_empty() {
            return;
        }
        let mut projects: Vec<String> = match scope.named_projects.is_empty() {
            true => tags.iter().filter_map(|tag| self.names.get(&fold(tag))).cloned().collect(),
            false => scope.named_projects.iter().map(|name| self.canonical(name)).collect(),
        };
        projects.sort();
        projects.dedup();
        scope.named_projects = projects;
    }

    /// The project of a checkout. `remotes` has the main one first; `folder` is the name of the
    /// main work tree. What the registry knows wins, and then the main remote's name.
    pub fn of_checkout(&self, remotes: &[String], folder: &str) -> String {
        let addresses: Vec<String> = remotes.iter().map(|url| address(url)).collect();
        let listing = |wanted: &String| {
            let lists = |it: &Project| it.remotes.iter().any(|url| address(url) == *wanted);
            self.projects.iter().find(|(_, project)| lists(project)).map(|(name, _)| name.clone())
        };
        addresses.iter().find_map(listing).unwrap_or_else(|| {
            let remote = addresses.first().and_then(|address| address.rsplit('/').next());
            let known = remote.into_iter().chain([folder]).find(|name| self.knows(name));
            self.canonical(known.or(remote).unwrap_or(folder))
        })
    }

    pub fn knows(&self, name: &str) -> bool {
        self.names.contains_key(&fold(name))
    }

    /// All that [`Self::apply`] depends on.
    pub fn names(&self) -> &BTreeMap<String, String> {
        &self.names
    }

    /// What is wrong with a canonical name, and what to do. Without a registry, nothing is.
    pub fn objection(&self, name: &str) -> Option<(String, String)> {
        let fault = match self.projects.get(name) {
            Some(project) if project.legacy => "is a legacy project",
            None if !self.projects.is_empty() => "is not a registered project",
            _ => return None,
        };
        let is_live = |project: &String| self.projects.get(project).is_some_and(|it| !it.legacy);
        let likeness = |other: &str| strsim::jaro_winkler(name, other);
        let nearest = (self.names.iter().filter(|(_, project)| is_live(project)))
            .max_by(|one, other| likeness(one.0).total_cmp(&likeness(other.0)));
        let hint = match nearest {
            Some((_, project)) => {
                format!("Did you mean `{project}`? `projects` in the config lists them.")
            }
            None => "`projects` in the config lists them.".into(),
        };
        Some((format!("`{name}` {fault}"), hint))
    }
}

/// `host/owner/name`, whether the remote is spelled for SSH or for HTTPS.
fn address(url: &str) -> String {
    let url = fold(url.trim()).replace('\\', "/");
    let rest = url.split_once("://").map_or(&url[..], |(_, rest)| rest);
    let rest = rest.split_once('@').map_or(rest, |(_, rest)| rest);
    let mut parts: Vec<&str> = rest.split([':', '/']).filter(|part| !part.is_empty()).collect();
    if url.contains("://") && parts.get(1).is_some_and(|port| rest.contains(&format!(":{port}/"))) {
        parts.remove(1);
    }
    parts.join("/").trim_end_matches(".git").trim_end_matches('/').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkout_belongs_to_the_project_of_its_remote_or_folder() {
        let listed = b"harbor: {remotes: ['https://example.org/team/port.git'], aliases: [quay]}";
        let registry: Registry = crate::config::parse(listed).unwrap();
        for (remotes, folder, project) in [
            (&["git@example.org:Team/port"][..], "x", "harbor"),
            (&["ssh://git@example.org:2222/team/port.git/"], "x", "harbor"),
            (&["https://example.org/me/fork", "example.org/team/port"], "x", "harbor"),
            (&["https://example.org/other/Kiln.git"], "x", "kiln"),
            (&["https://example.org/other/kiln"], "Quay", "harbor"),
            (&["/srv/kiln/.git"], "x", "kiln"),
            (&[], "Kiln", "kiln"),
        ] {
            let remotes: Vec<String> = remotes.iter().map(ToString::to_string).collect();
            assert_eq!(registry.of_checkout(&remotes, folder), project, "{remotes:?}");
        }
    }
}
