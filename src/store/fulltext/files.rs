//! Opens, checks and replaces the index's folder. Reading takes no lock and writes nothing.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use serde::de::IgnoredAny;
use tantivy::index::SegmentComponent;
use tantivy::{Index, IndexSettings, SegmentMeta};

use super::FulltextError;
use super::commit_view::CommitView;
use super::directory::IndexDirectory;
use super::error::{Result, guarded};
use super::schema::schema;
use crate::model::OrTrace;
use crate::store::in_use::patiently;

/// tantivy's record of the last commit.
const META: &str = "meta.json";
/// An attempt is repeated only if a commit landed during it, and a commit takes longer than an open.
const OPEN_ATTEMPTS: usize = 50;
/// tantivy panics on a file that is too short for the two numbers that end its footer.
const MIN_FILE_BYTES: u64 = 8;

pub fn open(folder: &Path) -> Result<Option<CommitView>> {
    let mut attempts = 1;
    loop {
        let Some(meta) = read_meta(folder)? else { return Ok(None) };
        let opened = open_once(folder);
        // Another process may have committed, and deleted files that the older commit named.
        if opened.is_ok() || attempts == OPEN_ATTEMPTS || read_meta(folder)? == Some(meta) {
            return opened.map(Some);
        }
        attempts += 1;
    }
}

pub fn open_once(folder: &Path) -> Result<CommitView> {
    guarded(|| {
        let committed = metadata(&folder.join(META))?.modified()?;
        let index = Index::open(IndexDirectory::open(folder)?)?;
        if index.schema() != schema() {
            return Err(FulltextError::damage("the index has another layout"));
        }
        let segments = index.searchable_segment_metas()?;
        // Checksumming every file would cost more than a query. Files never change once committed,
        // so only those that did are checked.
        for file in segments.iter().flat_map(files_of) {
            let metadata = metadata(&folder.join(&file))?;
            if metadata.len() < MIN_FILE_BYTES {
                return Err(FulltextError::damage(format!("{} is cut short", file.display())));
            }
            if metadata.modified()? >= committed {
                check_sum(&index, &file)?;
            }
        }
        CommitView::new(index, segments)
    })
}

pub fn create(folder: &Path) -> Result<()> {
    if folder.is_file() {
        fs::remove_file(folder)?;
    }
    fs::create_dir_all(folder)?;
    // Removed first, so that a reader or a crash finds no index rather than half of one.
    remove(&folder.join(META))?;
    for entry in fs::read_dir(folder)? {
        // Windows keeps a file that a reader has mapped. Its name is random, so it is in no one's way.
        remove(&entry?.path()).or_trace("remove a file of the old keyword index");
    }
    // Nothing is stored, so a thread to compress it would only cost time.
    let settings =
        IndexSettings { docstore_compress_dedicated_thread: false, ..Default::default() };
    Ok(Index::create(IndexDirectory::open(folder)?, schema(), settings).map(drop)?)
}

/// Those of the last commit, without opening any.
pub fn segments(folder: &Path) -> Result<Vec<SegmentMeta>> {
    Ok(Index::open(IndexDirectory::open(folder)?)?.searchable_segment_metas()?)
}

pub fn token(folder: &Path) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Meta {
        #[serde(rename = "segments")]
        _segments: IgnoredAny,
        payload: Option<String>,
    }
    let Some(bytes) = read_meta(folder)? else { return Ok(None) };
    let meta: Meta = serde_json::from_slice(&bytes)
        .map_err(|error| FulltextError::damage(format!("{META}: {error}")))?;
    Ok(meta.payload)
}

/// Compares every file of a segment with the checksum in its footer.
pub fn check_segment(index: &Index, segment: &SegmentMeta) -> Result<()> {
    guarded(|| files_of(segment).try_for_each(|file| check_sum(index, &file)))
}

fn check_sum(index: &Index, file: &Path) -> Result<()> {
    if !index.directory().validate_checksum(file)? {
        return Err(FulltextError::damage(format!("{} fails its checksum", file.display())));
    }
    Ok(())
}

fn files_of(segment: &SegmentMeta) -> impl Iterator<Item = PathBuf> {
    use SegmentComponent::*;
    [Terms, Postings, Positions, FastFields, FieldNorms, Store]
        .into_iter()
        .chain(segment.has_deletes().then_some(Delete))
        .map(|component| segment.relative_path(component))
}

fn read_meta(folder: &Path) -> Result<Option<Vec<u8>>> {
    match patiently(|| fs::read(folder.join(META))) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => Ok(Some(read?)),
    }
}

fn metadata(file: &Path) -> Result<fs::Metadata> {
    let named =
        |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", file.display()));
    Ok(fs::metadata(file).map_err(named)?)
}

fn remove(path: &Path) -> io::Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
