//! Keeps limits from being lifted by accident, and lets the owner lift them on purpose.

use super::policy::Policy;
use super::{Effect, Engine, Error, Reader, Result};
use crate::catalog::Catalog;
use crate::config::RecordSort;
use crate::model::{CredentialSighting, NoteMeta, NotePath, Problem, ProblemCode, fold};

/// What a command does where text would lose a limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifting {
    Refuse,
    Force,
}

#[derive(Debug, Default)]
pub struct Allowed {
    pub credentials: Vec<(NotePath, CredentialSighting)>,
    /// Files and folders that were held back for another reason.
    pub released: Vec<NotePath>,
}

impl Engine {
    /// Lets these files or folders be committed as they are now, and drops their inherited limits.
    pub fn allow(&self, names: &[String], effect: Effect) -> Result<Allowed> {
        if self.audience.is_some() {
            let message = "only the vault's owner can allow a file";
            return Err(Error::refused(message, "Tell the user what is held back."));
        }
        let (allowed, large) = self.read(|reader| {
            let (mut allowed, files) = (Allowed::default(), reader.catalog.paths()?);
            let (mut inherited, mut large) = (reader.policy.inherited.clone(), Vec::new());
            for name in names {
                let place = reader.locate_file_or_folder(name)?;
                large.extend(self.held_by_host(&place));
                allowed.released.extend(inherited.release(&place));
                if let Some(folder) = inherited.0.keys().find(|it| place.is_within(it.as_str())) {
                    let message = format!("{place} is held back with all of {folder}/");
                    return Err(Error::refused(
                        message,
                        "Allow that folder, or move this out of it.",
                    ));
                }
                for path in files.iter().filter(|path| path.is_within(place.as_str())) {
                    let found = self.vault.credentials_in(path.as_str());
                    let found = found.map_err(|cause| Error::Read { path: path.clone(), cause })?;
                    let is_new =
                        |it: &_| reader.policy.unallowed(std::slice::from_ref(it)).is_some();
                    allowed
                        .credentials
                        .extend(found.into_iter().filter(is_new).map(|it| (path.clone(), it)));
                }
            }
            allowed.released.extend(large.iter().cloned());
            Ok((allowed, large))
        })?;
        if effect == Effect::Apply {
            self.forget_refusals(&large);
            self.record(|records| {
                large.iter().for_each(|path| records.add(RecordSort::Large, path.as_str()));
                for (_, credential) in &allowed.credentials {
                    records.add(RecordSort::Allowed, &credential.fingerprint);
                }
            })?;
            self.write(|_| {
                allowed.released.iter().try_for_each(|place| self.release_inherited(place))
            })?;
            self.reloaded().edit(effect, |_, _| Ok(((), Vec::new())))?;
        }
        Ok(allowed)
    }
}

impl Reader<'_> {
    /// Refuses if `from`'s text would lose a limit as `to`, which `after` will hold for.
    pub(super) fn check_limits(
        &self,
        (from, note): (&NotePath, Option<&NoteMeta>),
        (to, result): (&NotePath, Option<&NoteMeta>),
        after: &Policy,
        lifting: Lifting,
    ) -> Result<()> {
        let engine = self.engine;
        if lifting == Lifting::Force && engine.audience.is_none() {
            return Ok(());
        }
        let of_source = from.original().unwrap_or(from.clone());
        let lifted = self.policy.limits(&of_source, note).lifted_by(&after.limits(to, result));
        let owner = |path| engine.settings.config.agents.owner(path).map(fold);
        let limit = lifted.describe().map(String::from).or_else(|| {
            let agent = owner(from).filter(|_| owner(to).is_none())?;
            Some(format!("open only to the agent {agent}"))
        });
        let Some(limit) = limit else { return Ok(()) };
        Err(match engine.audience {
            Some(_) => {
                Error::refused("that would lift a limit of the owner's", "Ask the user to do it.")
            }
            None => Error::refused(
                format!("{from} is {limit}, and {to} would not be"),
                "Nothing was changed. Give the new place the same limit first, or use `--force`.",
            ),
        })
    }
}

impl Policy<'_> {
    /// The catalog's problems, with a credential only where it keeps its file out of commits.
    pub(super) fn problems_in(&self, engine: &Engine, catalog: &Catalog) -> Result<Vec<Problem>> {
        let mut problems = catalog.problems()?;
        let flagged = problems.extract_if(.., |problem| problem.code == ProblemCode::Secret);
        let flagged: Vec<String> = flagged.map(|problem| problem.path).collect();
        for path in flagged.into_iter().chain(engine.held_for_credentials()) {
            let Ok(path) = NotePath::parse(path) else { continue };
            let found = match catalog.note(&path)? {
                Some(row) => row.meta.credentials,
                None => engine.vault.credentials_in(path.as_str()).unwrap_or_default(),
            };
            let held = self.unallowed(&found).filter(|_| {
                !self.git_limits(&path).ignored && !self.seals_credentials(path.as_str())
            });
            problems.extend(held.map(|credential| credential.problem(path.as_str())));
        }
        problems.sort();
        problems.dedup();
        Ok(problems)
    }

    /// One for each place whose limits no rule of the owner's states.
    pub(super) fn inherited_problems(&self, catalog: &Catalog) -> Result<Vec<Problem>> {
        let mut problems = Vec::new();
        let files = if self.inherited.0.is_empty() { Vec::new() } else { catalog.paths()? };
        for (place, limits) in &self.inherited.0 {
            let mut within = files.iter().filter(|path| path.is_within(place.as_str()));
            let unstated = within.find_map(|path| {
                let stated = self.limits_of_place(path).and(&self.git_limits(path));
                Some(limits.lifted_by(&stated)).filter(|it| it.describe().is_some())
            });
            problems.extend(unstated.map(|limits| {
                let effect = match (limits.ignored || limits.encryption.is_some(), limits.private) {
                    (true, true) => "out of commits and from agents",
                    (true, false) => "out of commits",
                    _ => "from agents",
                };
                Problem::new(
                    ProblemCode::Held,
                    place,
                    format!("a rename or a pull took it out from under a limit, so it is still kept {effect}"),
                    format!("Name it in .gitignore, in .gitattributes or under `private` in the config, or lift the limit with `lorekeep allow {:?}`.", place.as_str()),
                )
            }));
        }
        Ok(problems)
    }
}
