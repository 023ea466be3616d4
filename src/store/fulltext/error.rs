//! Tells a damaged index, which is worth rebuilding, from a failing system, which is not.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tantivy::TantivyError;
use tantivy::directory::error::{LockError, OpenDirectoryError, OpenReadError, OpenWriteError};
use tantivy::error::DataCorruption;

pub type Result<T> = std::result::Result<T, FulltextError>;

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct FulltextError(#[from] TantivyError);

impl FulltextError {
    pub(super) fn damage(reason: impl ToString) -> Self {
        Self(DataCorruption::comment_only(reason).into())
    }

    /// The index is damaged or gone, and building it again would help (unlike with a full disk).
    pub fn is_damage(&self) -> bool {
        use TantivyError as Error;
        match &self.0 {
            Error::IoError(io_error)
            | Error::LockFailure(LockError::IoError(io_error), _)
            | Error::OpenDirectoryError(OpenDirectoryError::IoError { io_error, .. })
            | Error::OpenReadError(OpenReadError::IoError { io_error, .. })
            | Error::OpenWriteError(OpenWriteError::IoError { io_error, .. }) => {
                is_corruption(io_error)
            }
            Error::OpenDirectoryError(_)
            | Error::OpenReadError(_)
            | Error::OpenWriteError(_)
            | Error::DataCorruption(_)
            | Error::DeserializeError(_)
            | Error::FieldNotFound(_)
            | Error::IncompatibleIndex(_)
            | Error::MissingPlugin(_)
            | Error::SchemaError(_) => true,
            _ => false,
        }
    }
}

impl From<io::Error> for FulltextError {
    fn from(error: io::Error) -> Self {
        Self(error.into())
    }
}

impl From<OpenReadError> for FulltextError {
    fn from(error: OpenReadError) -> Self {
        Self(error.into())
    }
}

/// tantivy reports bytes that it cannot decode as I/O errors of these kinds, too.
fn is_corruption(error: &io::Error) -> bool {
    use io::ErrorKind::*;
    match error.kind() {
        // A failed write of a term dictionary comes wrapped in a type that has no `source`.
        Other => !error.to_string().contains("(os error "),
        kind => {
            matches!(kind, NotFound | IsADirectory | NotADirectory | InvalidData | UnexpectedEof)
        }
    }
}

/// Runs code that decodes index files. tantivy trusts their bytes, and panics on some that are wrong.
pub fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(FulltextError::damage("an index file cannot be decoded")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_system_is_not_damage() {
        let is_damage = |kind| FulltextError::from(io::Error::from(kind)).is_damage();
        assert!(!is_damage(io::ErrorKind::StorageFull));
        assert!(!is_damage(io::ErrorKind::PermissionDenied));
        assert!(!FulltextError(LockError::LockBusy.into()).is_damage());
        assert!(is_damage(io::ErrorKind::UnexpectedEof));
        let wrapped = io::Error::other(io::Error::from_raw_os_error(28));
        assert!(!FulltextError::from(wrapped).is_damage());
        assert!(FulltextError::from(io::Error::other("a wrong footer")).is_damage());
    }

    #[test]
    fn a_panic_while_decoding_is_damage() {
        assert!(guarded::<()>(|| panic!("out of bounds")).unwrap_err().is_damage());
    }
}
