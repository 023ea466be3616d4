//! Takes the fingerprints of many files, which is most of the cost of a scan.

use std::io;

use super::VaultFolder;
use crate::model::{Fingerprint, NotePath};

#[derive(Debug, Default)]
pub struct Observer {
    /// The last file's folder stays open, so that the kernel need not walk to it for the next.
    #[cfg(target_os = "linux")]
    folder: Option<(String, std::os::fd::OwnedFd)>,
}

#[derive(Debug, Default)]
pub struct FileStatus {
    pub fingerprint: Fingerprint,
    /// Known only on Linux.
    pub has_other_names: bool,
}

impl Observer {
    pub fn observe(&mut self, vault: &VaultFolder, path: &NotePath) -> io::Result<FileStatus> {
        if !path.is_note() && !path.is_canvas() && !path.is_pdf() {
            return Ok(FileStatus::default());
        }
        self.fingerprint(vault, path)
    }

    #[cfg(target_os = "linux")]
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between processors")]
    fn fingerprint(&mut self, vault: &VaultFolder, path: &NotePath) -> io::Result<FileStatus> {
        use rustix::fs::{AtFlags, Mode, OFlags, open, statat};

        use super::platform::nanoseconds;

        let folder = match self.folder.take().filter(|(name, _)| name == path.folder()) {
            Some(folder) => folder,
            None => {
                let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
                (path.folder().to_owned(), open(vault.join(path.folder()), flags, Mode::empty())?)
            }
        };
        let file =
            statat(&self.folder.insert(folder).1, path.file_name(), AtFlags::SYMLINK_NOFOLLOW)?;
        let fingerprint = Fingerprint {
            size: file.st_size as u64,
            modified: nanoseconds(file.st_mtime as i64, file.st_mtime_nsec as i64),
            changed: nanoseconds(file.st_ctime as i64, file.st_ctime_nsec as i64),
            inode: file.st_ino as u64,
        };
        Ok(FileStatus { fingerprint, has_other_names: file.st_nlink > 1 })
    }

    #[cfg(not(target_os = "linux"))]
    fn fingerprint(&mut self, vault: &VaultFolder, path: &NotePath) -> io::Result<FileStatus> {
        let metadata = vault.absolute(path).symlink_metadata()?;
        if super::platform::is_evicted(&metadata) {
            return Err(io::Error::other("its content is in the cloud"));
        }
        Ok(FileStatus {
            fingerprint: crate::store::vault::platform::fingerprint(&metadata),
            has_other_names: false,
        })
    }
}
