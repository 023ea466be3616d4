//! Notes that git does not carry: ignored ones, and those in a repository of their own.
//!
//! Generated notes are committed, so they must not name or quote these. That would push what its
//! owner keeps back, and two devices would each write another index.

use std::collections::BTreeSet;

use crate::engine::{Commits, Result, Writer};
use crate::git;
use crate::model::NotePath;

const FEW_PATHS: usize = 20;

/// Files and folders, from the vault's root.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Unshared(BTreeSet<String>);

impl Unshared {
    pub fn holds(&self, path: &str) -> bool {
        let mut places = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
        !self.0.is_empty() && places.any(|place| self.0.contains(place))
    }
}

impl Writer<'_> {
    /// Naming a few paths `among` which to look saves a walk of the vault.
    pub(super) fn unshared(&self, among: Option<Vec<NotePath>>) -> Result<Unshared> {
        let among = among.filter(|paths| paths.len() <= FEW_PATHS);
        let (engine, mut places) = (self.engine, BTreeSet::new());
        let has_git = git::marked_top(engine.vault.root()).is_some();
        if !has_git || (engine.commits() == Commits::Off && !engine.has_obsidian_git()) {
            return Ok(Unshared(places));
        }
        // If git cannot answer, it cannot commit either.
        let Ok(keeper) = engine.keeper() else { return Ok(Unshared(places)) };
        let named: Option<Vec<String>> = among
            .as_ref()
            .map(|paths| paths.iter().map(|path| keeper.in_repository(path.as_str())).collect());
        let ignored = keeper.repository.ignored(named.as_deref()).unwrap_or_default();
        places.extend(
            ignored
                .iter()
                .filter_map(|path| Some(keeper.in_vault(path)?.trim_end_matches('/').to_owned())),
        );

        // Hidden files come and go, and no generated note names one.
        places.retain(|place| NotePath::parse(place).is_ok());

        let paths = among.map_or_else(|| self.catalog.paths(), Ok)?;
        let folders: BTreeSet<&str> = (paths.iter().map(|path| path.as_str()))
            .flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]))
            .collect();
        let is_repository = |folder: &&str| engine.vault.root().join(folder).join(".git").exists();
        places.extend(folders.into_iter().filter(is_repository).map(String::from));
        Ok(Unshared(places))
    }
}
