//! Writes a merged commit into the vault as carefully as any command: each file against its
//! expected hash. Git's own checkout looks at all files first and writes them afterwards, and so
//! overwrites what was saved in between.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use super::guard::{Damage, is_spoiled};
use super::merge::{ConflictCopy, CopySource};
use super::{GitJob, Keeper, Result, Trouble, TroubleKind};
use crate::combine::{Conflict, MergedFile, OnConflict, merge_file};
use crate::engine::policy::Policy;
use crate::engine::publish::NOTE_QUIET;
use crate::engine::{Error, Writer};
use crate::git::{
    ATTRIBUTES_FILE, Entry, Exported, Filters, IGNORE_FILE, ObjectId, PathChange, PendingKind,
    file_name,
};
use crate::inject::crash_point;
use crate::model::{ContentHash, NotePath, copy_path};
use crate::outside;
use crate::privacy::Limits;
use crate::vault::{Content, Expected, NOTE_LIMIT, Put, Stamp, WriteError};

/// Each retry follows one more save of the same file.
const ATTEMPTS: usize = 20;

pub(super) struct Checkout<'a> {
    keeper: &'a Keeper<'a>,
    pub from: Option<ObjectId>,
    pub to: ObjectId,
    /// The plain files of the vault, which are written here.
    pub own: Vec<PathChange>,
    /// Links, submodules and files outside the vault, which are left to git.
    foreign: Vec<PathChange>,
    tracked: BTreeSet<String>,
    old_filters: Filters<'a>,
    exported: Exported,
}

impl Keeper<'_> {
    /// Changes nothing in the work tree. LFS may download here, so no write lock is held.
    pub(super) fn prepare_checkout(
        &self,
        from: Option<&ObjectId>,
        to: &ObjectId,
    ) -> Result<Checkout<'_>> {
        let repository = &self.repository;
        let (before, after) = (self.files_in(from)?, repository.files_in(to)?);
        let links: Vec<String> =
            after.iter().filter(|it| !it.1.is_plain()).map(|it| format!("{}/", it.0)).collect();
        let (own, foreign): (Vec<_>, Vec<_>) =
            PathChange::between(&before, &after).into_iter().partition(|it| {
                self.in_vault(&it.path).is_some()
                    && it.before.iter().chain(&it.after).all(Entry::is_plain)
                    && !links.iter().any(|link| it.path.starts_with(link))
            });
        let new = own.iter().filter_map(|it| Some((&it.path, it.after.as_ref()?)));
        let exported = repository.filters_of(&after, &before)?.export(new)?;
        let (old_filters, tracked) =
            (repository.filters_of(&before, &after)?, before.keys().cloned().collect());
        Ok(Checkout {
            keeper: self,
            from: from.cloned(),
            to: to.clone(),
            own,
            foreign,
            tracked,
            old_filters,
            exported,
        })
    }
}

impl Checkout<'_> {
    fn relative<'p>(&self, change: &'p PathChange) -> &'p str {
        self.keeper.in_vault(&change.path).unwrap_or(&change.path)
    }

    /// Fails for whatever can be known to stand in the way, before anything is written.
    pub fn check_way(&self, job: &GitJob) -> Result<()> {
        let (keeper, vault) = (self.keeper, &self.keeper.engine.vault);
        let in_the_way = |path: &str, what: &str| {
            let hint = "Nothing was changed. Commit, move or restore it.";
            Err(Trouble::new(
                TroubleKind::Unsettled,
                format!("the remote changes {path}, {what}"),
                hint,
            ))
        };
        let changes: HashMap<&str, &PathChange> =
            self.own.iter().chain(&self.foreign).map(|it| (&it.path[..], it)).collect();
        let staged =
            keeper.repository.pending()?.into_iter().filter(|it| it.kind == PendingKind::Staged);
        if let Some(file) = staged.into_iter().find(|it| changes.contains_key(&it.path[..])) {
            return in_the_way(&file.path, "which you have staged");
        }
        let on_disk = |path: &str| keeper.repository.top.join(path).symlink_metadata().ok();
        let is_leaving = |path: &str| changes.get(path).is_some_and(|it| it.after.is_none());
        for change in self.foreign.iter().filter(|it| it.before.is_none()) {
            match on_disk(&change.path) {
                Some(it) if !it.is_dir() => {
                    return in_the_way(&change.path, "which is here already and not committed");
                }
                Some(_)
                    if keeper.visible(&change.path).is_some()
                        && change.after.as_ref().is_some_and(Entry::is_link)
                        && !job.accepts_deletions =>
                {
                    return Err(Trouble::new(
                        TroubleKind::Deletions,
                        format!(
                            "the remote has a symbolic link in place of the folder {}, so nothing is merged",
                            change.path
                        ),
                        "Undo that on the device that did it. To give up the folder here too, run `lorekeep sync --remote --accept-deletions`.",
                    ));
                }
                _ => {}
            }
        }
        for change in &self.own {
            let (path, relative) = (&change.path, self.relative(change));
            if let Some(folder) =
                vault.linked_folder(relative).filter(|it| !is_leaving(&keeper.in_repository(it)))
            {
                return Err(Trouble::new(
                    TroubleKind::Unsettled,
                    format!(
                        "the remote changes {relative}, but {folder} is a symbolic link here, so nothing is merged"
                    ),
                    "Put the folder itself back, or mount its disk there. Lorekeep follows no link.",
                ));
            }
            let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            if let Some(file) = folders.find(|it| {
                change.after.is_some()
                    && on_disk(it).is_some_and(|it| it.is_file())
                    && !is_leaving(it)
            }) {
                return in_the_way(path, &format!("but {file} is a file here"));
            }
            let Some(file) = on_disk(path) else { continue };
            let inside = format!("{path}/");
            if !file.is_file()
                && !self
                    .tracked
                    .range(inside.clone()..)
                    .next()
                    .is_some_and(|it| it.starts_with(&inside))
            {
                return in_the_way(path, "which is no plain file here");
            }
            let age = file.modified().ok().and_then(|time| time.elapsed().ok());
            let is_peoples = keeper.visible(path).is_some_and(|it| !keeper.is_generated(&it));
            if job.is_patient && is_peoples && age.is_some_and(|age| age < NOTE_QUIET) {
                return Err(Trouble::new(
                    TroubleKind::Interrupted,
                    format!("{relative} is being edited"),
                    "",
                ));
            }
            if vault.is_in_use(relative) {
                let message = format!(
                    "paused, because the remote changes {relative}, and another program has it open for writing"
                );
                return Err(Trouble::new(
                    TroubleKind::Paused,
                    message,
                    "Syncing goes on once that closes it.",
                ));
            }
        }
        Ok(())
    }

    /// What it would cost this vault, the paths in `accepted` aside.
    pub fn damage(&self, accepted: &BTreeSet<String>) -> Damage {
        let mut damage = Damage::default();
        for change in self.own.iter().filter(|it| !accepted.contains(&it.path)) {
            let Some(path) = self.keeper.guarded(&change.path) else { continue };
            let spoils = || {
                is_spoiled(&path, &self.exported.file(&change.path))
                    && !is_spoiled(&path, &self.keeper.engine.vault.absolute(&path))
            };
            match (&change.before, &change.after) {
                (None, _) => damage.count(&path, -1),
                (_, None) => damage.count(&path, 1),
                _ if spoils() => drop(damage.spoiled.insert(path)),
                _ => {}
            }
        }
        damage
    }

    /// From here on, the checkout is finished whatever happens. The caller holds the write lock.
    pub fn begin(&self, copies: &[ConflictCopy]) -> Result<Vec<Conflict>> {
        let repository = &self.keeper.repository;
        let place = |copy: &ConflictCopy| match &copy.source {
            CopySource::Bytes(bytes) => {
                self.place_copy(&copy.of, &copy.label, Content::Bytes(bytes))
            }
            CopySource::File(folder, at) => {
                self.place_copy(&copy.of, &copy.label, Content::File(&folder.file(at)))
            }
        };
        let conflicts = copies.iter().map(place).collect::<Result<_>>()?;
        repository.begin_advance(self.from.as_ref(), &self.to)?;
        if let Err(refusal) = self.write_foreign() {
            repository.abandon_advance()?;
            let hint = "Nothing was changed. Commit, move or restore the files that git names.";
            return Err(Trouble::new(TroubleKind::Unsettled, refusal.message, hint));
        }
        Ok(conflicts)
    }

    fn write_foreign(&self) -> Result<()> {
        if !self.foreign.is_empty() {
            self.keeper.repository.check_out(self.from.as_ref(), &self.foreign)?;
        }
        Ok(())
    }

    /// It can be repeated: a file that is as it should be is left alone.
    pub fn write(&self, writer: &Writer) -> Result<Vec<Conflict>> {
        let (engine, mut conflicts) = (self.keeper.engine, Vec::new());
        self.write_foreign()?;
        let (rules, files): (Vec<_>, Vec<_>) = self
            .own
            .iter()
            .partition(|it| [IGNORE_FILE, ATTRIBUTES_FILE].contains(&file_name(&it.path)));
        self.keeping_ignored(writer, !rules.is_empty(), || {
            self.write_all(writer, &rules, &mut conflicts)
        })?;
        // Removals go first: a new name may be an old one in another case, or an old folder's.
        let (mut removed, written): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|it| it.after.is_none());
        // Another device took these out of git, and not out of the vault.
        let policy = Policy::new(engine, None)?;
        removed.retain(|it| !policy.rules().ignores(self.relative(it)));
        self.write_all(writer, &removed, &mut conflicts)?;
        crash_point("merge-half-written");
        self.write_all(writer, &written, &mut conflicts)?;
        self.keeper.repository.finish_advance(self.from.as_ref(), &self.to, &self.own)?;
        Ok(conflicts)
    }

    /// Another device cannot know what its rules keep out of git here, so what they stop ignoring
    /// stays out until the owner allows it. That is recorded first, in case of a crash.
    fn keeping_ignored(
        &self,
        writer: &Writer,
        changes_rules: bool,
        write: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let engine = self.keeper.engine;
        if !changes_rules {
            return Ok(());
        }
        let before = Policy::new(engine, None)?;
        let mut ignored = writer.catalog.paths().map_err(Error::from)?;
        ignored.retain(|path| {
            !self.tracked.contains(&self.keeper.in_repository(path.as_str()))
                && before.rules().ignores(path.as_str())
                && !before.inherited.0.contains_key(path)
        });
        let limits = Limits { ignored: true, ..Limits::default() };
        engine.change_inherited(|all| {
            ignored.iter().for_each(|it| all.add(it.clone(), limits.clone()))
        })?;
        write()?;
        let after = Policy::new(engine, None)?;
        ignored.retain(|path| after.rules().ignores(path.as_str()));
        Ok(engine.change_inherited(|all| ignored.iter().for_each(|it| drop(all.0.remove(it))))?)
    }

    /// Those that are as they were committed go at once, and the others one by one.
    fn write_all(
        &self,
        writer: &Writer,
        changes: &[&PathChange],
        conflicts: &mut Vec<Conflict>,
    ) -> Result<()> {
        let vault = &self.keeper.engine.vault;
        let relative: Vec<&str> = changes.iter().map(|it| self.relative(it)).collect();
        // Hashed first, so that a save after git's look fails the write.
        let hashes: Vec<_> =
            relative.par_iter().map(|it| vault.hash_of(it).ok().flatten()).collect();
        let present: Vec<&str> = changes
            .iter()
            .zip(&hashes)
            .filter(|it| it.1.is_some())
            .map(|it| &it.0.path[..])
            .collect();
        let ids = self.keeper.repository.filters().ids_of(&present).unwrap_or_default();
        let ids: HashMap<&str, ObjectId> = present.into_iter().zip(ids).collect();

        let sources: Vec<_> = changes.iter().map(|it| self.exported.file(&it.path)).collect();
        let (mut puts, mut put_changes, mut edited) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &change) in changes.iter().enumerate() {
            let is_committed =
                change.before.as_ref().is_some_and(|it| ids.get(&change.path[..]) == Some(&it.id));
            match (hashes[index], &change.after) {
                (Some(hash), None)
                    if is_committed && vault.remove(relative[index], hash).is_ok() => {}
                (hash, Some(_)) if is_committed || hash.is_none() => {
                    let (content, expected) = (
                        Content::File(&sources[index]),
                        hash.map_or(Expected::Absent, Expected::Hash),
                    );
                    puts.push(Put {
                        relative: relative[index],
                        content,
                        expected,
                        stamp: Stamp::Now,
                    });
                    put_changes.push(change);
                }
                _ => edited.push(change),
            }
        }
        edited.extend(
            vault
                .put_all(&puts)
                .into_iter()
                .zip(put_changes)
                .filter(|it| it.0.is_err())
                .map(|it| it.1),
        );
        for change in edited {
            let mut attempts = 1..ATTEMPTS;
            while let Err(cause) = self.merge_into(writer, change, conflicts)? {
                if matches!(cause, WriteError::Io(_)) || attempts.next().is_none() {
                    return Err(Error::Write { path: self.relative(change).into(), cause }.into());
                }
            }
        }
        for (change, relative) in changes.iter().zip(relative) {
            let [was, is] = [&change.before, &change.after]
                .map(|it| it.as_ref().is_some_and(Entry::is_executable));
            if was != is && change.after.is_some() {
                // Some disks have no such bit, and git then does not ask for it.
                let _ = vault.set_executable(relative, is);
            }
        }
        Ok(())
    }

    /// For a file that is not as it was committed: just saved, held back, or not known to git.
    fn merge_into(
        &self,
        writer: &Writer,
        change: &PathChange,
        conflicts: &mut Vec<Conflict>,
    ) -> Result<std::result::Result<(), WriteError>> {
        let (vault, relative) = (&self.keeper.engine.vault, self.relative(change));
        let source = self.exported.file(&change.path);
        let put =
            |content, expected| vault.put(Put { relative, content, expected, stamp: Stamp::Now });
        let hash = match (vault.hash_of(relative), &change.after) {
            (Ok(Some(hash)), _) => hash,
            (Ok(None), Some(_)) => return Ok(put(Content::File(&source), Expected::Absent)),
            (Err(cause), Some(_)) => return Ok(Err(cause.into())),
            (_, None) => return Ok(Ok(())),
        };
        let old = self.old_filters.export(change.before.iter().map(|it| (&change.path, it)))?;
        let old = old.file(&change.path);
        let holds = |file| Content::File(file).hash().is_ok_and(|it| it == hash);
        let is_obsidians =
            || vault.obsidian_folders().iter().any(|it| relative.starts_with(&format!("{it}/")));
        match &change.after {
            None if holds(&old) => return Ok(vault.remove(relative, hash)),
            Some(_) if holds(&old) => return Ok(put(Content::File(&source), Expected::Hash(hash))),
            // An edit beats a deletion. Obsidian keeps rewriting its own files, so this device's stay.
            None => return Ok(Ok(())),
            Some(_) if holds(&source) || is_obsidians() => return Ok(Ok(())),
            Some(_) => {}
        }
        let label = self.keeper.copy_label(self.from.as_ref(), &self.to, &change.path)?;
        let read = |file| outside::read_within(file, NOTE_LIMIT).ok();
        let (Ok(Some(ours)), Some(theirs)) = (vault.read_hidden(relative), read(&source)) else {
            conflicts.push(self.place_copy(relative, &label, Content::File(&source))?);
            return Ok(Ok(()));
        };
        let MergedFile { bytes, copy } =
            merge_file(relative, read(&old).as_deref(), [&ours, &theirs], OnConflict::KeepOurs);
        if let Some(copy) = copy {
            conflicts.push(self.place_copy(relative, &label, Content::Bytes(&copy))?);
            conflicts.dedup();
        }
        if bytes == ours {
            return Ok(Ok(()));
        }
        if let Ok(path) = NotePath::parse(relative) {
            writer.keep_replaced(&[(&path, &ours)], "pull")?;
        }
        Ok(put(Content::Bytes(&bytes), Expected::Hash(ContentHash::of(&ours))))
    }

    /// Takes the first name that is free, or that holds these very bytes already.
    fn place_copy(&self, of: &str, label: &str, content: Content) -> Result<Conflict> {
        let (vault, mut copy, mut number) = (&self.keeper.engine.vault, copy_path(of, label), 1);
        let is_there = |copy: &str| {
            vault
                .hash_of(copy)
                .ok()
                .flatten()
                .is_some_and(|it| content.hash().is_ok_and(|hash| hash == it))
        };
        loop {
            match vault.put(Put {
                relative: &copy,
                content,
                expected: Expected::Absent,
                stamp: Stamp::Now,
            }) {
                Err(WriteError::Exists) if !is_there(&copy) => number += 1,
                Ok(()) | Err(WriteError::Exists) => return Ok(Conflict { path: of.into(), copy }),
                Err(cause) => return Err(Error::Write { path: copy, cause }.into()),
            }
            copy = copy_path(of, &format!("{label} {number}"));
        }
    }
}
