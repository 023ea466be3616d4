//! Validated paths within a vault.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

/// The path of a note or attachment: relative to the vault, with `/`, spelled as on disk.
/// It cannot name a place outside the vault or inside a dot-folder. Clones share the text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct NotePath(Arc<str>);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{path}` is not a path in the vault: {reason}")]
pub struct InvalidPath {
    path: String,
    reason: &'static str,
}

impl NotePath {
    pub fn parse(path: impl AsRef<str>) -> Result<Self, InvalidPath> {
        let path = path.as_ref();
        // Every path of a vault comes through here twice in each scan. Loops that never stop
        // early are compiled to vector instructions.
        let bytes = path.as_bytes();
        let starts_badly = |byte: u8| (byte == b'.') | (byte == b'/');
        let has_odd_byte = bytes
            .iter()
            .fold(false, |has, &byte| has | (byte == 0) | (byte == b'\\') | (byte == b':'));
        let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
        let has_odd_start =
            pairs.fold(false, |has, (&byte, &next)| has | ((byte == b'/') & starts_badly(next)));
        let has_plain_ends =
            !bytes.first().copied().is_none_or(starts_badly) && !path.ends_with('/');
        if has_plain_ends && !has_odd_byte && !has_odd_start {
            return Ok(Self(path.into()));
        }
        match path.split('/').find_map(segment_fault) {
            Some(reason) => Err(InvalidPath { path: path.into(), reason }),
            None => Ok(Self(path.into())),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The last segment, with its extension.
    pub fn file_name(&self) -> &str {
        self.last_slash().map_or(&self.0, |slash| &self.0[slash + 1..])
    }

    /// The containing folder, empty at the vault's root.
    pub fn folder(&self) -> &str {
        &self.0[..self.last_slash().unwrap_or(0)]
    }

    /// A name is too short for `rfind` to make up for its setup.
    fn last_slash(&self) -> Option<usize> {
        self.0.bytes().rposition(|byte| byte == b'/')
    }

    /// The file name, less `.md` for a note.
    pub fn stem(&self) -> &str {
        let name = self.file_name();
        strip_extension(name, ".md").unwrap_or(name)
    }

    /// The whole path, less `.md` for a note.
    pub fn without_md(&self) -> &str {
        strip_extension(&self.0, ".md").unwrap_or(&self.0)
    }

    pub fn is_note(&self) -> bool {
        strip_extension(&self.0, ".md").is_some()
    }

    pub fn is_canvas(&self) -> bool {
        strip_extension(&self.0, ".canvas").is_some()
    }

    pub fn is_pdf(&self) -> bool {
        strip_extension(&self.0, ".pdf").is_some()
    }

    /// Whether this is `folder` or lies below it. The empty folder is the whole vault.
    pub fn is_within(&self, folder: &str) -> bool {
        folder.is_empty()
            || self
                .0
                .strip_prefix(folder)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Whether a sync service, or Lorekeep, named this file as the losing side of a conflict.
    pub fn is_conflict_copy(&self) -> bool {
        let name = self.file_name().to_ascii_lowercase();
        name.contains(".sync-conflict-")
            || name.rsplit_once('(').is_some_and(|(_, rest)| rest.contains("conflicted copy"))
    }
}

impl NotePath {
    /// The file that this is a conflict copy of.
    pub fn original(&self) -> Option<Self> {
        let name = Some(self.file_name()).filter(|_| self.is_conflict_copy())?;
        let label =
            name.to_ascii_lowercase().find(".sync-conflict-").or_else(|| name.rfind('('))?;
        let (stem, rest) = name.split_at(label);
        let rest = rest.rsplit_once(')').map_or(&rest[1..], |(_, ending)| ending);
        let ending = rest.rfind('.').map_or("", |dot| &rest[dot..]);
        let folder = &self.0[..self.0.len() - name.len()];
        let original = Self::parse(format!("{folder}{}{ending}", stem.trim_end())).ok()?;
        Some(original.original().unwrap_or(original))
    }
}

/// The path for a file's conflict copy: beside it, named as Obsidian Sync does, and short enough
/// for any file system. A hidden file's copy goes to the vault's root, to be seen.
pub fn copy_path(path: &str, label: &str) -> String {
    const LONGEST_NAME: usize = 255;
    let path = if NotePath::parse(path).is_ok() {
        path
    } else {
        path.rsplit('/').next().unwrap_or(path).trim_start_matches('.')
    };
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let (stem, ending) =
        name.split_at(name.rfind('.').filter(|&dot| dot > 0).unwrap_or(name.len()));
    let tail = format!(" (Conflicted copy {label}){ending}");
    let room = stem.floor_char_boundary(LONGEST_NAME.saturating_sub(tail.len()));
    format!("{folder}{}{tail}", &stem[..room])
}

fn segment_fault(segment: &str) -> Option<&'static str> {
    if segment.is_empty() {
        Some("it is absolute or has an empty part")
    } else if segment.starts_with('.') {
        Some("a part of it starts with a dot")
    } else if segment.contains('\0') || (cfg!(windows) && segment.contains(['\\', ':'])) {
        Some("it holds a character that no file name can")
    } else {
        None
    }
}

fn strip_extension<'a>(name: &'a str, extension: &str) -> Option<&'a str> {
    let (stem, ending) = name.split_at_checked(name.len().checked_sub(extension.len())?)?;
    ending.eq_ignore_ascii_case(extension).then_some(stem)
}

impl TryFrom<String> for NotePath {
    type Error = InvalidPath;

    fn try_from(path: String) -> Result<Self, InvalidPath> {
        Self::parse(path)
    }
}

impl Serialize for NotePath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl Borrow<str> for NotePath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for NotePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_outside_the_vault_or_hidden_parses() {
        for path in ["", "/a.md", "../a.md", "a/../b.md", "a//b.md", ".git/a.md", "a/", "a\0.md"] {
            assert!(NotePath::parse(path).is_err(), "{path:?}");
        }
    }

    #[test]
    fn a_copy_lies_beside_its_file_and_its_name_fits() {
        assert_eq!(copy_path("v1.2/Plan.md", "x"), "v1.2/Plan (Conflicted copy x).md");
        assert_eq!(copy_path("v1.2/.gitignore", "x"), "gitignore (Conflicted copy x)");
        let long = copy_path(&format!("{}.md", "語".repeat(83)), "x");
        assert!(long.len() <= 255 && NotePath::parse(long).unwrap().is_conflict_copy());
    }

    #[test]
    fn parts() {
        let path = NotePath::parse("work/v1.2.MD").unwrap();
        assert_eq!((path.folder(), path.stem(), path.without_md()), ("work", "v1.2", "work/v1.2"));
        assert!(path.is_within("work") && !path.is_within("wor"));
        assert!(!NotePath::parse("数据").unwrap().is_note());
    }

    #[test]
    fn conflict_copies_of_each_service_are_known_by_name() {
        for (name, expected) in [
            ("A (Conflicted copy phone 202605121030).md", true),
            ("A (Kim's conflicted copy 2026-05-12).md", true),
            ("A.sync-conflict-20260512-103000-ABCDEFG.md", true),
            ("What a conflicted copy is.md", false),
        ] {
            assert_eq!(NotePath::parse(name).unwrap().is_conflict_copy(), expected, "{name}");
        }
    }
}
