//! Brings a version back. What it replaces is kept, so a restore can itself be undone.

use std::collections::BTreeSet;

use super::{Archive, History, Source, Version};
use crate::engine::{Effect, Engine, Error, Reader, Result};
use crate::model::{ContentHash, NotePath};
use crate::note::Note;

#[derive(Debug)]
pub struct Restored {
    pub path: NotePath,
    /// The version's name.
    pub version: String,
    /// `None` if the file was deleted.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
    /// Targets that came back and lead nowhere, as when their notes have moved since.
    pub dead_links: BTreeSet<String>,
}

impl Engine {
    /// With no version named, the newest that differs from the file as it is.
    pub fn restore(&self, name: &str, version: Option<&str>, effect: Effect) -> Result<Restored> {
        self.edit(effect, |writer, reader| {
            reader.check_given(name)?;
            let archive = Archive::open(reader)?;
            let history = archive.history(name)?;
            if let Some(left) = history.left.as_ref().filter(|_| history.current.is_some()) {
                let message = format!("{left} is not deleted: it moved to {}", history.path);
                return Err(Error::refused(
                    message,
                    "Restore it under that name, or `lorekeep mv` it back.",
                ));
            }
            let (version, after) = match version {
                Some(version) => archive.named(&history, version)?,
                None => archive.usable(previous(&history)?)?,
            };
            let History { path, current: before, .. } = history;
            if !reader.gives_version(&path, &after) {
                return Err(Error::refused("that version is not open to you", "Ask the user."));
            }
            if effect == Effect::Apply && before.as_ref() != Some(&after) {
                writer
                    .replace_all(vec![(path.clone(), before.clone(), after.clone())], "restore")?;
            }
            let known = reader.dead_links(&path, before.as_deref().unwrap_or_default())?;
            let dead_links = &reader.dead_links(&path, &after)? - &known;
            let (before, after) =
                (before.map(|it| self.bytes_as_shown(it)), self.bytes_as_shown(after));
            Ok((Restored { path: path.clone(), version, before, after, dead_links }, vec![path]))
        })
    }
}

impl Reader<'_> {
    fn dead_links(&self, path: &NotePath, bytes: &[u8]) -> Result<BTreeSet<String>> {
        let links = if path.is_note() { Note::parse(path, bytes).links } else { Vec::new() };
        let resolver = self.resolver_for(links.iter().map(|link| &link.target))?;
        let targets = links.into_iter().map(|link| link.target);
        Ok(targets.filter(|target| resolver.resolve(path, target).is_none()).collect())
    }
}

fn previous(history: &History) -> Result<&Version> {
    let path = &history.path;
    // A version that differs only in a block would be filled again at once.
    let essence = |bytes: &[u8]| match path.is_note() {
        true => Note::parse(path, bytes).authored_hash,
        false => ContentHash::of(bytes),
    };
    let current = history.current.as_deref().map(essence);
    history.versions.iter().find(|version| Some(essence(&version.bytes)) != current).ok_or_else(
        || {
            Error::invalid(
                format!("{path} has no earlier version"),
                "Versions come from git commits, and from what Lorekeep itself replaced.",
            )
        },
    )
}

impl Archive<'_> {
    /// A version's name, and its bytes as they belong in the vault.
    fn usable(&self, version: &Version) -> Result<(String, Vec<u8>)> {
        let bytes = match (&version.source, &self.git) {
            (Source::Commit { blob, .. }, Some((keeper, _))) => {
                keeper.repository.checked_out(blob, &keeper.in_repository(version.path.as_str()))?
            }
            _ => version.bytes.clone(),
        };
        Ok((version.name(), bytes))
    }

    /// Also takes whatever git calls a commit, such as `HEAD~2` or a tag.
    fn named(&self, history: &History, name: &str) -> Result<(String, Vec<u8>)> {
        if let Some(version) = history.versions.iter().find(|version| version.name() == name) {
            return self.usable(version);
        }
        if let Some((keeper, _)) = &self.git
            && let Some(commit) = keeper.repository.commit_named(name)?
        {
            let older = history.versions.iter().map(|version| &version.path);
            let mut paths: Vec<&NotePath> = [&history.path].into_iter().chain(older).collect();
            paths.dedup();
            for path in paths.into_iter().map(|path| keeper.in_repository(path.as_str())) {
                if let Some(blob) = keeper.repository.blob_at(&commit, &path)? {
                    let bytes = keeper.repository.checked_out(&blob, &path)?;
                    return Ok((commit.short().to_owned(), bytes));
                }
            }
        }
        let message = format!("{} has no version `{name}`", history.path);
        Err(Error::invalid(message, "`lorekeep history` lists its versions."))
    }
}
