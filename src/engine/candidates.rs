//! Finds the files that can be rows of a base, without decoding those that cannot.

use std::collections::{BTreeSet, HashMap};

use super::{Result, Snapshot};
use crate::markdown::Resolver;
use crate::model::{Filter, NotePath, fold};
use crate::query::bases::Requirement;
use crate::query::{Query, labels};
use crate::store::catalog::FileEntry;

/// Looking up one file takes about as long as reading this many in a pass over all.
const LOOKUP_COST: usize = 3;

/// The notes that have each property, by its folded key.
type Holders = HashMap<String, Vec<NotePath>>;

impl Snapshot<'_> {
    /// At least the visible files that meet `required`, sorted by path.
    pub fn candidates(&self, required: &Query<Requirement>) -> Result<Vec<FileEntry>> {
        let holders = self.property_holders(required)?;
        let Some(paths) = self.paths_meeting(required, &holders)? else { return self.entries() };
        if paths.len() * LOOKUP_COST > self.stores.catalog.file_count()? {
            return Ok(self.entries()?.into_iter().filter(|it| paths.contains(&it.path)).collect());
        }
        paths.iter().filter_map(|path| self.entry(path).transpose()).collect()
    }

    /// Finding a property takes a pass over all notes, so all of a base's share one.
    fn property_holders(&self, required: &Query<Requirement>) -> Result<Holders> {
        let keys = required.conditions().into_iter().filter_map(|it| match it {
            Requirement::Property(key) => Some((key.clone(), Vec::new())),
            _ => None,
        });
        let mut holders: Holders = keys.collect();
        if !holders.is_empty() {
            self.stores.catalog.each_details(|path, details| {
                for (key, _) in &details.properties {
                    holders.get_mut(&fold(key)).into_iter().for_each(|it| it.push(path.clone()));
                }
            })?;
        }
        Ok(holders)
    }

    /// `None` if any file may. Withheld files are among them.
    fn paths_meeting(
        &self,
        required: &Query<Requirement>,
        holders: &Holders,
    ) -> Result<Option<BTreeSet<NotePath>>> {
        match required {
            Query::Is(requirement) => {
                Ok(Some(self.paths_with(requirement, holders)?.into_iter().collect()))
            }
            Query::Not(_) => Ok(None),
            Query::All(parts) => {
                let sets =
                    parts.iter().filter_map(|part| self.paths_meeting(part, holders).transpose());
                sets.reduce(|left, right| Ok(&left? & &right?)).transpose()
            }
            Query::Any(parts) => {
                let mut union = BTreeSet::new();
                for part in parts {
                    let Some(paths) = self.paths_meeting(part, holders)? else { return Ok(None) };
                    union.extend(paths);
                }
                Ok(Some(union))
            }
        }
    }

    fn paths_with(&self, requirement: &Requirement, holders: &Holders) -> Result<Vec<NotePath>> {
        let catalog = &self.stores.catalog;
        Ok(match requirement {
            Requirement::Tag(tag) => {
                let filter = Filter { tags: vec![tag.clone()], ..Filter::default() };
                let notes = self.notes_labelled(&labels::required_by(&filter).concat())?;
                notes.into_iter().map(|row| row.meta.path).collect()
            }
            Requirement::Folder(folder) => {
                let paths = catalog.paths()?.into_iter();
                paths.filter(|path| fold(path.folder()).starts_with(folder)).collect()
            }
            Requirement::Link(key) => {
                catalog.links_naming(key)?.into_iter().map(|it| it.0).collect()
            }
            Requirement::Property(key) => holders.get(key).cloned().unwrap_or_default(),
        })
    }

    /// [`Self::backlinks`] of every file that has any, which is quicker than asking for each.
    pub fn all_backlinks(&self) -> Result<HashMap<NotePath, Vec<NotePath>>> {
        let (catalog, mut backlinks) = (&self.stores.catalog, HashMap::<_, Vec<_>>::new());
        let (resolver, mut links) = (Resolver::new(catalog.paths()?), catalog.links()?);
        links.sort_unstable();
        for (source, targets) in links.iter().filter(|(source, _)| self.is_file_visible(source)) {
            let files = targets.iter().filter_map(|target| resolver.resolve(source, target));
            for file in files.filter(|file| *file != source).collect::<BTreeSet<_>>() {
                backlinks.entry(file.clone()).or_default().push(source.clone());
            }
        }
        Ok(backlinks)
    }
}
