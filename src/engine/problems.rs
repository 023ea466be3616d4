//! Gathers what is wrong in a vault: in single files, between notes, and in the last pass.

use std::collections::BTreeMap;

use super::policy::Policy;
use super::publish::OBSTACLES;
use super::refresh::OUTLINE;
use super::{Engine, Reader, Result, Writer};
use crate::catalog::{Catalog, Key};
use crate::durable;
use crate::model::{NoteMeta, NotePath, Problem, ProblemCode, Topic};

/// With the outline revision that they hold for. Finding them takes a look at every note.
const COPIES: Key<(Option<u64>, Vec<Vec<NotePath>>)> = Key::new("copies");

impl Reader<'_> {
    pub fn problems(&self) -> Result<Vec<Problem>> {
        let gives = |path: &NotePath| self.gives_file(path);
        let mut problems =
            gather(self.engine, &self.catalog, &self.policy, self.scan_problems.clone(), &gives)?;
        if self.engine.audience.is_some() {
            problems.retain(|it| NotePath::parse(&it.path).is_ok_and(|path| gives(&path)));
        }
        Ok(problems)
    }
}

impl Writer<'_> {
    /// `met` is what this pass itself ran into.
    pub fn problems(&self, met: Vec<Problem>) -> Result<Vec<Problem>> {
        if known_copies(&self.catalog)?.is_none() {
            self.catalog.set(&COPIES, &(self.catalog.get(&OUTLINE)?, copies(&self.catalog)?))?;
        }
        gather(self.engine, &self.catalog, &self.policy()?, met, &|_| true)
    }
}

fn gather(
    engine: &Engine,
    catalog: &Catalog,
    policy: &Policy,
    mut problems: Vec<Problem>,
    gives: &dyn Fn(&NotePath) -> bool,
) -> Result<Vec<Problem>> {
    let given = |mut groups: Vec<Vec<NotePath>>| {
        groups.iter_mut().for_each(|group| group.retain(gives));
        groups
    };
    problems.extend(policy.problems_in(engine, catalog)?);
    problems.extend(policy.inherited_problems(catalog)?);
    problems.extend(policy.doubt());
    problems.extend(catalog.get(&OBSTACLES)?.unwrap_or_default());
    problems.extend(engine.unfinished_moves());
    problems.extend(durable::set_aside_in(engine.state.path()).iter().map(|file| {
        let message = "this store was damaged, so it was moved here and a new one started";
        let hint = "Your notes are not affected. `sqlite3 FILE .recover` may save its rows; then delete it.";
        Problem::new(ProblemCode::Replaced, file.display(), message, hint)
    }));
    problems.extend(engine.strays(catalog)?);
    problems.extend(engine.settings.obsidian.problems.iter().cloned());
    let hint = "Both are kept. Merge them, archive one, or give one another topic_key.";
    problems.extend(for_the_rest(
        given(clashes(catalog)?),
        ProblemCode::TopicClash,
        "has the same topic_key as",
        hint,
    ));
    let hint = "Both are kept. Delete one if the copy was an accident.";
    problems.extend(for_the_rest(
        given(copies(catalog)?),
        ProblemCode::Duplicate,
        "is identical to",
        hint,
    ));
    problems.sort();
    problems.dedup();
    Ok(problems)
}

/// One problem for each note of a group but the first.
fn for_the_rest(
    groups: Vec<Vec<NotePath>>,
    code: ProblemCode,
    relation: &str,
    hint: &str,
) -> Vec<Problem> {
    let problems =
        groups.iter().filter_map(|group| group.split_first()).flat_map(|(first, rest)| {
            rest.iter()
                .map(move |path| Problem::new(code, path, format!("{relation} {first}"), hint))
        });
    problems.collect()
}

/// Each group of live notes that claim one topic, owner first.
pub(super) fn clashes(catalog: &Catalog) -> Result<Vec<Vec<NotePath>>> {
    let mut claims: BTreeMap<Topic, Vec<NoteMeta>> = BTreeMap::new();
    for note in catalog
        .notes_sharing_keys()?
        .into_iter()
        .map(|row| row.meta)
        .filter(|note| !note.is_archived())
    {
        let Some(Topic { key, projects }) = note.topic() else { continue };
        // A note for several projects claims its key in each.
        let each = projects.iter().map(|project| vec![project.clone()]);
        for projects in each.chain(projects.is_empty().then(Vec::new)) {
            claims.entry(Topic { key: key.clone(), projects }).or_default().push(note.clone());
        }
    }
    let mut groups = Vec::new();
    for mut notes in claims.into_values().filter(|notes| notes.len() > 1) {
        notes.sort_by(|left, right| left.claim_rank().cmp(&right.claim_rank()));
        groups.push(notes.into_iter().map(|note| note.path).collect());
    }
    groups.sort();
    groups.dedup();
    Ok(groups)
}

/// Each group of identical notes. The likeliest original is first: `Plan`, not `Plan 1`.
pub(super) fn copies(catalog: &Catalog) -> Result<Vec<Vec<NotePath>>> {
    if let Some(groups) = known_copies(catalog)? {
        return Ok(groups);
    }
    let mut groups = catalog.copies()?;
    for group in &mut groups {
        group
            .sort_by(|left, right| (left.as_str().len(), left).cmp(&(right.as_str().len(), right)));
    }
    groups.sort();
    Ok(groups)
}

fn known_copies(catalog: &Catalog) -> Result<Option<Vec<Vec<NotePath>>>> {
    let outline = catalog.get(&OUTLINE)?;
    Ok(catalog.get(&COPIES)?.filter(|known| known.0 == outline).map(|known| known.1))
}
