//! Which notes an agent may be given. Every route to an agent asks here.

use crate::config::Config;
use crate::model::{NoteMeta, NotePath, fold};

/// The agent that is asking. Names are folded.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Audience {
    /// It gets these projects' notes, and those that apply everywhere. `None` is any project.
    pub projects: Option<Vec<String>>,
    /// It gets this client's notes, and those limited to none. `None` is any client.
    pub client: Option<String>,
    pub agent: Option<String>,
}

impl Audience {
    /// Generated notes are withheld, since their names and lists tell of all notes.
    pub fn admits(&self, note: &NoteMeta, config: &Config) -> bool {
        let is_in_scope = |projects: &Vec<String>| {
            let own = note.scope.projects();
            own.is_empty() || own.iter().any(|name| projects.contains(name))
        };
        !note.private
            && !note.generated
            && self.admits_place(&note.path, config)
            && self.projects.as_ref().is_none_or(is_in_scope)
            && self.client.as_ref().is_none_or(|client| note.scope.serves(client))
    }

    /// All that can be asked of a file that is no note.
    pub fn admits_place(&self, path: &NotePath, config: &Config) -> bool {
        !config.private.hold(path)
            && config.agents.owner(path).is_none_or(|owner| Some(fold(owner)) == self.agent)
    }

    /// An agent reaches another project by naming it.
    pub fn with_projects(mut self, names: &[String], config: &Config) -> Self {
        if let Some(projects) = &mut self.projects {
            projects.extend(names.iter().map(|name| config.projects.canonical(name)));
        }
        self
    }
}
