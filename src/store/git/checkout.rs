//! Identifies the repository and remotes of a working folder.

use std::path::{Path, PathBuf};

use super::call::Call;
use super::repository::marked_top;
use super::{Repository, fields, text};
use crate::model::OrTrace;
use crate::store::external_file::if_present;

#[derive(Debug, Clone)]
pub struct Checkout {
    pub folder: PathBuf,
    /// The top of the work tree that holds `folder`.
    pub top: PathBuf,
    /// The main work tree, which all work trees and subfolders of a repository share.
    pub main: PathBuf,
    /// The remotes' URLs, with that of `origin` first.
    pub remotes: Vec<String>,
    pub is_repository: bool,
    /// The repository of which this one is a submodule.
    pub superproject: Option<Box<Self>>,
}

impl Checkout {
    /// A folder outside any repository is its own top.
    pub fn around(folder: &Path) -> Self {
        let found = marked_top(folder).and_then(|top| read_plain(top).or_else(|| ask_git(folder)));
        let Some(Layout { top, common, remotes }) = found else {
            let [folder, top, main] = [folder; 3].map(Path::to_owned);
            let remotes = Vec::new();
            return Self { folder, top, main, remotes, is_repository: false, superproject: None };
        };
        let is_hidden = common.file_name().is_some_and(|name| name.as_encoded_bytes()[0] == b'.');
        let main = common.parent().filter(|_| is_hidden).unwrap_or(&common).to_owned();
        let superproject = superproject_of(&top).map(|folder| Box::new(Self::around(folder)));
        Self { folder: folder.to_owned(), top, main, remotes, is_repository: true, superproject }
    }

    /// The branch that is checked out now. `None` on a detached head.
    pub fn branch(&self) -> Option<String> {
        let call = Call::new(&self.folder, &[], "symbolic-ref").args(["--quiet", "HEAD"]);
        let head = text(&self.is_repository.then(|| call.output().ok())??);
        Some(head.trim().strip_prefix("refs/heads/")?.to_owned())
    }
}

/// Reads `.gitmodules`, since asking git would start two more processes for each prompt.
fn superproject_of(top: &Path) -> Option<&Path> {
    let outer = marked_top(top.parent()?)?;
    let modules = if_present("read", &outer.join(".gitmodules"), std::fs::read_to_string)?;
    let mut settings = modules.lines().filter_map(|line| line.split_once('='));
    let is_here = |path: &str| outer.join(path.trim().trim_matches('"')) == top;
    settings.any(|(key, path)| key.trim() == "path" && is_here(path)).then_some(outer)
}

struct Layout {
    top: PathBuf,
    /// The git folder that all work trees share.
    common: PathBuf,
    remotes: Vec<String>,
}

/// Each prompt waits for its checkout, so an ordinary clone is read without starting git. That
/// runs nothing of the clone's, so it needs no check of who owns it.
fn read_plain(top: &Path) -> Option<Layout> {
    let own = top.join(".git");
    let is_whole = own.join("HEAD").is_file() && own.join("objects").is_dir();
    if !is_whole || own.join("commondir").exists() {
        return None;
    }
    let remotes = plain_remotes(&std::fs::read_to_string(own.join("config")).ok()?)?;
    let [top, common] = [top, &own].map(|it| dunce::canonicalize(it).ok());
    Some(Layout { top: top?, common: common?, remotes })
}

/// `None` unless the config is as git writes it, with no quoted URL, include or work tree elsewhere.
fn plain_remotes(config: &str) -> Option<Vec<String>> {
    let (mut remote, mut urls) = (None, Vec::new());
    for line in config.lines() {
        if let Some(section) = line.strip_prefix('[') {
            let section = section.strip_suffix(']')?;
            remote = section.strip_prefix("remote \"");
            let is_odd = remote.is_none() && section.to_ascii_lowercase().starts_with("remote");
            if is_odd
                || section.to_ascii_lowercase().starts_with("include")
                || section.contains([']', '\\'])
            {
                return None;
            }
            continue;
        }
        let (key, value) = line.strip_prefix('\t')?.split_once(" = ")?;
        let is_plain = !value.contains(['"', '#', ';', '\\', '\t']) && value.trim() == value;
        match key.to_ascii_lowercase().as_str() {
            "url" if is_plain => urls.extend(remote.map(|name| (name != "origin\"", value))),
            "url" | "worktree" | "worktreeconfig" => return None,
            "bare" if value != "false" => return None,
            key if value.ends_with('\\') || key.contains([' ', '\t', '[']) => return None,
            _ => {}
        }
    }
    urls.sort_by_key(|(is_other, _)| *is_other);
    Some(urls.into_iter().map(|(_, url)| url.to_owned()).collect())
}

fn ask_git(folder: &Path) -> Option<Layout> {
    std::thread::scope(|scope| {
        let remotes = scope.spawn(|| remotes(folder));
        let Repository { top, common, .. } =
            Repository::around(folder).or_trace("find the repository")??;
        Some(Layout { top, common, remotes: remotes.join().unwrap_or_default() })
    })
}

fn remotes(folder: &Path) -> Vec<String> {
    let asked = ["--local", "--includes", "-z", "--get-regexp", r"^remote\..*\.url$"];
    let listed = Call::new(folder, &[], "config").args(asked).output().unwrap_or_default();
    let mut entries: Vec<String> = fields(&listed).map(text).collect();
    entries.sort_by_key(|entry| !entry.starts_with("remote.origin.url\n"));
    entries.iter().filter_map(|entry| Some(entry.split_once('\n')?.1.to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_config_as_git_writes_it_is_read_here() {
        let usual = "[core]\n\tbare = false\n[remote \"up\"]\n\turl = b\n[remote \"origin\"]\n\turl = a\n[submodule \"s\"]\n\turl = c\n";
        assert_eq!(plain_remotes(usual).unwrap(), ["a", "b"]);
        for odd in [
            "[remote.x]",
            "[include]",
            "\turl = \"a b\"",
            "\turl=d",
            "\tworktree = ..",
            "\tbare = true",
        ] {
            assert_eq!(plain_remotes(&format!("{usual}{odd}")), None, "{odd}");
        }
    }
}
