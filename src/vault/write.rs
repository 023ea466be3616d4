//! The only code that changes files in a vault.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use tempfile::TempPath;

use super::{VaultFolder, platform};
use crate::inject::crash_point;
use crate::model::{ContentHash, Fingerprint, NotePath};

pub(super) const TRASH: &str = ".trash";
const TEMPORARY_PREFIX: &str = ".lorekeep-";
const TEMPORARY_SUFFIX: &str = ".tmp";

/// What must be at the path for a write to go ahead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    Absent,
    Hash(ContentHash),
}

/// The modification time that a written file gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stamp {
    Now,
    /// Just outside the racy window, so that any later write shows in the fingerprint and the
    /// file need not be read again to be sure. For generated notes only.
    Settled,
}

#[derive(Debug, Clone)]
pub struct Write {
    pub path: NotePath,
    pub bytes: Vec<u8>,
    pub expected: Expected,
    pub stamp: Stamp,
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("it changed after it was read")]
    Changed,
    #[error("a file of that name exists")]
    Exists,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// From this many files on, one flush of the whole disk is quicker than one for each.
const BULK: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Flush {
    Each,
    Together,
}

impl VaultFolder {
    /// Each write is whole or not at all, and durable on return. Results are in the order given.
    pub fn write_all(&self, writes: &[Write]) -> Vec<Result<(), WriteError>> {
        let flush = if writes.len() >= BULK && platform::is_local(&self.root) {
            Flush::Together
        } else {
            Flush::Each
        };
        let stage = |write: &Write| {
            self.prepare(write.path.as_str(), &write.bytes, write.expected, write.stamp, flush)
        };
        let mut staged: Vec<_> = writes.par_iter().map(stage).collect();
        if flush == Flush::Together
            && let Err(cause) = platform::sync_all(&self.root)
        {
            staged.fill_with(|| Err(io::Error::new(cause.kind(), cause.to_string()).into()));
        }
        let put = |(write, staged): (&Write, Result<_, _>)| {
            self.swap(write.path.as_str(), staged?, write.expected)
        };
        let results = writes.par_iter().zip(staged).map(put).collect();
        let folders: BTreeSet<&str> = writes.iter().map(|write| write.path.folder()).collect();
        for folder in folders {
            platform::sync_folder(&self.join(folder));
        }
        results
    }

    /// Writes a settings file, whose path is one of Lorekeep's constants.
    pub fn write_hidden(
        &self,
        relative: &str,
        bytes: &[u8],
        expected: Expected,
    ) -> Result<(), WriteError> {
        self.put(relative, bytes, expected, Stamp::Now)?;
        platform::sync_folder(self.join(relative).parent().unwrap_or(&self.root));
        Ok(())
    }

    /// Removes a file that still has this hash, and then the folders that this leaves empty.
    pub fn remove(&self, path: &NotePath, hash: ContentHash) -> Result<(), WriteError> {
        self.confirm(path.as_str(), hash)?;
        // Race: a save between this comparison and the removal is lost.
        fs::remove_file(self.absolute(path))?;
        crash_point("file-removed");
        self.prune_folders(path);
        Ok(())
    }

    /// Moves a file or a folder. The folder that it leaves stays, even if empty: someone made it.
    pub fn rename(&self, from: &NotePath, to: &NotePath) -> Result<(), WriteError> {
        self.check_folders(from.as_str())?;
        self.check_folders(to.as_str())?;
        let is_itself = self.spelling(to).as_ref() == Some(from);
        if !is_itself && self.absolute(to).symlink_metadata().is_ok() {
            return Err(WriteError::Exists);
        }
        self.create_folders(to.as_str())?;
        let (old, new) = (self.absolute(from), self.absolute(to));
        if is_itself { fs::rename(old, new) } else { platform::rename_to_new(&old, &new) }
            .inspect_err(|_| self.prune_folders(to))?;
        for path in [to, from] {
            platform::sync_folder(&self.join(path.folder()));
        }
        Ok(())
    }

    /// Moves a file into Obsidian's own trash folder, and gives its path there.
    pub fn trash(&self, path: &NotePath) -> Result<String, WriteError> {
        let place = self.place_in_trash(path);
        self.check_folders(path.as_str())?;
        self.check_folders(&place)?;
        self.create_folders(&place)?;
        platform::rename_to_new(&self.absolute(path), &self.join(&place))?;
        crash_point("file-trashed");
        platform::sync_folder(&self.trash_folder());
        platform::sync_folder(&self.join(path.folder()));
        Ok(place)
    }

    pub fn trash_folder(&self) -> PathBuf {
        self.join(TRASH)
    }

    /// A name that nothing in the trash has yet.
    pub fn place_in_trash(&self, path: &NotePath) -> String {
        let mut place = format!("{TRASH}/{}", path.file_name());
        for number in 2.. {
            if self.join(&place).symlink_metadata().is_err() {
                break;
            }
            place = format!("{TRASH}/{} {number}.md", path.stem());
        }
        place
    }

    /// Removes what a killed process left. The caller holds the write lock, so none is in use.
    pub fn sweep(&self, temporary: &[PathBuf]) {
        for path in temporary {
            let _ = fs::remove_file(path);
        }
    }

    fn prune_folders(&self, path: &NotePath) {
        for (end, _) in path.as_str().rmatch_indices('/') {
            if fs::remove_dir(self.join(&path.as_str()[..end])).is_err() {
                return;
            }
        }
    }

    fn put(
        &self,
        relative: &str,
        bytes: &[u8],
        expected: Expected,
        stamp: Stamp,
    ) -> Result<(), WriteError> {
        self.swap(relative, self.prepare(relative, bytes, expected, stamp, Flush::Each)?, expected)
    }

    fn prepare(
        &self,
        relative: &str,
        bytes: &[u8],
        expected: Expected,
        stamp: Stamp,
        flush: Flush,
    ) -> Result<TempPath, WriteError> {
        self.check_folders(relative)?;
        let target = self.join(relative);
        let old = match expected {
            Expected::Absent => {
                self.create_folders(relative)?;
                None
            }
            Expected::Hash(_) => Some(target.symlink_metadata().map_err(vanished_is_changed)?),
        };
        if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(
                io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only").into()
            );
        }
        Ok(stage(
            target.parent().unwrap_or(&self.root),
            bytes,
            old.and(Some(&target)),
            stamp,
            flush,
        )?)
    }

    fn swap(&self, relative: &str, staged: TempPath, expected: Expected) -> Result<(), WriteError> {
        let target = self.join(relative);
        crash_point("write-staged");
        match expected {
            Expected::Absent => {
                staged.persist_noclobber(&target).map_err(|failure| match failure.error.kind() {
                    io::ErrorKind::AlreadyExists => WriteError::Exists,
                    _ => failure.error.into(),
                })?
            }
            Expected::Hash(hash) => {
                self.confirm(relative, hash)?;
                // Race: an editor's save between this comparison and the rename is overwritten.
                // No portable call swaps a file only if it is unchanged.
                staged.persist(&target).map_err(|failure| failure.error)?;
            }
        }
        crash_point("write-renamed");
        Ok(())
    }

    /// One level at a time, so that a vault which has gone away is never created anew.
    fn create_folders(&self, relative: &str) -> io::Result<()> {
        for (end, _) in relative.match_indices('/') {
            let folder = self.join(&relative[..end]);
            // Even a `mkdir` that fails locks the parent, for which parallel writes would queue.
            if folder.is_dir() {
                continue;
            }
            match fs::create_dir(&folder) {
                Ok(()) => platform::sync_folder(folder.parent().unwrap_or(&self.root)),
                Err(_) if folder.is_dir() => {}
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    return Err(io::Error::other(format!(
                        "{} is a file, not a folder",
                        &relative[..end]
                    )));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn confirm(&self, relative: &str, hash: ContentHash) -> Result<(), WriteError> {
        let current = self.read_checked(relative).map_err(vanished_is_changed)?;
        if ContentHash::of(current) == hash { Ok(()) } else { Err(WriteError::Changed) }
    }
}

fn stage(
    folder: &Path,
    bytes: &[u8],
    old: Option<&Path>,
    stamp: Stamp,
    flush: Flush,
) -> io::Result<TempPath> {
    // Opened here rather than by tempfile, so that a new note gets the user's usual permissions
    // and an error does not name the temporary file.
    let mut staged = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .suffix(TEMPORARY_SUFFIX)
        .make_in(folder, |path| fs::File::create_new(path))?;
    let file = staged.as_file_mut();
    if let Some(old) = old {
        platform::inherit(file, old)?;
    }
    crash_point("write-begun");
    file.write_all(bytes)?;
    if stamp == Stamp::Settled {
        // Where times cannot be set, the file is read once more; nothing else depends on it.
        let _ = file.set_modified(
            SystemTime::now() - Fingerprint::RACY_WINDOW - Duration::from_millis(100),
        );
    }
    if flush == Flush::Each {
        file.sync_all()?;
    }
    Ok(staged.into_temp_path())
}

fn vanished_is_changed(error: io::Error) -> WriteError {
    if error.kind() == io::ErrorKind::NotFound { WriteError::Changed } else { error.into() }
}

pub(super) fn is_temporary_name(name: &str) -> bool {
    name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(
        vault: &VaultFolder,
        path: &str,
        text: &str,
        expected: Expected,
    ) -> Result<(), WriteError> {
        let path = NotePath::parse(path).unwrap();
        vault
            .write_all(&[Write { path, bytes: text.into(), expected, stamp: Stamp::Now }])
            .remove(0)
    }

    #[test]
    fn a_write_goes_ahead_only_over_what_was_expected() {
        let folder = tempfile::tempdir().unwrap();
        let vault = VaultFolder::open(folder.path()).unwrap();
        let over = |text: &str| Expected::Hash(ContentHash::of(text));
        write(&vault, "x/a.md", "one", Expected::Absent).unwrap();
        assert!(matches!(
            write(&vault, "x/a.md", "two", Expected::Absent),
            Err(WriteError::Exists)
        ));
        assert!(matches!(write(&vault, "x/a.md", "two", over("other")), Err(WriteError::Changed)));
        assert!(matches!(write(&vault, "x/b.md", "two", over("one")), Err(WriteError::Changed)));
        assert_eq!(fs::read_to_string(folder.path().join("x/a.md")).unwrap(), "one");
        write(&vault, "x/a.md", "two", over("one")).unwrap();
        assert_eq!(fs::read_to_string(folder.path().join("x/a.md")).unwrap(), "two");
        assert_eq!(
            fs::read_dir(folder.path().join("x")).unwrap().count(),
            1,
            "no temporary file stays"
        );
    }

    #[cfg(unix)]
    #[test]
    fn permissions_survive_and_links_are_not_written_through() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let (folder, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let vault = VaultFolder::open(folder.path()).unwrap();
        let note = folder.path().join("a.md");
        fs::write(&note, "one").unwrap();
        fs::set_permissions(&note, fs::Permissions::from_mode(0o640)).unwrap();
        write(&vault, "a.md", "two", Expected::Hash(ContentHash::of("one"))).unwrap();
        assert_eq!(note.metadata().unwrap().permissions().mode() & 0o777, 0o640);

        symlink(outside.path(), folder.path().join("out")).unwrap();
        assert!(write(&vault, "out/deep/a.md", "x", Expected::Absent).is_err());
        assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
    }
}
