//! Compares what generated notes and blocks should hold with what the catalog says they hold.

use std::collections::BTreeMap;

use super::entries::{LogName, Unlogged};
use crate::catalog::{NoteRow, StoredBlock, Written};
use crate::engine::ownership::Owner;
use crate::engine::problems::{clashes, copies};
use crate::engine::{Result, Writer};
use crate::links::Resolver;
use crate::model::{ContentHash, NoteMeta, NotePath, Problem, ProblemCode, Role};
use crate::note::{BlockSpec, Note};
use crate::views::{self, LinkStyle, LogNote, Snapshot};

pub enum Edit {
    Create {
        path: NotePath,
        spec: BlockSpec,
        content: String,
    },
    /// New content for some blocks, by position, and the hash of each that Lorekeep renders.
    Fill {
        row: NoteRow,
        contents: Vec<(usize, String)>,
        rendered: Vec<ContentHash>,
    },
    Remove {
        row: NoteRow,
    },
}

#[derive(Default)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// Notes whose blocks are right as they are.
    pub current: BTreeMap<NotePath, Vec<ContentHash>>,
    /// Where each log with waiting entries lies.
    pub logs: BTreeMap<LogName, NotePath>,
    pub obstacles: Vec<Problem>,
    pub written: BTreeMap<NotePath, Written>,
    pub is_first: bool,
}

/// The catalog's notes, sorted into what views take.
#[derive(Default)]
struct Inventory {
    notes: Vec<NoteMeta>,
    written_in: Vec<NoteMeta>,
    logs: Vec<LogNote>,
    /// The generated notes that this vault's Lorekeep keeps; not those of a vault inside it.
    own: BTreeMap<NotePath, NoteRow>,
    /// Other notes with blocks.
    hosts: Vec<NoteRow>,
}

impl Writer<'_> {
    pub(super) fn plan_edits(&self, problems: &[Problem]) -> Result<Plan> {
        let settings = &self.engine.settings;
        let config = &settings.config.generate;
        let mut plan = Plan { written: self.catalog.written()?, ..Plan::default() };
        let Inventory { mut notes, written_in, mut logs, mut own, hosts } =
            self.inventory(&plan.written)?;
        plan.is_first = own.is_empty();
        let unshared = self.unshared(None)?;
        let is_shared = |path: &NotePath| !unshared.holds(path.as_str());
        notes.retain(|note| is_shared(&note.path));
        let shared_groups = |mut groups: Vec<Vec<NotePath>>| {
            groups.iter_mut().for_each(|group| group.retain(is_shared));
            groups.retain(|group| group.len() > 1);
            groups
        };
        let shared_problems: Vec<Problem> =
            problems.iter().filter(|problem| !unshared.holds(&problem.path)).cloned().collect();

        // A note of ours that stays behind in a former folder keeps its name like anyone's.
        let yields_name =
            |row: &NoteRow| row.meta.path.is_within(config.folder.as_str()) || is_disposable(row);
        let files = Resolver::new(
            self.catalog
                .paths()?
                .into_iter()
                .filter(|path| !own.get(path).is_some_and(yields_name)),
        );
        let (clashes, copies) =
            (shared_groups(clashes(&self.catalog)?), shared_groups(copies(&self.catalog)?));
        let snapshot = Snapshot {
            notes: &notes,
            written_in: &written_in,
            problems: &shared_problems,
            clashes: &clashes,
            copies: &copies,
            ..self.bare_snapshot(&files)
        };

        let unlogged = self.unlogged()?;
        let mut contents = self.log_contents(&snapshot, &unlogged, &mut logs, &mut plan);
        logs.sort();
        let snapshot = Snapshot { logs: &logs, ..snapshot };
        contents.extend(
            snapshot.pages().into_iter().map(|page| (page.path, (BlockSpec::Page, page.content))),
        );

        for (path, (spec, content)) in contents {
            match own.remove(&path) {
                Some(row) if row.blocks.iter().any(|block| block.spec == spec) => {
                    plan.fill(&snapshot, row, Some((&spec, &content)))
                }
                // The scan has reported it.
                Some(row) if row.hash.is_none() => {}
                Some(row) if !is_disposable(&row) => {
                    if !problems.iter().any(|problem| {
                        problem.code == ProblemCode::Block && problem.path == path.as_str()
                    }) {
                        plan.obstacles.push(lost_markers(&path));
                    }
                }
                stub => {
                    plan.edits.extend(stub.map(|row| Edit::Remove { row }));
                    plan.edits.push(Edit::Create { path, spec, content });
                }
            }
        }
        for row in own.into_values() {
            if is_disposable(&row) {
                plan.edits.push(Edit::Remove { row });
            } else {
                plan.fill(&snapshot, row, Some((&BlockSpec::Page, views::RETIRED_PAGE)));
            }
        }
        for row in hosts {
            plan.fill(&snapshot, row, None);
        }
        Ok(plan)
    }

    /// With no notes, which is enough to write logs.
    pub(super) fn bare_snapshot<'a>(&'a self, files: &'a Resolver) -> Snapshot<'a> {
        let settings = &self.engine.settings;
        Snapshot {
            config: &settings.config.generate,
            link_style: if settings.obsidian.markdown_links {
                LinkStyle::Markdown
            } else {
                LinkStyle::Wiki
            },
            files,
            notes: &[],
            written_in: &[],
            logs: &[],
            problems: &[],
            clashes: &[],
            copies: &[],
        }
    }

    fn inventory(&self, written: &BTreeMap<NotePath, Written>) -> Result<Inventory> {
        let mut inventory = Inventory::default();
        for row in self.catalog.notes()?.into_iter().filter(|row| row.role != Role::Template) {
            let path = &row.meta.path;
            if row.meta.generated && row.meta.authored && row.role == Role::Note {
                inventory.written_in.push(row.meta.clone());
            }
            let is_own = self.engine.owner(&row, written.contains_key(path)) == Owner::Lorekeep;
            if is_own || self.engine.may_be_unread_output(&row) {
                inventory.logs.extend(row.blocks.iter().find_map(
                    |block| match block.spec.clone() {
                        BlockSpec::Log { month, project } => {
                            Some(LogNote { month, project, path: path.clone() })
                        }
                        _ => None,
                    },
                ));
                inventory.own.insert(path.clone(), row);
            } else if !row.meta.generated {
                if !row.blocks.is_empty() && !path.is_conflict_copy() {
                    inventory.hosts.push(row.clone());
                }
                inventory.notes.push(row.meta);
            }
        }
        Ok(inventory)
    }

    /// The new content of each log that has waiting entries. Logs to be created join `logs`.
    pub(super) fn log_contents(
        &self,
        snapshot: &Snapshot,
        unlogged: &Unlogged,
        logs: &mut Vec<LogNote>,
        plan: &mut Plan,
    ) -> BTreeMap<NotePath, (BlockSpec, String)> {
        let mut contents = BTreeMap::new();
        for (name @ (month, project), entries) in unlogged {
            let spec = BlockSpec::Log { month: month.clone(), project: project.clone() };
            let candidates =
                logs.iter().filter(|log| (&log.month, &log.project) == (month, project));
            let (log, old) = match candidates.min_by_key(|log| log.path.as_str().len()).cloned() {
                Some(log) => match self.engine.vault.read(&log.path) {
                    Ok(bytes) => {
                        let note = Note::parse(&log.path, &bytes);
                        let Some(block) = note.blocks.iter().find(|block| block.spec == spec)
                        else {
                            continue;
                        };
                        (log, note.block_text(block))
                    }
                    Err(cause) => {
                        plan.obstacles.push(super::apply::unwritten(&log.path, cause));
                        continue;
                    }
                },
                None => {
                    let log = snapshot.new_log(month, project.as_deref());
                    logs.push(log.clone());
                    (log, String::new())
                }
            };
            plan.logs.insert(name.clone(), log.path.clone());
            contents.insert(log.path.clone(), (spec, snapshot.extend_log(&log, &old, entries)));
        }
        contents
    }
}

impl Plan {
    /// `own` is the content for a generated note's own block; list blocks say what they want.
    pub(super) fn fill(
        &mut self,
        snapshot: &Snapshot,
        row: NoteRow,
        own: Option<(&BlockSpec, &str)>,
    ) {
        let wanted = |block: &StoredBlock| match (&block.spec, own) {
            (spec, Some((own, content))) if spec == own => Some(content.to_owned()),
            (BlockSpec::List(filter), _) if snapshot.config.blocks => {
                Some(snapshot.list(&row.meta.path, filter))
            }
            _ => None,
        };
        let (mut contents, mut rendered) = (Vec::new(), Vec::new());
        for (position, block) in row.blocks.iter().enumerate() {
            let Some(text) = wanted(block) else { continue };
            let hash = ContentHash::of(&text);
            rendered.push(hash);
            contents.extend((hash != block.hash).then_some((position, text)));
        }
        if !contents.is_empty() {
            self.edits.push(Edit::Fill { row, contents, rendered });
        } else if !rendered.is_empty() {
            self.current.insert(row.meta.path, rendered);
        }
    }
}

/// Pure output: nobody wrote in it, and it is no history.
fn is_disposable(row: &NoteRow) -> bool {
    !row.meta.authored && row.blocks.iter().all(|block| block.spec == BlockSpec::Page)
}

fn lost_markers(path: &NotePath) -> Problem {
    Problem::new(
        ProblemCode::Block,
        path,
        "this generated note has lost its markers, so it is left alone",
        "Move any text of yours elsewhere and delete the note; it will be written again.",
    )
}
