//! Pushes. Lorekeep's own commits that the remote lacks are folded into one without a file that has
//! since gained a limit, or that the remote refuses. Nothing that was pushed is ever rewritten.

use std::collections::{BTreeMap, BTreeSet};

use super::commit::{ACCEPTED_TRAILER, DEVICE_TRAILER, LOGGED_TRAILER};
use super::held::HoldReason;
use super::record::Record;
use super::{GitJob, Keeper, Result, Trouble, TroubleKind};
use crate::engine::policy::Policy;
use crate::git::{
    ATTRIBUTES_FILE, Entry, GitError, ObjectId, Pushed, UnsentFile, Upstream, file_name,
};
use crate::model::counted;
use crate::note::{Decoded, credentials};
use crate::privacy::{Access, Recipient};
use crate::vault::NOTE_LIMIT;

/// No host refuses a file as too large below this.
const SMALL: u64 = 256 << 10;
const SIZE_WORDS: [&str; 7] = ["large", "exceed", "size", "limit", "413", " MB", " MiB"];
const OWN_TRAILERS: [&str; 3] = [DEVICE_TRAILER, LOGGED_TRAILER, PROVISIONAL_TRAILER];
/// Marks a commit whose lists may still quote what the remote has purged. The next commit writes
/// them anew, and the two are folded before they are sent.
pub(super) const PROVISIONAL_TRAILER: &str = "Provisional";

/// The commits from `theirs` to `ours`.
pub(super) struct Unsent<'a> {
    keeper: &'a Keeper<'a>,
    ours: ObjectId,
    theirs: Option<&'a ObjectId>,
    files: Vec<UnsentFile>,
    /// Lorekeep made them all, so nobody's own commit is lost by folding them.
    are_own: bool,
}

impl Keeper<'_> {
    /// Gives the number of commits that went, or `None` if another push came first.
    pub(super) fn send(
        &self,
        job: &GitJob,
        upstream: &Upstream,
        ours: ObjectId,
        theirs: Option<&ObjectId>,
    ) -> Result<Option<usize>> {
        let mut unsent = self.unsent(ours, theirs)?;
        if let Some(cleaned) = unsent.without_withheld()? {
            self.adopt(&unsent.ours, &cleaned)?;
            unsent = self.unsent(cleaned, theirs)?;
        }
        let mut sent = unsent.ours.clone();
        match self.push(job, upstream, &sent, theirs)? {
            Pushed::Done => {}
            Pushed::Overtaken => return Ok(None),
            Pushed::Refused(refusal) => {
                match unsent.push_without_refused(job, upstream, refusal)? {
                    Some(folded) => sent = folded,
                    None => return Ok(None),
                }
            }
        }
        self.repository.accept_tip(upstream, &sent)?;
        Ok(Some(self.repository.commits_beyond(theirs, &sent)?))
    }

    fn push(
        &self,
        job: &GitJob,
        upstream: &Upstream,
        commit: &ObjectId,
        theirs: Option<&ObjectId>,
    ) -> Result<Pushed> {
        if Some(commit) == theirs {
            return Ok(Pushed::Done);
        }
        self.repository.push(upstream, commit, &job.cancel).map_err(Trouble::remote)
    }

    fn unsent<'a>(&'a self, ours: ObjectId, theirs: Option<&'a ObjectId>) -> Result<Unsent<'a>> {
        let (files, are_own) = self.repository.unsent_files(theirs, &ours, &OWN_TRAILERS)?;
        Ok(Unsent { keeper: self, ours, theirs, files, are_own })
    }

    fn adopt(&self, old: &ObjectId, new: &ObjectId) -> Result<()> {
        let _lock = self.lock()?;
        Ok(self.repository.replace_head(old, new)?)
    }
}

impl Unsent<'_> {
    /// The commit to send instead, if these hold what must not leave.
    fn without_withheld(&self) -> Result<Option<ObjectId>> {
        let (keeper, repository) = (self.keeper, &self.keeper.repository);
        let (policy, filters) = (Policy::new(keeper.engine, None)?, repository.filters());
        let held = Record::read(&keeper.engine.state.git_record()).held;
        let reason = |path: &str| {
            held.iter().find(|it| Some(&it.path[..]) == keeper.in_vault(path)).map(|it| &it.reason)
        };
        let may_have_new_filter = std::cell::LazyCell::new(|| {
            let arrived = repository.changed_with_merges(self.theirs, &self.ours);
            arrived.map_or(true, |paths| paths.iter().any(|it| file_name(it) == ATTRIBUTES_FILE))
        });
        let (mut withheld, mut unencrypted) = (BTreeSet::new(), BTreeSet::new());
        for UnsentFile { path, blob, .. } in
            self.files.iter().filter(|file| !file.trailers.is_empty())
        {
            let Some(note) = keeper.visible(path) else { continue };
            let limits = policy.limits(&note, None);
            // One that was pasted in between the look at a file and its commit.
            let has_credential = || {
                let bytes = filters.read(blob, path, NOTE_LIMIT).ok().flatten().unwrap_or_default();
                policy.unallowed(&credentials::sightings(&Decoded::new(&bytes).text)).is_some()
            };
            if limits.access(Recipient::Remote) == Access::Nothing
                || matches!(reason(path), Some(HoldReason::Credential(_))) && has_credential()
            {
                withheld.insert(path.as_str());
            } else if let Some(filter) = limits.encryption.filter(|_| *may_have_new_filter)
                && filters.is_stored_as_it_is(blob, path)?
            {
                if repository.has_filter(&filter)? { &mut unencrypted } else { &mut withheld }
                    .insert(path.as_str());
            }
        }
        let Some(first) = withheld.first().or(unencrypted.first()) else {
            let is_provisional = self
                .files
                .iter()
                .any(|it| it.trailers.contains(&format!("{PROVISIONAL_TRAILER}: ")));
            return (is_provisional && self.are_own)
                .then(|| self.folded(&withheld, &unencrypted))
                .transpose();
        };
        if !self.are_own {
            return Err(Trouble::new(
                TroubleKind::Unsettled,
                format!(
                    "{first} was committed before git was told to ignore or encrypt it, so nothing is sent"
                ),
                "Some of the unsent commits are your own, which Lorekeep does not rewrite. `git reset` to the last commit that was sent, and sync again; or send them all with `git push`.",
            ));
        }
        // Lists that could not be written again still name those files.
        if held.iter().any(|it| it.reason == HoldReason::Outdated) {
            let is_outdated = |path: &&str| {
                reason(path) == Some(&HoldReason::Outdated)
                    || keeper.visible(path).is_some_and(|it| keeper.is_generated(&it))
            };
            withheld.extend(self.files.iter().map(|file| file.path.as_str()).filter(is_outdated));
        }
        self.folded(&withheld, &unencrypted).map(Some)
    }

    /// Tries without the files that the refusal names, or else without the largest, twice as many
    /// each time. `None` if another push came first.
    fn push_without_refused(
        &self,
        job: &GitJob,
        upstream: &Upstream,
        refusal: GitError,
    ) -> Result<Option<ObjectId>> {
        let (keeper, repository) = (self.keeper, &self.keeper.repository);
        let record = Record::read(&keeper.engine.state.git_record());
        if !self.are_own || record.refused_whole.as_deref() == Some(self.ours.as_str()) {
            return Err(Trouble::refused(&refusal));
        }
        let (present, sizes) = (
            repository.files_in(&self.ours)?,
            repository.sizes(self.files.iter().map(|it| &it.blob))?,
        );
        let size = |file: &UnsentFile| sizes.get(&file.blob).copied().unwrap_or(0);
        let is_named = |file: &UnsentFile| {
            refusal.mentions(&file.path) || refusal.mentions(file.blob.as_str())
        };
        let mut suspects: Vec<&UnsentFile> = self
            .files
            .iter()
            .filter(|it| keeper.guarded(&it.path).is_some() && (is_named(it) || size(it) > SMALL))
            .collect();
        let is_present =
            |file: &&UnsentFile| present.get(&file.path).is_some_and(|it| it.id == file.blob);
        // The file may be gone by now, and be only in the commits between.
        let first = usize::from(suspects.iter().all(is_present));
        suspects.retain(is_present);
        suspects.sort_by_key(|file| (!is_named(file), std::cmp::Reverse(size(file)), &file.path));
        suspects.dedup_by_key(|file| &file.path);
        let named = suspects.iter().filter(|it| is_named(it)).count();

        let (mut count, mut too_few) = (if first == 0 { 0 } else { named.max(1) }, 0);
        while count <= suspects.len() {
            let folded = self.folded(
                &suspects[..count].iter().map(|it| it.path.as_str()).collect(),
                &BTreeSet::new(),
            )?;
            // With nothing else to send, only the refusal's words can show that the files are its cause.
            if Some(&folded) == self.theirs
                && count > named
                && !SIZE_WORDS.iter().any(|it| refusal.to_string().contains(it))
            {
                break;
            }
            match keeper.push(job, upstream, &folded, self.theirs)? {
                Pushed::Overtaken => return Ok(None),
                Pushed::Refused(_) if count == suspects.len() => break,
                Pushed::Refused(_) => {
                    (too_few, count) = (count, (count * 2).max(named).clamp(1, suspects.len()))
                }
                Pushed::Done => {
                    // The others that were left out may be innocent, and go with the next commit.
                    let refused = &suspects[..(too_few + 1).max(named).min(count)];
                    keeper.hold_refused(
                        refused.iter().map(|it| it.path.as_str()),
                        &refusal.to_string(),
                    );
                    keeper.adopt(&self.ours, &folded)?;
                    return Ok(Some(folded));
                }
            }
        }
        keeper.remember(|record| record.refused_whole = Some(self.ours.to_string()));
        Err(Trouble::refused(&refusal))
    }

    /// One commit on top of theirs with our tree, but with `left_out` as the remote has them and
    /// `stored_anew` passed through their filters.
    fn folded(&self, left_out: &BTreeSet<&str>, stored_anew: &BTreeSet<&str>) -> Result<ObjectId> {
        let (keeper, repository) = (self.keeper, &self.keeper.repository);
        let (ours, theirs) = (repository.files_in(&self.ours)?, keeper.files_in(self.theirs)?);
        let mut edits: BTreeMap<&String, Option<Entry>> = BTreeMap::new();
        for (path, entry) in ours.iter() {
            if left_out.contains(path.as_str()) {
                edits.insert(path, theirs.get(path).cloned());
            } else if stored_anew.contains(path.as_str())
                && repository.filters().is_stored_as_it_is(&entry.id, path)?
            {
                let plain = repository.blobs(&[&entry.id])?.concat();
                edits.insert(
                    path,
                    Some(Entry { id: repository.filters().store(plain, path)?, ..entry.clone() }),
                );
            }
        }
        let tree = repository
            .tree_with(Some(&self.ours), edits.iter().map(|(path, it)| (*path, it.as_ref())))?;
        let changed = repository.changes(self.theirs, &tree)?.len();
        if let Some(theirs) = self.theirs.filter(|_| changed == 0) {
            return Ok(theirs.clone());
        }
        let [accepted, _] =
            repository.changed_by_trailer(ACCEPTED_TRAILER, self.theirs, &self.ours)?;
        let message = format!(
            "Update {}\n\n{}",
            counted(changed, "file"),
            keeper.trailers(!accepted.is_empty())
        );
        Ok(repository.commit_tree(&tree, self.theirs.as_slice(), &message)?)
    }
}
