//! Lists a vault, keeping "cannot tell" apart from "not there".

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::VaultFolder;
use super::observe::{FileStatus, Observer};
use super::write::is_temporary_name;
use crate::model::{Extent, NotePath, Observed, Problem, ProblemCode};
use crate::store::external_file::is_absence;

const FILES_PER_TASK: usize = 256;

#[derive(Debug, Default)]
pub struct Scan {
    pub files: Vec<(NotePath, Observed)>,
    /// Folders whose listing failed.
    pub unlisted: Vec<String>,
    pub problems: Vec<Problem>,
    /// Temporary files of Lorekeep's own writes.
    pub temporary: Vec<PathBuf>,
    /// Notes with a second hard link, through which they can change with no event in the vault.
    pub hard_linked: Vec<NotePath>,
}

/// What listings gave, before any file is asked for its fingerprint.
#[derive(Default)]
struct Listing {
    scan: Scan,
    files: Vec<NotePath>,
    placeholders: Vec<NotePath>,
}

impl VaultFolder {
    /// Fails only when the vault's own folder cannot be listed.
    pub fn scan(&self, extent: &Extent) -> io::Result<Scan> {
        self.root.read_dir()?;
        let mut listing = Listing::default();
        match extent {
            Extent::Whole => self.list_folder(&self.root, &mut listing),
            Extent::Paths(paths) => {
                let is_covered = |path: &NotePath| {
                    path.as_str()
                        .match_indices('/')
                        .any(|(end, _)| paths.contains(&path.as_str()[..end]))
                };
                for path in paths.iter().filter(|path| !is_covered(path)) {
                    self.list_path(path, &mut listing);
                }
            }
        }
        let Listing { mut scan, files, placeholders } = listing;
        let observe = |observer: &mut Observer, path| (observer.observe(self, &path), path);
        let seen: Vec<_> = if files.len() <= FILES_PER_TASK {
            // Even an empty parallel loop would start the threads.
            let mut observer = Observer::default();
            files.into_iter().map(|path| observe(&mut observer, path)).collect()
        } else {
            let files = files.into_par_iter().with_min_len(FILES_PER_TASK);
            files.map_init(Observer::default, observe).collect()
        };
        scan.files.reserve(seen.len());
        for (result, path) in seen {
            match result {
                Ok(FileStatus { fingerprint, has_other_names }) => {
                    scan.hard_linked.extend(has_other_names.then(|| path.clone()));
                    scan.files.push((path, Observed::Present(fingerprint)));
                }
                Err(error) if is_absence(&error) => {}
                Err(error) => scan.add_unavailable(path, error),
            }
        }
        for path in placeholders.into_iter().filter(|path| !self.absolute(path).exists()) {
            scan.add_unavailable(path, "its content is in iCloud");
        }
        // A vault that went away during the walk must not look like one that was emptied.
        self.root.read_dir()?;
        Ok(scan)
    }

    fn list_path(&self, path: &NotePath, listing: &mut Listing) {
        let absolute = self.absolute(path);
        if self.check_folders(path.as_str()).is_err() {
            return;
        }
        match absolute.symlink_metadata() {
            // Where case is ignored, the old name of a file renamed by case still resolves.
            Ok(_) if self.spelling(path).is_some_and(|real| real != *path) => {}
            Ok(metadata) if metadata.is_dir() => self.list_folder(&absolute, listing),
            Ok(metadata) if metadata.is_file() => listing.files.push(path.clone()),
            Ok(_) => listing.skip(path, &absolute),
            Err(error) if is_absence(&error) => {
                if absolute.with_file_name(format!(".{}.icloud", path.file_name())).exists() {
                    listing.placeholders.push(path.clone());
                }
            }
            Err(error) => listing.add_unlisted(path.to_string(), error),
        }
    }

    fn list_folder(&self, folder: &Path, listing: &mut Listing) {
        let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
        // Cutting the text is several times quicker than comparing the paths part by part.
        let root_length = self.root.join("").as_os_str().len();
        let parsed = |path: &Path| {
            let rest =
                str::from_utf8(path.as_os_str().as_encoded_bytes().get(root_length..)?).ok()?;
            match cfg!(windows) {
                true => NotePath::parse(rest.replace('\\', "/")).ok(),
                false => NotePath::parse(rest).ok(),
            }
        };
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let place = error.path().unwrap_or(folder);
                    // A folder that was moved during the walk is simply gone.
                    if !error.io_error().is_some_and(is_absence) || place.exists() {
                        let cause =
                            error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                        listing.add_unlisted(self.relative(place).unwrap_or_default(), cause);
                    }
                    continue;
                }
            };
            let kind = entry.file_type();
            match parsed(entry.path()) {
                Some(_) if kind.is_dir() => {}
                Some(path) if kind.is_file() => listing.files.push(path),
                Some(path) => listing.skip(&path, entry.path()),
                None => {
                    if kind.is_dir() {
                        walk.skip_current_dir();
                    }
                    self.note_unnamed(entry.path(), listing);
                }
            }
        }
    }

    /// An entry that is hidden, or whose name is not UTF-8.
    fn note_unnamed(&self, path: &Path, listing: &mut Listing) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if is_temporary_name(&name) {
            listing.scan.temporary.push(path.to_owned());
        } else if name.starts_with('.') {
            listing
                .placeholders
                .extend(self.relative(path).as_deref().and_then(Scan::placeholder_for));
        } else if name.to_ascii_lowercase().ends_with(".md") || path.is_dir() {
            let shown = path.strip_prefix(&self.root).unwrap_or(path).display();
            let problem = Problem::new(
                ProblemCode::Skipped,
                shown,
                "its name is not valid UTF-8",
                "Rename it.",
            );
            listing.scan.problems.push(problem);
        }
    }
}

impl Scan {
    /// `a/b.md` for iCloud's stand-in `a/.b.md.icloud`.
    pub fn placeholder_for(relative: &str) -> Option<NotePath> {
        let (folder, name) = relative.split_at(relative.rfind('/').map_or(0, |slash| slash + 1));
        NotePath::parse(format!("{folder}{}", name.strip_prefix('.')?.strip_suffix(".icloud")?))
            .ok()
    }

    fn add_unavailable(&mut self, path: NotePath, cause: impl Display) {
        if path.is_note() || path.is_canvas() {
            self.problems.push(unavailable(&path, cause));
        }
        self.files.push((path, Observed::Unavailable));
    }
}

impl Listing {
    fn add_unlisted(&mut self, folder: String, cause: impl Display) {
        self.scan.problems.push(unavailable(&folder, cause));
        self.scan.unlisted.push(folder);
    }

    fn skip(&mut self, path: &NotePath, absolute: &Path) {
        let (message, hint) = if absolute.is_symlink() {
            (
                "it is a symbolic link, and links are not followed",
                "Move what it points to into the vault.",
            )
        } else {
            ("it is not a plain file", "Remove or rename it.")
        };
        if path.is_note() || absolute.is_dir() {
            self.scan.problems.push(Problem::new(ProblemCode::Skipped, path, message, hint));
        }
    }
}

pub fn unavailable(path: impl Display, cause: impl Display) -> Problem {
    Problem::new(
        ProblemCode::Unavailable,
        path,
        format!("cannot be read now: {cause}"),
        "Download it or mend its permissions. Until then the index keeps what it last saw.",
    )
}
