//! Moves a file or a folder, and mends the links.
//!
//! The plan is checked whole and saved before anything changes. Each step can be taken twice, so
//! the same command finishes a move that a crash cut short.

mod destination;
mod plan;

use std::fs;
use std::io;
use std::path::Path;

use self::plan::{Mend, Move};
pub(super) use self::plan::{plan_mends, unmendable};
use super::publish::NOT_TO_LOG;
use super::{Effect, Engine, Error, Lifting, Refresh, Result, Writer};
use crate::inject::crash_point;
use crate::model::{Extent, NotePath, Problem, ProblemCode};
use crate::relink::{Blocks, respell};
use crate::state::write_durably;

const UNFINISHED: &str = "move.json";
/// Kept, so that a crash after the last step does not make the same command fail.
const FINISHED: &str = "moved.json";

impl Engine {
    pub fn move_file(
        &self,
        name: &str,
        destination: &str,
        lifting: Lifting,
        effect: Effect,
    ) -> Result<Move> {
        let is_asked = |plan: &Move| plan.asked == [name, destination];
        if let Some(earlier) = self.saved_move(UNFINISHED) {
            if effect == Effect::Apply {
                self.edit(effect, |writer, _| Ok(((), writer.finish_move()?)))?;
            }
            if is_asked(&earlier) {
                return Ok(earlier);
            }
        }
        self.edit(effect, |writer, reader| {
            let plan = match reader.plan_move(name, destination, lifting) {
                Err(unknown @ Error::UnknownNote { .. }) => {
                    let is_there = |plan: &Move| self.vault.absolute(&plan.to).exists();
                    let done =
                        self.saved_move(FINISHED).filter(|plan| is_asked(plan) && is_there(plan));
                    return Ok((done.ok_or(unknown)?, Vec::new()));
                }
                plan => plan?,
            };
            if effect == Effect::DryRun || plan.from == plan.to {
                return Ok((plan, Vec::new()));
            }
            let saved = serde_json::to_vec(&plan).map_err(io::Error::from);
            saved
                .and_then(|bytes| write_durably(&self.state.path().join(UNFINISHED), &bytes))
                .map_err(|cause| self.state_error(cause))?;
            crash_point("move-planned");
            Ok((plan, writer.finish_move()?))
        })
    }

    fn saved_move(&self, file: &str) -> Option<Move> {
        serde_json::from_slice(&fs::read(self.state.path().join(file)).ok()?).ok()
    }

    pub(super) fn unfinished_move(&self) -> Option<Problem> {
        let Move { from, to, .. } = self.saved_move(UNFINISHED)?;
        let message = format!("its move from {from} was cut short, so some links are not mended");
        Some(Problem::new(ProblemCode::Unwritten, to, message, "Run the same `lorekeep mv` again."))
    }
}

impl Writer<'_> {
    /// Carries out the saved plan, if there is one, and gives the paths that changed.
    fn finish_move(&self) -> Result<Vec<NotePath>> {
        let engine = self.engine;
        let Some(plan) = engine.saved_move(UNFINISHED) else { return Ok(Vec::new()) };
        let state = |file| engine.state.path().join(file);
        let exists = |path: &NotePath| Path::exists(&engine.vault.absolute(path));
        let has_arrived =
            exists(&plan.to) && engine.vault.spelling(&plan.to).is_none_or(|real| real == plan.to);
        if !has_arrived && let Err(cause) = engine.vault.rename(&plan.from, &plan.to) {
            // Nothing has changed, so there is nothing to finish.
            let _ = fs::remove_file(state(UNFINISHED));
            return Err(Error::Write { path: plan.to.to_string(), cause });
        }
        crash_point("move-renamed");
        // Indexed before any link changes, so that each note is known by its hash to have moved.
        let ends = [plan.from.clone(), plan.to.clone()];
        self.refresh(&Refresh::of(Extent::Paths(ends.into())))?;
        // The plan was refused if it lifted a limit that its owner did not mean to.
        engine.change_inherited(|inherited| drop(inherited.release(&plan.to)))?;
        self.take_changes()?;
        self.mend_links(&plan.mends, plan.blocks, "mv")?;
        crash_point("move-mended");
        fs::rename(state(UNFINISHED), state(FINISHED))
            .map_err(|cause| engine.state_error(cause))?;
        Ok(vec![plan.from, plan.to])
    }

    /// Reads each file afresh, so that it can be repeated, and keeps any edit made since the plan.
    pub(super) fn mend_links(&self, mends: &[Mend], blocks: Blocks, reason: &str) -> Result<()> {
        let mut edits = Vec::new();
        for mend in mends {
            let before = match self.engine.vault.read(&mend.path) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => continue,
                bytes => bytes.map_err(|cause| Error::Read { path: mend.path.clone(), cause })?,
            };
            let after = respell(&mend.path, &before, &mend.respellings, blocks);
            let after = after.map_err(|cause| unmendable(&mend.path, &cause))?;
            edits.extend(after.map(|after| (mend.path.clone(), Some(before), after.bytes)));
        }
        let changed = edits.iter().map(|(path, ..)| path.clone()).collect();
        self.catalog.set(&NOT_TO_LOG, &changed)?;
        self.replace_all(edits, reason)?;
        // The mended lines of a log did not come from another device.
        let own =
            Refresh { doubted: &|_| true, own_writes: true, ..Refresh::of(Extent::Paths(changed)) };
        self.refresh(&own).map(drop)
    }
}
