//! tantivy's folder on the disk, changed in two ways.
//!
//! Windows refuses to replace `meta.json` while another process reads it, and to read it while it
//! is replaced, so both wait a moment.
//!
//! tantivy lists the files that it may delete, and flushes that list for each new one: eight times
//! in a commit of one note. The folder holds nothing else, so its listing serves instead.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tantivy::directory::error::{DeleteError, LockError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    Directory, DirectoryLock, FileHandle, Lock, MmapDirectory, WatchCallback, WatchHandle, WritePtr,
};

use crate::store::in_use::{is_in_use, patiently};

const MANAGED_LIST: &str = ".managed.json";

#[derive(Debug, Clone)]
pub struct IndexDirectory {
    files: MmapDirectory,
    folder: PathBuf,
}

impl IndexDirectory {
    pub fn open(folder: &Path) -> tantivy::Result<Self> {
        Ok(Self { files: MmapDirectory::open(folder)?, folder: folder.into() })
    }

    fn managed_list(&self) -> io::Result<Vec<u8>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            names.extend(entry?.file_name().into_string().ok().filter(|it| !it.ends_with(".lock")));
        }
        Ok(serde_json::to_vec(&names)?)
    }
}

impl Directory for IndexDirectory {
    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        let named = |cause| OpenReadError::wrap_io_error(cause, path.into());
        if path == MANAGED_LIST {
            return self.managed_list().map_err(named);
        }
        let read = patiently(|| match self.files.atomic_read(path) {
            Err(OpenReadError::IoError { io_error, .. }) if is_in_use(&io_error) => {
                Err(io::Error::from_raw_os_error(io_error.raw_os_error().unwrap_or_default()))
            }
            result => Ok(result),
        });
        read.map_err(named)?
    }

    fn atomic_write(&self, path: &Path, data: &[u8]) -> io::Result<()> {
        if path == MANAGED_LIST {
            Ok(())
        } else {
            patiently(|| self.files.atomic_write(path, data))
        }
    }

    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        self.files.get_file_handle(path)
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        self.files.delete(path)
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        self.files.exists(path)
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        self.files.open_write(path)
    }

    fn sync_directory(&self) -> io::Result<()> {
        self.files.sync_directory()
    }

    fn acquire_lock(&self, lock: &Lock) -> Result<DirectoryLock, LockError> {
        self.files.acquire_lock(lock)
    }

    fn watch(&self, callback: WatchCallback) -> tantivy::Result<WatchHandle> {
        self.files.watch(callback)
    }
}
