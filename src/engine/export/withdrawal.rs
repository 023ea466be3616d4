//! Remembers what each export holds, and takes a note out again once it gains a limit.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Exported, parse_export};
use crate::engine::policy::Policy;
use crate::engine::{Error, Result, Writer};
use crate::model::{NotePath, Problem, ProblemCode};
use crate::outside::{self, FileChange};
use crate::privacy::{Audience, Recipient};
use crate::recall::context::Item;
use crate::recall::export;
use crate::state::{read_json, write_json};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Export {
    file: PathBuf,
    layer: String,
    notes: Vec<ExportedNote>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct ExportedNote {
    path: NotePath,
    /// Who gets it through this file.
    audience: Audience,
    version: String,
    /// As they stand in the file. Empty for a note that is only named there.
    lines: String,
}

impl Writer<'_> {
    /// Recorded first, so that no crash leaves an export that cannot be withdrawn.
    pub(super) fn write_export(&self, done: &Exported) -> Result<()> {
        let audience = self.engine.audience.clone().unwrap_or_default();
        let note = |item: &Item, lines| {
            let note = &item.entry.note;
            // A note for every project may stand in a file that every project loads.
            let projects = Some(note.scope.projects().to_vec());
            let audience = Audience { projects, ..audience.clone() };
            ExportedNote {
                path: note.path.clone(),
                audience,
                version: item.entry.version.clone(),
                lines,
            }
        };
        let given = done.given.iter().map(|item| note(item, export::rendered(item)));
        let notes =
            given.chain(done.left_out.iter().map(|item| note(item, String::new()))).collect();
        let path = &done.change.path;
        let file = std::path::absolute(path).unwrap_or(path.clone());
        let mut exports = self.exports()?;
        exports.retain(|it| (&it.file, it.layer.as_str()) != (&file, done.layer));
        exports.push(Export { file, layer: done.layer.into(), notes });
        self.store_exports(exports)?;
        let failed = |cause: io::Error| Error::Write {
            path: path.display().to_string(),
            cause: cause.into(),
        };
        done.change.apply().map_err(failed)
    }

    /// A note that is gone is withdrawn too, since it may have moved to where it is private. Gives
    /// a problem for each file that could not be changed, which the next pass tries again.
    pub fn withdraw_exports(&self) -> Result<Vec<Problem>> {
        let known = self.exports()?;
        if known.is_empty() {
            return Ok(Vec::new());
        }
        let (policy, mut exports, mut problems) = (self.policy()?, known.clone(), Vec::new());
        for export in &mut exports {
            let (kept, withdrawn): (Vec<_>, Vec<_>) =
                export.notes.iter().cloned().partition(|note| self.may_stay(&policy, note));
            if withdrawn.is_empty() {
                continue;
            }
            match withdraw(export, &withdrawn) {
                Ok(()) => export.notes = kept,
                Err(cause) => problems.push(Problem::new(
                    ProblemCode::Unwritten,
                    export.file.display(),
                    format!("it holds a note that has gained a limit since, and cannot be changed: {cause}"),
                    "Remove the cause, or take the note out of that file yourself.",
                )),
            }
        }
        if exports != known {
            self.store_exports(exports)?;
        }
        Ok(problems)
    }

    pub(in crate::engine) fn follow_renames_in_exports(
        &self,
        renames: &[(&NotePath, &NotePath)],
    ) -> Result<()> {
        let known = self.exports()?;
        let mut exports = known.clone();
        for note in exports.iter_mut().flat_map(|export| &mut export.notes) {
            if let Some((_, to)) = renames.iter().find(|(from, _)| **from == note.path) {
                note.path = (*to).clone();
            }
        }
        if exports == known { Ok(()) } else { self.store_exports(exports) }
    }

    fn may_stay(&self, policy: &Policy, note: &ExportedNote) -> bool {
        let row = self.catalog.note(&note.path).ok().flatten();
        row.is_some_and(|row| policy.admits(&note.audience, &row.meta, Recipient::Export))
    }

    fn exports(&self) -> Result<Vec<Export>> {
        read_json(&self.engine.state.exports()).map_err(|cause| self.engine.state_error(cause))
    }

    fn store_exports(&self, mut exports: Vec<Export>) -> Result<()> {
        exports.retain(|export| !export.notes.is_empty());
        write_json(&self.engine.state.exports(), &exports)
            .map_err(|cause| self.engine.state_error(cause))
    }
}

fn withdraw(export: &Export, notes: &[ExportedNote]) -> io::Result<()> {
    let Some(before) = outside::read(&export.file)? else { return Ok(()) };
    let file = parse_export(&before);
    if let Some(fault) = file.problems.iter().find(|problem| problem.code == ProblemCode::Block) {
        return Err(io::Error::other(fault.message.clone()));
    }
    let notes: Vec<_> = notes.iter().map(|note| (&note.version[..], &note.lines[..])).collect();
    let content = export::without(&file, &export.layer, &notes);
    let after = export::splice(&file, &export.layer, &content).map_err(io::Error::other)?;
    let after = Some(after).filter(|after| !after.is_empty() || before.is_empty());
    FileChange { path: export.file.clone(), before: Some(before), after }.apply()
}
