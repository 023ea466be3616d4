//! Queries for notes' properties and tasks, and for every file's own facts.

use super::files::{fingerprint, role};
use super::{Catalog, Result, decode, path, unsigned};
use crate::model::{Details, Fingerprint, NoteMeta, NotePath, Role};

/// Any file of the vault.
#[derive(Debug, Clone)]
pub struct FileEntry {
    pub id: u64,
    pub path: NotePath,
    pub role: Role,
    pub fingerprint: Fingerprint,
    /// `None` for a file that is no note.
    pub meta: Option<NoteMeta>,
    pub details: Details,
}

const ENTRIES: &str = "SELECT id, path, role, meta, details, size, modified, changed, inode
                       FROM files LEFT JOIN notes USING (id) LEFT JOIN details USING (id)";

fn entry(row: &rusqlite::Row) -> Result<FileEntry> {
    let has = |column| row.get_ref(column).is_ok_and(|it| it != rusqlite::types::ValueRef::Null);
    Ok(FileEntry {
        id: unsigned(row, 0)?,
        path: path(row, 1)?,
        role: role(row, 2)?,
        meta: has(3).then(|| decode(row, 3)).transpose()?,
        details: if has(4) { decode(row, 4)? } else { Details::default() },
        fingerprint: fingerprint(row, 5)?,
    })
}

impl Catalog {
    pub fn details(&self, id: u64) -> Result<Details> {
        let sql = "SELECT details FROM details WHERE id = ?";
        Ok(self.one(sql, [id.cast_signed()], |row| decode(row, 0))?.unwrap_or_default())
    }

    /// The ids of the notes that have tasks.
    pub fn ids_with_tasks(&self) -> Result<Vec<u64>> {
        self.all("SELECT id FROM details WHERE has_tasks", [], |row| unsigned(row, 0))
    }

    /// The details that `keeps` accepts, each with its note's id.
    pub fn details_where(&self, keeps: impl Fn(&Details) -> bool) -> Result<Vec<(u64, Details)>> {
        let read = |row: &rusqlite::Row| {
            let (id, details) = (unsigned(row, 0)?, decode(row, 1)?);
            Ok(keeps(&details).then_some((id, details)))
        };
        let rows: Vec<_> = self.all("SELECT id, details FROM details", [], read)?;
        Ok(rows.into_iter().flatten().collect())
    }

    /// Visits each note that has any details.
    pub fn each_details(&self, mut visit: impl FnMut(NotePath, Details)) -> Result<()> {
        self.all("SELECT path, details FROM details JOIN files USING (id)", [], |row| {
            visit(path(row, 0)?, decode(row, 1)?);
            Ok(())
        })
    }

    /// Sorted by path.
    pub fn entries(&self) -> Result<Vec<FileEntry>> {
        let mut entries: Vec<FileEntry> = self.all(ENTRIES, [], entry)?;
        entries.sort_unstable_by(|left, right| left.path.cmp(&right.path));
        Ok(entries)
    }

    pub fn entry(&self, path: &NotePath) -> Result<Option<FileEntry>> {
        self.one(&format!("{ENTRIES} WHERE path = ?"), [path.as_str()], entry)
    }
}
