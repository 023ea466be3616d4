//! One model's vectors for one vault. Stored apart from the index, so that a rebuild embeds
//! nothing.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use foldhash::HashMap;
use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Transaction, TransactionBehavior, params,
};
use serde::{Deserialize, Serialize};

use super::catalog::NoteVersion;
use crate::model::{ContentHash, OrTrace, Vector};

#[derive(Debug, thiserror::Error)]
#[error("the store of vectors failed: {0}")]
pub struct VectorError(#[from] rusqlite::Error);

type Result<T> = std::result::Result<T, VectorError>;

/// `notes` holds the vectors of `cache` concatenated, so that a search is one pass over one table.
/// `settled` has a row while `notes` is known to match one revision of the catalog.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS cache (key BLOB PRIMARY KEY, vector BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS notes (path TEXT NOT NULL UNIQUE, hash BLOB NOT NULL, vectors BLOB NOT NULL, places BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS note_versions ON notes (path, hash);
    CREATE TABLE IF NOT EXISTS settled (revision INTEGER PRIMARY KEY, files INTEGER NOT NULL, ids BLOB NOT NULL);
    CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON notes BEGIN DELETE FROM settled; END;
    CREATE TRIGGER IF NOT EXISTS removed AFTER DELETE ON notes BEGIN DELETE FROM settled; END;
    PRAGMA user_version = 1;
";
const BUSY_TIMEOUT: Duration = Duration::from_secs(20);
/// Unused vectors are kept up to this number, for an undo or a switch of branch.
const SPARE: usize = 5000;

/// Identifies the chunk behind one of a note's vectors.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The hash of the chunk without the file's name, which survives a rename.
    pub text: ContentHash,
    /// The hash of all the embedded text, which is the cache key.
    pub key: ContentHash,
}

#[derive(Debug, Clone)]
pub struct NoteVectors {
    pub path: String,
    /// The hash of the file that the vectors were made from.
    pub hash: ContentHash,
    pub chunks: Vec<(Place, Vector)>,
}

/// Says that every file of one revision of the catalog has its vectors, and nothing else has any.
/// It spares a search the comparison of two lists of all notes, which costs more than the cosines.
pub struct Settled {
    /// The catalog's id of each row, in the rows' order.
    pub ids: Vec<u64>,
    /// How many of them are no notes.
    pub files: usize,
}

pub struct VectorStore(Connection);

impl VectorStore {
    /// `None` if the database does not exist.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE;
        path.exists().then(|| Self::connect(path, flags)).transpose()
    }

    pub fn create(path: &Path) -> Result<Self> {
        Self::connect(path, OpenFlags::default())
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let connection = Connection::open_with_flags(path, flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA mmap_size = 1073741824;")?;
        if connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? == 0 {
            connection.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;")?;
            connection.execute_batch(&format!("BEGIN IMMEDIATE; {SCHEMA} COMMIT;"))?;
        }
        Ok(Self(connection))
    }

    /// Whether recreating the database would help (unlike with a full disk).
    pub fn is_damage(VectorError(error): &VectorError) -> bool {
        matches!(
            error.sqlite_error_code(),
            None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
        )
    }

    pub fn discard(path: &Path) {
        for ending in ["sqlite", "sqlite-wal", "sqlite-shm"] {
            std::fs::remove_file(path.with_extension(ending)).or_trace("remove damaged vectors");
        }
    }

    /// The version of each note that has vectors.
    pub fn versions(&self) -> Result<HashMap<String, ContentHash>> {
        let mut statement = self.0.prepare_cached("SELECT path, hash FROM notes")?;
        let rows = statement
            .query_map([], |row| Ok((row.get(0)?, ContentHash::from_bytes(row.get(1)?))))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    pub fn settled(&self, revision: u64) -> Result<Option<Settled>> {
        let mut statement =
            self.0.prepare_cached("SELECT ids, files FROM settled WHERE revision = ?")?;
        let read = |row: &rusqlite::Row| {
            let (ids, files): (Vec<u8>, u32) = (row.get(0)?, row.get(1)?);
            Ok(postcard::from_bytes(&ids).ok().map(|ids| Settled { ids, files: files as usize }))
        };
        Ok(statement.query_row([revision.cast_signed()], read).optional()?.flatten())
    }

    /// Calls `visit` with each note's id and vectors. False if the store is not settled there.
    pub fn scan_settled(&self, revision: u64, mut visit: impl FnMut(u64, &[u8])) -> Result<bool> {
        let _reading = self.0.unchecked_transaction()?;
        let Some(Settled { ids, .. }) = self.settled(revision)? else { return Ok(false) };
        let mut statement = self.0.prepare_cached("SELECT vectors FROM notes ORDER BY rowid")?;
        let (mut rows, mut ids) = (statement.query([])?, ids.into_iter());
        // The triggers keep the two lists in step.
        while let Some((row, id)) = rows.next()?.zip(ids.next()) {
            visit(id, row.get_ref(0)?.as_blob().unwrap_or_default());
        }
        Ok(true)
    }

    /// Calls `visit` with the id and vectors of each of `notes` that has current ones. If that is
    /// all of them, and the store has no others, it is settled at their catalog's `revision`.
    pub fn scan_and_settle(
        &self,
        notes: &[NoteVersion],
        revision: u64,
        mut visit: impl FnMut(u64, &[u8]),
    ) -> Result<()> {
        let by_path: HashMap<&[u8], _> =
            notes.iter().map(|note| (note.path.as_str().as_bytes(), note)).collect();
        let (reading, mut ids, mut count) = (self.0.unchecked_transaction()?, Vec::new(), 0);
        let mut statement =
            self.0.prepare_cached("SELECT path, hash, vectors FROM notes ORDER BY rowid")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            count += 1;
            let note = by_path.get(row.get_ref(0)?.as_bytes().unwrap_or_default());
            let hash = ContentHash::from_bytes(row.get(1)?);
            if let Some(note) = note.filter(|note| note.hash == hash) {
                visit(note.id, row.get_ref(2)?.as_blob().unwrap_or_default());
                ids.push(note.id);
            }
        }
        drop(rows);
        if ids.len() == count && count == notes.len() {
            let files = notes.iter().filter(|it| !it.path.is_note()).count() as i64;
            let ids = postcard::to_stdvec(&ids).expect("numbers can always be written");
            // SQLite refuses at once if another process has written since the scan began.
            (self.0.execute("DELETE FROM settled", []))
                .and_then(|_| {
                    let row = params![revision.cast_signed(), files, ids];
                    self.0.execute("INSERT INTO settled VALUES (?, ?, ?)", row)
                })
                .and_then(|_| reading.commit())
                .or_trace("mark the vectors as settled");
        }
        Ok(())
    }

    pub fn note(&self, path: &str) -> Result<Option<NoteVectors>> {
        let mut statement =
            self.0.prepare_cached("SELECT hash, vectors, places FROM notes WHERE path = ?")?;
        let note = statement.query_row([path], |row| {
            let (vectors, places): (Vec<u8>, Vec<u8>) = (row.get(1)?, row.get(2)?);
            let places: Vec<Place> = postcard::from_bytes(&places).unwrap_or_default();
            let vectors = vectors
                .chunks((vectors.len() / places.len().max(1)).max(1))
                .map(Vector::from_bytes);
            let chunks = places.into_iter().zip(vectors).collect();
            Ok(NoteVectors {
                path: path.into(),
                hash: ContentHash::from_bytes(row.get(0)?),
                chunks,
            })
        });
        Ok(note.optional()?)
    }

    pub fn cached(&self, key: ContentHash) -> Result<Option<Vector>> {
        let mut statement = self.0.prepare_cached("SELECT vector FROM cache WHERE key = ?")?;
        let bytes: Option<Vec<u8>> =
            statement.query_row([key.as_bytes()], |row| row.get(0)).optional()?;
        Ok(bytes.map(|bytes| Vector::from_bytes(&bytes)))
    }

    pub fn cache(&self, vectors: &[(ContentHash, Vector)]) -> Result<()> {
        let transaction = self.writing()?;
        for (key, vector) in vectors {
            self.0
                .prepare_cached("INSERT OR REPLACE INTO cache VALUES (?, ?)")?
                .execute(params![key.as_bytes(), vector.as_bytes()])?;
        }
        Ok(transaction.commit()?)
    }

    pub fn put(&self, notes: &[NoteVectors]) -> Result<()> {
        let transaction = self.writing()?;
        for NoteVectors { path, hash, chunks } in notes {
            let places: Vec<Place> = chunks.iter().map(|chunk| chunk.0).collect();
            let places = postcard::to_stdvec(&places).expect("hashes can always be written");
            let vectors: Vec<u8> =
                chunks.iter().flat_map(|chunk| chunk.1.as_bytes()).copied().collect();
            let mut insert =
                self.0.prepare_cached("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)")?;
            insert.execute(params![path, hash.as_bytes(), vectors, places])?;
        }
        Ok(transaction.commit()?)
    }

    pub fn remove<'a>(&self, paths: impl Iterator<Item = &'a String>) -> Result<()> {
        let transaction = self.writing()?;
        for path in paths {
            self.0.prepare_cached("DELETE FROM notes WHERE path = ?")?.execute([path])?;
        }
        Ok(transaction.commit()?)
    }

    /// Drops unused vectors, once there are many.
    pub fn prune(&self) -> Result<()> {
        let sql =
            "SELECT (SELECT count(*) FROM cache) - (SELECT total(length(places)) FROM notes) / 64";
        if self.0.query_row(sql, [], |row| row.get::<_, f64>(0))? <= SPARE as f64 {
            return Ok(());
        }
        let (transaction, mut used) = (self.writing()?, HashSet::new());
        for places in self
            .0
            .prepare("SELECT places FROM notes")?
            .query_map([], |row| row.get::<_, Vec<u8>>(0))?
        {
            used.extend(
                postcard::from_bytes::<Vec<Place>>(&places?)
                    .unwrap_or_default()
                    .into_iter()
                    .map(|it| it.key),
            );
        }
        let keys: Vec<[u8; 32]> = self
            .0
            .prepare("SELECT key FROM cache")?
            .query_map([], |row| row.get(0))?
            .collect::<rusqlite::Result<_>>()?;
        for key in keys.into_iter().filter(|key| !used.contains(&ContentHash::from_bytes(*key))) {
            self.0.prepare_cached("DELETE FROM cache WHERE key = ?")?.execute([key])?;
        }
        Ok(transaction.commit()?)
    }

    fn writing(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_is_read_while_another_process_writes() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.sqlite");
        let writer = VectorStore::create(&file).unwrap();
        let _writing = writer.writing().unwrap();
        let reader = VectorStore::open(&file).unwrap().unwrap();
        reader.scan_and_settle(&[], 1, |_, _| {}).unwrap();
        assert!(reader.settled(1).unwrap().is_none());
    }
}
