//! Finds the limits on a file, wherever the owner set them. Every route out of the vault asks here.

use std::cell::{OnceCell, RefCell, RefMut};

use super::Inherited;
use super::limits::is_in_private_folder;
use crate::config::{CONFIG_PATH, Landmark, RecordSort};
use crate::engine::{
    Access, ChangeSet, Digest, Limits, Recipient, Result, Visibility, Workspace, is_in_trash,
};
use crate::markdown::{Decoded, target_key};
use crate::model::{ContentHash, CredentialSighting, NoteMeta, NotePath, Problem, ProblemCode};
use crate::store::catalog::Catalog;
use crate::store::git::{LFS, Rules};
use crate::store::state::OutputKey;

/// Every entry that this device's config has had. An entry that is gone was lifted here.
pub const OWN_LIMITS: OutputKey<Digest> = OutputKey::new("own limits");

pub struct Policy<'a> {
    workspace: &'a Workspace,
    pub inherited: Inherited,
    foreign: Option<ForeignLimits>,
    /// Git's rules, read on first use, since no agent's request needs them.
    rules: OnceCell<RefCell<Rules>>,
}

/// Entries of another device's config, which has not come along with the notes.
struct ForeignLimits {
    /// The generated note whose digest lists these entries.
    source: NotePath,
    holds: Box<dyn Fn(&NotePath) -> bool>,
}

impl<'a> Policy<'a> {
    /// Before the first scan there is no catalog, and no note is given out.
    pub fn new(workspace: &'a Workspace, catalog: Option<&Catalog>) -> Result<Self> {
        Ok(Self {
            workspace,
            inherited: workspace.inherited()?,
            foreign: catalog
                .map(|catalog| foreign_limits(workspace, catalog))
                .transpose()?
                .flatten(),
            rules: OnceCell::new(),
        })
    }

    /// As it will be after the renames of `changes`, with the rules of git that move along.
    pub fn after(self, changes: &ChangeSet) -> Self {
        let mut rules = Rules::around(self.workspace.vault.root());
        // An operation moves one file or folder; its other renames go to the trash or come from it.
        if let Some(rename) =
            changes.renames().iter().find(|it| !is_in_trash(&it.from) && !is_in_trash(&it.to))
        {
            rules = rules.after_renaming(&rename.from, &rename.to);
        }
        Self { rules: RefCell::new(rules).into(), ..self }
    }

    pub fn rules(&self) -> RefMut<'_, Rules> {
        self.rules.get_or_init(|| Rules::around(self.workspace.vault.root()).into()).borrow_mut()
    }

    /// `note` is what the file says of itself, where it is a note and that is known.
    pub fn access(&self, path: &NotePath, note: Option<&NoteMeta>, to: Recipient) -> Access {
        match to {
            Recipient::Agent => self.limits_without_git(path, note),
            _ => self.limits(path, note),
        }
        .access(to)
    }

    pub fn admits(&self, visibility: &Visibility, note: &NoteMeta, to: Recipient) -> bool {
        visibility.includes(note)
            && visibility.may_enter(&note.path, &self.workspace.settings.config)
            && self.access(&note.path, Some(note), to) == Access::Text
    }

    pub fn limits(&self, path: &NotePath, note: Option<&NoteMeta>) -> Limits {
        self.limits_without_git(path, note).and(&self.git_limits(path))
    }

    pub fn limits_without_git(&self, path: &NotePath, note: Option<&NoteMeta>) -> Limits {
        let unsure = Limits {
            // The note that it was copied from may be private where the copy is not.
            private: path.is_conflict_copy(),
            excluded: self.workspace.settings.obsidian.unknown_exclusions.is_some(),
            ..Limits::default()
        };
        let own = Limits {
            private: note.is_some_and(|note| note.private),
            credential: note.is_some_and(|note| self.unallowed(&note.credentials).is_some()),
            ..Limits::default()
        };
        self.limits_of_place(path).and(&own).and(&unsure).and(&self.inherited_limits(path))
    }

    /// Git encrypts a file only under its own rule, so one that has lost that is not committed.
    pub fn inherited_limits(&self, path: &NotePath) -> Limits {
        let limits = self.inherited.limits_of(path);
        let is_exposed =
            limits.encryption.is_some() && self.rules().filter(path.as_str()) != limits.encryption;
        Limits { ignored: limits.ignored || is_exposed, encryption: None, ..limits }
    }

    /// People keep keys under encryption on purpose. Another filter may only reformat a file.
    pub fn seals_credentials(&self, path: &str) -> bool {
        self.rules().filter(path).is_some_and(|name| name.contains("crypt"))
    }

    /// The limits that the settings put on a path.
    pub fn limits_of_place(&self, path: &NotePath) -> Limits {
        let settings = &self.workspace.settings;
        let own = Limits {
            private: is_in_private_folder(path)
                || settings.config.private.hold(path)
                || self.foreign.as_ref().is_some_and(|foreign| (foreign.holds)(path)),
            excluded: settings.roles().excludes(path),
            ..Limits::default()
        };
        path.original().iter().map(|it| self.limits_of_place(it)).fold(own, |own, it| own.and(&it))
    }

    /// The limits that git's rules put on a path.
    pub fn git_limits(&self, path: &NotePath) -> Limits {
        let mut rules = self.rules();
        let mut of = |path: &NotePath| Limits {
            ignored: rules.ignores(path.as_str()),
            encryption: rules.filter(path.as_str()).filter(|name| name != LFS),
            ..Limits::default()
        };
        let own = of(path);
        // A copy that its original's rule does not reach would be committed in the clear.
        let lifted = path.original().map(|original| of(&original).lifted_by(&own));
        let is_exposed = lifted.is_some_and(|it| it.ignored || it.encryption.is_some());
        Limits { ignored: own.ignored || is_exposed, ..own }
    }

    /// Whether git ignores or encrypts `to`, and did not do so with `from`.
    pub fn gains_git_limit(&self, from: &NotePath, to: &NotePath) -> bool {
        self.git_limits(to).lifted_by(&self.git_limits(from)).describe().is_some()
    }

    /// The first credential in `found` that the owner has not allowed into commits.
    pub fn unallowed<'c>(&self, found: &'c [CredentialSighting]) -> Option<&'c CredentialSighting> {
        let records = &self.workspace.settings.records;
        found.iter().find(|it| !records.holds(RecordSort::Allowed, &it.fingerprint))
    }

    /// Why this device cannot tell what generated notes may show.
    pub fn unknown_limits(&self) -> Option<Problem> {
        let foreign = self.foreign.as_ref().map(|ForeignLimits { source, .. }| {
            let (cause, remedy) = match self.workspace.settings.has_config_file {
                true => (
                    "another device has `private` or `exclude` entries that this one lacks",
                    "Copy that device's config here",
                ),
                false => (
                    "it is missing, and had `private` or `exclude` entries here or on another device",
                    "Put it back, or copy that device's here",
                ),
            };
            Problem::new(
                ProblemCode::Config,
                CONFIG_PATH,
                format!("{cause}, so those notes are withheld from agents, and none are generated here"),
                format!("{remedy}. If the entries are gone from every device, delete {source}."),
            )
        });
        self.workspace.settings.obsidian.unknown_exclusions.clone().or(foreign)
    }

    /// Differs whenever [`Self::limits_without_git`] may.
    pub fn signature(&self) -> ContentHash {
        let settings = &self.workspace.settings;
        let allowed: Vec<&str> = settings.records.values(RecordSort::Allowed).collect();
        ContentHash::of(format!("{:?}", (Digest::of(&settings.config), &self.inherited, allowed)))
    }
}

fn foreign_limits(workspace: &Workspace, catalog: &Catalog) -> Result<Option<ForeignLimits>> {
    let own = Digest::of(&workspace.settings.config);
    for landmark in [Landmark::VaultIndex, Landmark::Health] {
        for source in catalog.paths_named(&target_key(landmark.name()))? {
            let is_generated = catalog.file(&source)?.is_some_and(|row| row.generated);
            if !is_generated || workspace.vault.is_in_nested_vault(&source) {
                continue;
            }
            let Ok(bytes) = workspace.vault.read(&source) else { continue };
            let mut foreign = Digest::read(&Decoded::new(&bytes).text).without(&own);
            // An edit of the config lifts a limit. Its loss, as by a pull or a sync service, does not.
            if !foreign.is_empty() && workspace.settings.has_config_file {
                foreign = foreign.without(&workspace.open_output()?.get(&OWN_LIMITS)?);
            }
            if !foreign.is_empty() {
                return Ok(Some(ForeignLimits { source, holds: Box::new(foreign.matcher()) }));
            }
        }
    }
    Ok(None)
}
