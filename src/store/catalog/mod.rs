//! The SQLite catalog: what each file held when it was last read. All of it can be built again.

mod attachments;
mod details;
mod dump;
mod files;
mod log_lines;
mod notes;
mod openings;

use std::marker::PhantomData;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::NotePath;

pub use self::attachments::AttachmentState;
pub use self::details::FileEntry;
pub use self::files::{FileRow, Indexed, NoteRecord, Record, StoredBlock};
pub use self::notes::{NoteRow, NoteVersion, day_of};
pub use self::openings::{Likeness, Opener, OpeningKey};

/// Writers take the vault's lock first, so this only covers checkpoints and recovery.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum CatalogError {
    #[error("{}", explained(.0))]
    Sqlite(#[from] rusqlite::Error),
    #[error("a stored value cannot be read: {0}")]
    Value(String),
}

/// A full disk first keeps the WAL index from growing, which SQLite calls an I/O error.
fn explained(error: &rusqlite::Error) -> String {
    match error.sqlite_error().map(|it| it.extended_code.get()) {
        Some(rusqlite::ffi::SQLITE_IOERR_SHMSIZE) => "the disk is full".into(),
        _ => error.to_string(),
    }
}

impl CatalogError {
    /// Whether building the catalog again would help, as it would not with a full disk.
    pub fn is_damage(&self) -> bool {
        match self {
            Self::Value(_) => true,
            Self::Sqlite(error) => !matches!(
                error.sqlite_error_code(),
                Some(
                    ErrorCode::DiskFull
                        | ErrorCode::DatabaseBusy
                        | ErrorCode::DatabaseLocked
                        | ErrorCode::OutOfMemory
                        | ErrorCode::PermissionDenied
                        | ErrorCode::ReadOnly
                        | ErrorCode::SystemIoFailure
                        | ErrorCode::FileLockingProtocolFailed
                )
            ),
        }
    }
}

pub type Result<T> = std::result::Result<T, CatalogError>;

/// The name and type of one stored value.
pub struct Key<T>(&'static str, PhantomData<T>);

impl<T> Key<T> {
    pub const fn new(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

#[derive(Debug)]
pub struct Catalog {
    connection: Connection,
}

/// Rolls back unless committed.
pub struct CatalogTransaction<'a>(rusqlite::Transaction<'a>);

impl CatalogTransaction<'_> {
    pub fn commit(self) -> Result<()> {
        Ok(self.0.commit()?)
    }
}

impl Catalog {
    /// One unchanging view of the catalog, for as long as the value lives. `None` if there is none.
    pub fn snapshot(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let catalog = Self::connect(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
        catalog.connection.execute_batch("BEGIN")?;
        Ok(catalog.has_schema()?.then_some(catalog))
    }

    /// Opens the catalog for writing, or creates it. The caller holds the write lock.
    pub fn open(path: &Path) -> Result<Self> {
        let catalog = Self::connect(path, OpenFlags::default())?;
        // The next scan redoes a commit lost to a power cut, so none needs its own fsync.
        catalog
            .connection
            .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000;")?;
        if !catalog.has_schema()? {
            catalog.connection.pragma_update(None, "journal_mode", "WAL")?;
            let transaction = catalog.transaction()?;
            catalog.connection.execute_batch(include_str!("schema.sql"))?;
            transaction.commit()?;
        }
        Ok(catalog)
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let connection = Connection::open_with_flags(path, flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(32);
        Ok(Self { connection })
    }

    fn has_schema(&self) -> Result<bool> {
        Ok(self.connection.table_exists(None, "settings")?)
    }

    pub fn transaction(&self) -> Result<CatalogTransaction<'_>> {
        let behaviour = rusqlite::TransactionBehavior::Immediate;
        Ok(CatalogTransaction(rusqlite::Transaction::new_unchecked(&self.connection, behaviour)?))
    }

    pub fn get<T: DeserializeOwned>(&self, key: &Key<T>) -> Result<Option<T>> {
        self.one("SELECT value FROM settings WHERE key = ?", [key.0], |row| decode(row, 0))
    }

    pub fn set<T: Serialize>(&self, key: &Key<T>, value: &T) -> Result<()> {
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key.0, encode(value)?))
    }

    fn run(&self, sql: &str, parameters: impl Params) -> Result<()> {
        self.connection.prepare_cached(sql)?.execute(parameters)?;
        Ok(())
    }

    fn one<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.connection
            .prepare_cached(sql)?
            .query_row(parameters, |row| Ok(read(row)))
            .optional()?
            .transpose()
    }

    fn all<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<C> {
        self.connection.prepare_cached(sql)?.query_and_then(parameters, read)?.collect()
    }
}

pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(|error| CatalogError::Value(error.to_string()))
}

pub fn decode<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    let bytes =
        row.get_ref(column)?.as_blob().map_err(|error| CatalogError::Value(error.to_string()))?;
    postcard::from_bytes(bytes).map_err(|error| CatalogError::Value(error.to_string()))
}

pub fn path(row: &Row, column: usize) -> Result<NotePath> {
    NotePath::parse(text(row, column)?).map_err(|error| CatalogError::Value(error.to_string()))
}

fn text<'a>(row: &'a Row, column: usize) -> Result<&'a str> {
    row.get_ref(column)?.as_str().map_err(|error| CatalogError::Value(error.to_string()))
}

/// SQLite's integers are signed; ids, sizes and inodes are stored bit for bit.
pub fn unsigned(row: &Row, column: usize) -> Result<u64> {
    Ok(row.get::<_, i64>(column)?.cast_unsigned())
}
