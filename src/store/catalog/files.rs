//! Stores and removes files, and tells what was last seen of them.

use std::collections::BTreeSet;

use foldhash::HashMap;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::{
    AttachmentState, Catalog, CatalogError, OpeningKey, Result, decode, encode, path, text,
    unsigned,
};
use crate::markdown::{BlockSpec, file_key, target_key};
use crate::model::{
    ContentHash, Details, Extent, Fingerprint, NoteMeta, NotePath, Problem, Role, Sketch, Version,
};

/// All that one reading of a file gave.
#[derive(Debug, Clone)]
pub struct Record {
    pub path: NotePath,
    pub role: Role,
    pub fingerprint: Fingerprint,
    /// Whether the fingerprint alone can show a later change.
    pub settled: bool,
    /// Hash of the raw bytes. `None` if they were not read.
    pub hash: Option<ContentHash>,
    pub note: Option<NoteRecord>,
    pub attachment: AttachmentState,
    /// Each link target once.
    pub targets: Vec<String>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone)]
pub struct NoteRecord {
    pub meta: NoteMeta,
    pub version: Version,
    pub has_body: bool,
    pub blocks: Vec<StoredBlock>,
    pub details: Details,
    pub opening_key: Option<OpeningKey>,
    pub sketch: Sketch,
}

impl NoteRecord {
    fn is_ordinary(&self, role: Role) -> bool {
        role == Role::Note && !self.meta.generated
    }

    fn copy_key(&self, role: Role) -> Option<&[u8]> {
        let hash = self.version.hash.as_ref().filter(|_| self.is_ordinary(role) && self.has_body);
        hash.map(|hash| &hash.as_bytes()[..16])
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredBlock {
    pub spec: BlockSpec,
    /// Hash of the content, with `\n` line ends.
    pub hash: ContentHash,
}

#[derive(Debug, Clone, Copy)]
pub struct FileRow {
    pub id: u64,
    pub role: Role,
    pub hash: Option<ContentHash>,
    pub generated: bool,
}

const ROLES: [Role; 7] = [
    Role::Note,
    Role::Template,
    Role::Canvas,
    Role::Target,
    Role::ExcludedOutput,
    Role::Pdf,
    Role::Attachment,
];

pub(super) fn role(row: &Row, column: usize) -> Result<Role> {
    let number: u8 = row.get(column)?;
    ROLES
        .into_iter()
        .find(|&role| role as u8 == number)
        .ok_or_else(|| CatalogError::Value(format!("role {number}")))
}

pub(super) fn hash(row: &Row, column: usize) -> Result<Option<ContentHash>> {
    Ok(row.get::<_, Option<[u8; 32]>>(column)?.map(ContentHash::from_bytes))
}

pub(super) fn fingerprint(row: &Row, first: usize) -> Result<Fingerprint> {
    Ok(Fingerprint {
        size: unsigned(row, first)?,
        modified: row.get(first + 1)?,
        changed: row.get(first + 2)?,
        inode: unsigned(row, first + 3)?,
    })
}

impl Catalog {
    pub fn indexed(&self, extent: &Extent) -> Result<HashMap<NotePath, Indexed>> {
        const SELECT: &str =
            "SELECT path, id, role, settled, size, modified, changed, inode FROM files";
        let read = |row: &Row| {
            let fingerprint = row.get::<_, bool>(3)?.then_some(fingerprint(row, 4)?);
            Ok((path(row, 0)?, Indexed { id: unsigned(row, 1)?, role: role(row, 2)?, fingerprint }))
        };
        let Extent::Paths(paths) = extent else {
            // Through a list, so that the map is made at its full size.
            return Ok(self.all::<_, Vec<_>>(SELECT, [], read)?.into_iter().collect());
        };
        // `0` follows `/`, so the range is all that lies below a folder.
        let sql = format!("{SELECT} WHERE path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0')");
        let mut rows = HashMap::default();
        for path in paths {
            rows.extend(self.all::<_, Vec<_>>(&sql, [path.as_str()], read)?);
        }
        Ok(rows)
    }

    pub fn file(&self, path: &NotePath) -> Result<Option<FileRow>> {
        let sql = "SELECT id, role, hash, generated IS 1 FROM files LEFT JOIN notes USING (id) WHERE path = ?";
        self.one(sql, [path.as_str()], |row| {
            Ok(FileRow {
                id: unsigned(row, 0)?,
                role: role(row, 1)?,
                hash: hash(row, 2)?,
                generated: row.get(3)?,
            })
        })
    }

    pub fn paths(&self) -> Result<Vec<NotePath>> {
        self.all("SELECT path FROM files ORDER BY path", [], |row| path(row, 0))
    }

    /// Each folder that directly holds a file.
    pub fn folders(&self) -> Result<BTreeSet<String>> {
        let mut statement =
            self.connection.prepare_cached("SELECT path FROM files ORDER BY path")?;
        let (mut rows, mut folders) = (statement.query([])?, Vec::<String>::new());
        while let Some(row) = rows.next()? {
            let folder = text(row, 0)?.rsplit_once('/').map_or("", |it| it.0);
            if folders.last().is_none_or(|last| last != folder) {
                folders.push(folder.into());
            }
        }
        Ok(folders.into_iter().collect())
    }

    pub fn paths_named(&self, name_key: &str) -> Result<Vec<NotePath>> {
        self.all("SELECT path FROM files WHERE name_key = ?", [name_key], |row| path(row, 0))
    }

    pub fn has_files_in(&self, folder: &NotePath) -> Result<bool> {
        let sql = "SELECT 1 FROM files WHERE path > ?1 || '/' AND path < ?1 || '0'";
        Ok(self.one(sql, [folder.as_str()], |_| Ok(()))?.is_some())
    }

    pub fn file_count(&self) -> Result<usize> {
        let count = self.one("SELECT count(*) FROM files", [], |row| unsigned(row, 0))?;
        Ok(count.unwrap_or_default() as usize)
    }

    /// There must be no row with this id or path.
    pub fn insert(&self, id: u64, record: &Record) -> Result<()> {
        let id = id.cast_signed();
        let Fingerprint { size, modified, changed, inode } = record.fingerprint;
        self.run(
            "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id,
                record.path.as_str(),
                file_key(&record.path),
                record.role as u8,
                size.cast_signed(),
                modified,
                changed,
                inode.cast_signed(),
                record.settled,
                record.hash.as_ref().map(ContentHash::as_bytes),
            ],
        )?;
        if let Some(note) = &record.note {
            self.insert_note(id, record.role, note)?;
        }
        self.insert_attachment(id, &record.attachment)?;
        if !record.targets.is_empty() {
            self.run("INSERT INTO links VALUES (?, ?)", (id, encode(&record.targets)?))?;
            let mut statement =
                self.connection.prepare_cached("INSERT INTO link_keys VALUES (?, ?)")?;
            for key in keys(&record.targets) {
                statement.execute((key, id))?;
            }
        }
        if !record.problems.is_empty() {
            self.run("INSERT INTO problems VALUES (?, ?)", (id, encode(&record.problems)?))?;
        }
        Ok(())
    }

    /// Whether the row says of its file all that `record` does, its text and links aside, and
    /// neither version is identical to another note.
    pub fn has_metadata_of(&self, id: u64, record: &Record) -> Result<bool> {
        let (Some(old), Some(new)) = (self.note_by_id(id)?, &record.note) else { return Ok(false) };
        let (id, copy_key) = (id.cast_signed(), new.copy_key(record.role));
        let sql = "SELECT list FROM problems WHERE id = ?";
        let problems: Vec<Problem> = self.one(sql, [id], |row| decode(row, 0))?.unwrap_or_default();
        let sql = "SELECT 1 FROM notes WHERE id != ?1 AND copy_key IS NOT NULL
                   AND copy_key IN (?2, (SELECT copy_key FROM notes WHERE id = ?1))";
        Ok((old.role, &old.meta, &old.blocks, &problems)
            == (record.role, &new.meta, &new.blocks, &record.problems)
            && old.hash.is_some() == record.hash.is_some()
            && self.links_from(old.id)? == record.targets
            // The owner's choice of subjects is in a generated note's properties.
            && (!old.meta.generated || self.details(old.id)? == new.details)
            && self.one(sql, (id, copy_key), |_| Ok(()))?.is_none())
    }

    fn insert_note(&self, id: i64, role: Role, note: &NoteRecord) -> Result<()> {
        if note.details != Details::default() {
            let has_tasks = !note.details.tasks.is_empty();
            self.run(
                "INSERT INTO details VALUES (?, ?, ?)",
                (id, has_tasks, encode(&note.details)?),
            )?;
        }
        let topic_key = note.meta.topic_key.as_ref().filter(|_| note.is_ordinary(role));
        self.run(
            "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id,
                note.meta.generated,
                topic_key.map(|key| key.as_str()),
                note.copy_key(role),
                encode(&note.meta)?,
                encode(&note.version)?,
                if note.blocks.is_empty() { None } else { Some(encode(&note.blocks)?) },
                note.opening_key.map(|key| key.0),
                note.sketch.0,
            ],
        )
    }

    pub fn remove(&self, id: u64) -> Result<()> {
        let id = id.cast_signed();
        let targets: Option<Vec<String>> =
            self.one("SELECT targets FROM links WHERE id = ?", [id], |row| decode(row, 0))?;
        for key in keys(&targets.unwrap_or_default()) {
            self.run("DELETE FROM link_keys WHERE name_key = ? AND id = ?", (key, id))?;
        }
        for table in ["files", "notes", "openings", "details", "attachments", "links", "problems"] {
            self.run(&format!("DELETE FROM {table} WHERE id = ?"), [id])?;
        }
        Ok(())
    }

    /// Updates the fingerprint of a file whose bytes turned out to be the same.
    pub fn touch(&self, id: u64, fingerprint: Fingerprint, settled: bool) -> Result<()> {
        let Fingerprint { size, modified, changed, inode } = fingerprint;
        self.run(
            "UPDATE files SET (size, modified, changed, inode, settled) = (?2, ?3, ?4, ?5, ?6)
             WHERE id = ?1 AND (size, modified, changed, inode, settled) != (?2, ?3, ?4, ?5, ?6)",
            (id.cast_signed(), size.cast_signed(), modified, changed, inode.cast_signed(), settled),
        )
    }

    /// Makes the next scan that can read the file index it in full.
    pub fn invalidate(&self, id: u64) -> Result<()> {
        self.run("UPDATE files SET hash = NULL, settled = 0 WHERE id = ?", [id.cast_signed()])
    }
}

fn keys(targets: &[String]) -> BTreeSet<String> {
    targets.iter().map(|target| target_key(target)).collect()
}

/// What the index remembers of a file's last reading.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Indexed {
    pub id: u64,
    pub role: Role,
    /// `None` when the file was read so soon after a write that a second write could hide
    /// behind the same timestamps.
    pub fingerprint: Option<Fingerprint>,
}
