//! Queries for notes and their links.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use rusqlite::Row;
use rusqlite::types::ValueRef;
use serde::de::DeserializeOwned;

use super::files::{fingerprint, hash, role};
use super::{Catalog, Result, StoredBlock, decode, path, unsigned};
use crate::model::{
    ContentHash, Fingerprint, NoteMeta, NotePath, Problem, Role, TopicKey, Version,
};

#[derive(Debug, Clone)]
pub struct NoteRow {
    pub id: u64,
    pub role: Role,
    pub fingerprint: Fingerprint,
    pub hash: Option<ContentHash>,
    pub meta: NoteMeta,
    pub blocks: Vec<StoredBlock>,
}

#[derive(Debug, Clone)]
pub struct NoteVersion {
    pub path: NotePath,
    pub id: u64,
    pub hash: ContentHash,
    /// In nanoseconds.
    pub modified: i64,
}

const SELECT: &str = "SELECT id, role, hash, meta, blocks, size, modified, changed, inode FROM notes JOIN files USING (id)";

fn note(row: &Row) -> Result<NoteRow> {
    Ok(NoteRow {
        id: unsigned(row, 0)?,
        role: role(row, 1)?,
        hash: hash(row, 2)?,
        meta: decode(row, 3)?,
        blocks: list(row, 4)?,
        fingerprint: fingerprint(row, 5)?,
    })
}

/// NULL stands for an empty list.
fn list<T: DeserializeOwned>(row: &Row, column: usize) -> Result<Vec<T>> {
    if row.get_ref(column)? == ValueRef::Null { Ok(Vec::new()) } else { decode(row, column) }
}

impl Catalog {
    pub fn note(&self, path: &NotePath) -> Result<Option<NoteRow>> {
        self.one(&format!("{SELECT} WHERE path = ?"), [path.as_str()], note)
    }

    /// Also gives a row for any other file that search finds.
    pub fn note_by_id(&self, id: u64) -> Result<Option<NoteRow>> {
        let found = self.one(&format!("{SELECT} WHERE id = ?"), [id.cast_signed()], note)?;
        found.map_or_else(|| self.attachment_by_id(id), |row| Ok(Some(row)))
    }

    /// Sorted by path. Templates and generated notes are among them.
    pub fn notes(&self) -> Result<Vec<NoteRow>> {
        self.sorted(SELECT, [])
    }

    /// The next `count` notes by id, each with its link targets.
    pub fn linked_notes_after(&self, id: u64, count: u32) -> Result<Vec<(NoteRow, Vec<String>)>> {
        let sql = "SELECT id, role, hash, meta, blocks, size, modified, changed, inode, targets
                   FROM notes JOIN files USING (id) LEFT JOIN links USING (id)
                   WHERE id > ? ORDER BY id LIMIT ?";
        self.all(sql, (id.cast_signed(), count), |row| Ok((note(row)?, list(row, 9)?)))
    }

    pub fn generated_notes(&self) -> Result<Vec<NoteRow>> {
        self.sorted(&format!("{SELECT} WHERE generated"), [])
    }

    /// The generated notes that are named as logs are.
    pub fn generated_logs(&self) -> Result<Vec<NoteRow>> {
        self.sorted(&format!("{SELECT} WHERE generated AND name_key LIKE '% log%'"), [])
    }

    /// The notes with this key, in any project. Templates claim no topic.
    pub fn notes_with_key(&self, key: &TopicKey) -> Result<Vec<NoteRow>> {
        self.sorted(&format!("{SELECT} WHERE topic_key = ?"), [key.as_str()])
    }

    /// The notes whose key another note has too, in any project.
    pub fn notes_sharing_keys(&self) -> Result<Vec<NoteRow>> {
        let shared = "SELECT topic_key FROM notes WHERE topic_key IS NOT NULL GROUP BY 1 HAVING count(*) > 1";
        self.sorted(&format!("{SELECT} WHERE topic_key IN ({shared})"), [])
    }

    fn sorted(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<Vec<NoteRow>> {
        let mut notes: Vec<NoteRow> = self.all(sql, parameters, note)?;
        notes.sort_unstable_by(|left, right| left.meta.path.cmp(&right.meta.path));
        Ok(notes)
    }

    /// Each group of identical notes, in no particular order.
    pub fn copies(&self) -> Result<Vec<Vec<NotePath>>> {
        let rows: Vec<(Vec<u8>, NotePath)> = self.all(
            "SELECT copy_key, path FROM notes JOIN files USING (id) WHERE copy_key IN
                (SELECT copy_key FROM notes WHERE copy_key IS NOT NULL GROUP BY 1 HAVING count(*) > 1)
             ORDER BY copy_key",
            [],
            |row| Ok((row.get(0)?, path(row, 1)?)),
        )?;
        let groups = rows.chunk_by(|left, right| left.0 == right.0);
        Ok(groups.map(|group| group.iter().map(|(_, path)| path.clone()).collect()).collect())
    }

    /// `None` for anything but a note that people wrote.
    pub fn version(&self, path: &NotePath) -> Result<Option<Version>> {
        let sql =
            "SELECT version FROM notes JOIN files USING (id) WHERE path = ? AND NOT generated";
        self.one(sql, [path.as_str()], |row| decode(row, 0))
    }

    /// How many notes there are, generated ones aside.
    pub fn note_count(&self) -> Result<usize> {
        let sql =
            "SELECT (SELECT count(*) FROM notes) - (SELECT count(*) FROM notes WHERE generated)";
        Ok(self.one(sql, [], |row| unsigned(row, 0))?.unwrap_or_default() as usize)
    }

    /// The problems that single files have, sorted.
    pub fn problems(&self) -> Result<Vec<Problem>> {
        let lists: Vec<Vec<Problem>> =
            self.all("SELECT list FROM problems", [], |row| decode(row, 0))?;
        let mut problems = lists.concat();
        problems.sort();
        Ok(problems)
    }

    /// The notes, canvases and PDFs that people made and that could be read; no template.
    pub fn note_versions(&self) -> Result<Vec<NoteVersion>> {
        let sql = "SELECT path, id, role, hash, modified FROM files
                   WHERE hash IS NOT NULL AND id NOT IN (SELECT id FROM notes WHERE generated)";
        let rows: Vec<Option<NoteVersion>> = self.all(sql, [], |row| {
            let (path, id, modified) = (path(row, 0)?, unsigned(row, 1)?, row.get(4)?);
            let has_text = matches!(role(row, 2)?, Role::Note | Role::Canvas | Role::Pdf);
            Ok(hash(row, 3)?.filter(|_| has_text).map(|hash| NoteVersion {
                path,
                id,
                hash,
                modified,
            }))
        })?;
        Ok(rows.into_iter().flatten().collect())
    }

    /// The targets of one file's links, as written.
    pub fn links_from(&self, id: u64) -> Result<Vec<String>> {
        let sql = "SELECT targets FROM links WHERE id = ?";
        Ok(self.one(sql, [id.cast_signed()], |row| decode(row, 0))?.unwrap_or_default())
    }

    /// Each file with links, and their targets.
    pub fn links(&self) -> Result<Vec<(NotePath, Vec<String>)>> {
        self.all("SELECT path, targets FROM links JOIN files USING (id)", [], source_and_targets)
    }

    pub fn count_links_naming(&self, name_key: &str) -> Result<usize> {
        let sql = "SELECT count(*) FROM link_keys WHERE name_key = ?";
        Ok(self.one(sql, [name_key], |row| unsigned(row, 0))?.unwrap_or_default() as usize)
    }

    /// Each file with a link that might lead to a file of this name, and all its targets.
    pub fn links_naming(&self, name_key: &str) -> Result<Vec<(NotePath, Vec<String>)>> {
        let sql = "SELECT path, targets FROM link_keys JOIN links USING (id) JOIN files USING (id)
                   WHERE link_keys.name_key = ? ORDER BY path";
        self.all(sql, [name_key], source_and_targets)
    }
}

fn source_and_targets(row: &Row) -> Result<(NotePath, Vec<String>)> {
    Ok((path(row, 0)?, decode(row, 1)?))
}

/// What the note says of itself comes first, since a clone or a copy resets file times.
pub fn day_of(row: &NoteRow) -> Option<Date> {
    let modified = || {
        let time = Timestamp::from_nanosecond(row.fingerprint.modified.into()).ok();
        time.filter(|_| row.role != Role::Attachment)
    };
    let declared = row.meta.updated.or(row.meta.created);
    declared.or_else(|| Some(TimeZone::system().to_datetime(modified()?))).map(|time| time.date())
}
