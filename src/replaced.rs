//! The bytes that Lorekeep replaced or removed.

use std::path::Path;

use jiff::Timestamp;
use rusqlite::Connection;

use crate::durable::{Format, Result, despite_damage};
use crate::model::{ContentHash, NotePath};

const FORMAT: Format = Format { migrations: &MIGRATIONS, probe: "SELECT max(id) FROM versions" };

const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE contents (hash BLOB PRIMARY KEY, bytes BLOB NOT NULL);
    CREATE TABLE versions (
        id INTEGER PRIMARY KEY,
        path TEXT NOT NULL,
        hash BLOB NOT NULL REFERENCES contents,
        unix_seconds INTEGER NOT NULL,
        reason TEXT NOT NULL
    );
    CREATE INDEX versions_by_path ON versions (path);
"];

#[derive(Debug)]
pub struct ReplacedStore {
    connection: Connection,
}

#[derive(Debug)]
pub struct Kept {
    pub id: i64,
    pub time: Timestamp,
    pub reason: String,
    pub bytes: Vec<u8>,
}

impl ReplacedStore {
    /// For reading, which needs no lock. `None` if nothing was ever replaced.
    pub fn open_existing(path: &Path) -> Result<Option<Self>> {
        despite_damage(path, || path.exists().then(|| Self::open(path)).transpose())
    }

    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { connection: FORMAT.connect(path)? })
    }

    /// Durable on return, so the caller may then replace the files.
    pub fn keep(
        &mut self,
        files: &[(&NotePath, &[u8])],
        reason: &str,
        time: Timestamp,
    ) -> Result<()> {
        let transaction = self.connection.transaction()?;
        for (path, bytes) in files {
            let hash = ContentHash::of(bytes);
            transaction.execute(
                "INSERT OR IGNORE INTO contents VALUES (?, ?)",
                (hash.as_bytes(), bytes),
            )?;
            transaction.execute(
                "INSERT INTO versions (path, hash, unix_seconds, reason) SELECT ?1, ?2, ?3, ?4
                 WHERE ?2 IS NOT (SELECT hash FROM versions WHERE path = ?1 ORDER BY id DESC LIMIT 1)",
                (path.as_str(), hash.as_bytes(), time.as_second(), reason),
            )?;
        }
        Ok(transaction.commit()?)
    }

    /// Newest first.
    pub fn versions(&self, path: &NotePath) -> Result<Vec<Kept>> {
        let mut statement = self.connection.prepare(
            "SELECT id, unix_seconds, reason, bytes FROM versions JOIN contents USING (hash)
             WHERE path = ? ORDER BY id DESC",
        )?;
        let rows = statement.query_map([path.as_str()], |row| {
            let time = Timestamp::from_second(row.get(1)?).unwrap_or_default();
            Ok(Kept { id: row.get(0)?, time, reason: row.get(2)?, bytes: row.get(3)? })
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    pub fn paths(&self) -> Result<Vec<NotePath>> {
        let mut statement = self.connection.prepare("SELECT DISTINCT path FROM versions")?;
        let paths: Vec<String> =
            statement.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
        Ok(paths.into_iter().filter_map(|path| NotePath::parse(path).ok()).collect())
    }

    pub fn follow_renames(&mut self, renames: &[(&NotePath, &NotePath)]) -> Result<()> {
        let transaction = self.connection.transaction()?;
        for (from, to) in renames {
            transaction
                .prepare_cached("UPDATE versions SET path = ?2 WHERE path = ?1")?
                .execute((from.as_str(), to.as_str()))?;
        }
        Ok(transaction.commit()?)
    }
}
