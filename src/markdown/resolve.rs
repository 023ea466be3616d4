//! Resolves links as Obsidian does. No I/O.
//!
//! Names are compared folded. A relative target is matched exactly. Otherwise an exact path from
//! the vault's root wins; then, of the paths that end with the target, those that start with the
//! source's folder; then the shortest; then the first. Like Obsidian's, those two tests compare
//! plain strings and ignore where segments end. Aliases and titles resolve nothing.

use std::sync::OnceLock;

use foldhash::HashMap;
use smallvec::SmallVec;
use unicode_normalization::UnicodeNormalization;

use crate::model::{NotePath, fold};

/// The key under which a file is looked up: its folded name, less `.md`.
pub fn file_key(path: &NotePath) -> String {
    fold(path.stem())
}

/// The `file_key` that every file which `target` could resolve to has. Empty for an empty target.
/// (Where one key cannot cover it, as with `a.md.md`, the likeliest.)
pub fn target_key(target: &str) -> String {
    let mut name = fold(last_segment(target.trim()));
    name.truncate(name.strip_suffix(".md").unwrap_or(&name).len());
    name
}

/// The relative path from a folder to a file, both given from the vault's root.
pub fn way(folder: &str, file: &str) -> String {
    let from: Vec<&str> = folder.split_terminator('/').collect();
    let to: Vec<&str> = file.split('/').collect();
    let shared =
        from.iter().zip(&to[..to.len() - 1]).take_while(|(one, other)| one == other).count();
    "../".repeat(from.len() - shared) + &to[shared..].join("/")
}

/// A [`way`] that can only be read from its folder. Without `./`, a file of the same name at the
/// vault's root would win, and `a:b` would be a URL.
pub fn dotted(way: &str) -> String {
    if way.starts_with("../") { way.to_owned() } else { format!("./{way}") }
}

fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Finds files by link. It may be given the whole vault, or only the files with the keys in question.
#[derive(Debug, Default)]
pub struct Resolver {
    by_key: HashMap<Box<str>, Group>,
}

/// The files with one key. `v1.2.md` and an attachment `v1.2` share a key but not a name.
#[derive(Debug, Default)]
struct Group {
    /// Sorted.
    paths: SmallVec<[NotePath; 1]>,
    /// Made on first use, since most names are never looked up.
    orders: OnceLock<Box<Orders>>,
}

#[derive(Debug)]
struct Orders {
    notes: SameName,
    attachments: SameName,
}

/// The files with one folded name, in two orders, so that no lookup need visit them all.
#[derive(Debug)]
struct SameName {
    by_path: Vec<File>,
    /// Indexes into `by_path`.
    by_length: Vec<usize>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct File {
    folded: String,
    /// An index into the group's paths.
    index: usize,
    /// The path's length in UTF-16 units, as JavaScript counts it.
    length: usize,
}

/// The files that have the name in a target, and the extension that the target leaves out.
struct Lookup<'a> {
    paths: &'a [NotePath],
    files: &'a SameName,
    extension: &'static str,
}

impl Resolver {
    pub fn new(files: impl IntoIterator<Item = NotePath>) -> Self {
        let (files, mut by_key) = (files.into_iter(), HashMap::<Box<str>, Group>::default());
        by_key.reserve(files.size_hint().0);
        for path in files {
            by_key.entry(file_key(&path).into()).or_default().paths.push(path);
        }
        for Group { paths, .. } in by_key.values_mut() {
            paths.sort_unstable();
            paths.dedup();
        }
        Self { by_key }
    }

    /// Adds or removes the file at `path`.
    pub fn set(&mut self, path: &NotePath, exists: bool) {
        let key = file_key(path);
        let mut paths = self.by_key.remove(&*key).unwrap_or_default().paths;
        match (paths.binary_search(path), exists) {
            (Err(place), true) => paths.insert(place, path.clone()),
            (Ok(place), false) => drop(paths.remove(place)),
            _ => {}
        }
        if !paths.is_empty() {
            self.by_key.insert(key.into(), Group { paths, ..Group::default() });
        }
    }

    /// The file that `target`, written in `source`, leads to.
    pub fn resolve<'a>(&'a self, source: &'a NotePath, target: &str) -> Option<&'a NotePath> {
        let target = target.trim();
        if target.is_empty() {
            return Some(source);
        }
        let lookup = self.lookup(target)?;
        let spelled = if is_relative(target) {
            join(source.folder(), target)? + lookup.extension
        } else {
            [target.trim_start_matches('/'), lookup.extension].concat()
        };
        let folded = fold(&spelled);
        let mut variants = lookup.files.at(&folded);
        if variants.is_empty() && !is_relative(target) && !target.starts_with('/') {
            variants =
                lookup.files.at(&lookup.files.nearest(&fold(source.folder()), &folded)?.folded);
        }
        match variants {
            [only] => Some(&lookup.paths[only.index]),
            _ => lookup
                .paths_of(variants)
                .min_by_key(|path| (misspelling(path, &spelled), !path.is_within(source.folder()))),
        }
    }

    /// Every file that `target` could mean from somewhere in the vault, sorted: for "which one?".
    /// A path from the vault's root means that file from everywhere, so it is the only one.
    pub fn candidates(&self, target: &str) -> Vec<&NotePath> {
        let target = target.trim();
        let Some(lookup) = self.lookup(target) else { return Vec::new() };
        let segments = target.split('/').skip_while(|segment| matches!(*segment, "" | "." | ".."));
        let spelled = segments.collect::<Vec<_>>().join("/") + lookup.extension;
        let folded = fold(&spelled);
        let exact = lookup.files.at(&folded);
        let mut paths: Vec<_> =
            if target.starts_with('/') || !is_relative(target) && !exact.is_empty() {
                let best = lookup.paths_of(exact).map(|path| misspelling(path, &spelled)).min();
                lookup
                    .paths_of(exact)
                    .filter(|path| Some(misspelling(path, &spelled)) == best)
                    .collect()
            } else {
                let files = lookup.files.by_path.iter();
                lookup.paths_of(files.filter(|file| file.folded.ends_with(&folded))).collect()
            };
        paths.sort_unstable();
        paths
    }

    /// Every file with this `file_key`, sorted.
    pub fn named(&self, key: &str) -> &[NotePath] {
        self.by_key.get(key).map_or(&[], |group| &group.paths)
    }

    /// The resolver's own copy of a path, so that whoever keeps both holds the text once.
    pub fn shared(&self, path: &NotePath) -> Option<&NotePath> {
        let namesakes = self.named(&file_key(path));
        namesakes.get(namesakes.binary_search(path).ok()?)
    }

    /// A name with a dot is tried as written, and only if no file has it, with `.md`.
    fn lookup(&self, target: &str) -> Option<Lookup<'_>> {
        let name = fold(last_segment(target));
        let find = |key: &str, choose: fn(&Orders) -> &SameName, extension| {
            let group = self.by_key.get(key)?;
            let files = Some(choose(group.orders())).filter(|files| !files.by_path.is_empty())?;
            Some(Lookup { paths: &group.paths, files, extension })
        };
        let as_written = match name.strip_suffix(".md") {
            Some(stem) => find(stem, |orders| &orders.notes, ""),
            None if name.contains('.') => find(&name, |orders| &orders.attachments, ""),
            None => None,
        };
        as_written.or_else(|| find(&name, |orders| &orders.notes, ".md"))
    }
}

impl Group {
    fn orders(&self) -> &Orders {
        self.orders.get_or_init(|| {
            let numbered = || self.paths.iter().enumerate();
            Box::new(Orders {
                notes: SameName::new(numbered().filter(|(_, path)| path.is_note())),
                attachments: SameName::new(numbered().filter(|(_, path)| !path.is_note())),
            })
        })
    }
}

impl<'a> Lookup<'a> {
    fn paths_of(
        &self,
        files: impl IntoIterator<Item = &'a File>,
    ) -> impl Iterator<Item = &'a NotePath> {
        files.into_iter().map(|file| &self.paths[file.index])
    }
}

impl SameName {
    fn new<'a>(paths: impl Iterator<Item = (usize, &'a NotePath)>) -> Self {
        let file = |(index, path): (usize, &NotePath)| {
            let folded = fold(path.as_str());
            File { length: folded.encode_utf16().count(), folded, index }
        };
        let mut by_path: Vec<File> = paths.map(file).collect();
        by_path.sort_unstable();
        let mut by_length: Vec<usize> = (0..by_path.len()).collect();
        by_length.sort_by_key(|&at| by_path[at].length);
        Self { by_path, by_length }
    }

    /// The files at this folded path: several, if their paths differ only by case or normal form.
    fn at(&self, folded: &str) -> &[File] {
        self.run(folded, |file| file.folded == folded)
    }

    /// The files from `first` on, while `belongs` accepts them.
    fn run(&self, first: &str, belongs: impl Fn(&File) -> bool) -> &[File] {
        let rest =
            &self.by_path[self.by_path.partition_point(|file| file.folded.as_str() < first)..];
        &rest[..rest.partition_point(belongs)]
    }

    fn nearest(&self, folder: &str, ending: &str) -> Option<&File> {
        let fits = |file: &&File| file.folded.ends_with(ending);
        let nearby = self.run(folder, |file| file.folded.starts_with(folder));
        // When all are nearby, the order by length has the answer sooner.
        let nearby = if nearby.len() == self.by_path.len() { &[] } else { nearby };
        let shortest_nearby = nearby.iter().filter(fits).min_by_key(|file| file.length);
        shortest_nearby.or_else(|| self.by_length.iter().map(|&at| &self.by_path[at]).find(fits))
    }
}

fn is_relative(target: &str) -> bool {
    target.starts_with("./") || target.starts_with("../")
}

/// `None` if the target leaves the vault.
fn join(folder: &str, target: &str) -> Option<String> {
    let mut segments = Vec::new();
    for segment in folder.split('/').chain(target.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()?),
            _ => segments.push(segment),
        }
    }
    Some(segments.join("/"))
}

/// How far the end of a path is from a spelling that it equals when folded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Misspelling {
    None,
    Extension,
    NormalForm,
    Case,
}

fn misspelling(path: &NotePath, spelled: &str) -> Misspelling {
    let stem = spelled.strip_suffix(".md").unwrap_or(spelled);
    let composed = |text: &str| text.nfc().collect::<String>();
    if path.as_str().ends_with(spelled) {
        Misspelling::None
    } else if path.without_md().ends_with(stem) {
        Misspelling::Extension
    } else if composed(path.without_md()).ends_with(&composed(stem)) {
        Misspelling::NormalForm
    } else {
        Misspelling::Case
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> NotePath {
        NotePath::parse(text).unwrap()
    }

    fn vault(files: &str) -> Resolver {
        Resolver::new(files.split(", ").map(path))
    }

    #[test]
    fn links_resolve_in_obsidians_order_whatever_the_order_of_the_files() {
        for (files, source, target, expected) in [
            ("a/Note.md", "s.md", "", "s.md"),
            ("a/Note.md", "s.md", "note", "a/Note.md"),
            ("a/Note.MD", "s.md", " NOTE.md ", "a/Note.MD"),
            ("a/Note.md", "s.md", "Not", ""),
            ("a/Note.md", "s.md", "Note/", ""),
            ("a/Note.md", "s.md", "b/Note", ""),
            ("v1.2.md", "s.md", "v1.2", "v1.2.md"),
            ("a/pic.png, pic.png.md", "s.md", "pic.png", "a/pic.png"),
            ("a/pic.png, pic.png.md", "s.md", "pic.png.md", "pic.png.md"),
            ("pic.png, LICENSE", "s.md", "pic", ""),
            ("pic.png, LICENSE", "s.md", "LICENSE", ""),
            ("a.md.md", "s.md", "a.md", "a.md.md"),
            ("a.md.md, x/a.md", "s.md", "a.md", "x/a.md"),
            ("N.md, a/N.md, a/b/N.md", "a/b/s.md", "./N", "a/b/N.md"),
            ("N.md, a/N.md, a/b/N.md", "a/b/s.md", "../N.md", "a/N.md"),
            ("N.md, a/N.md, a/b/N.md", "a/b/s.md", "../b/../../N", "N.md"),
            ("N.md, a/N.md", "a/s.md", "../../N", ""),
            ("x/a/N.md", "a/s.md", "./N", ""),
            ("N.md, a/N.md", "a/s.md", "N", "N.md"),
            ("b/N.md, a/b/N.md", "a/s.md", "b/N", "b/N.md"),
            ("a/N.md", "a/s.md", "/a/N", "a/N.md"),
            ("a/N.md", "a/s.md", "/N", ""),
            ("b/N.md, work/deep/N.md", "work/s.md", "N", "work/deep/N.md"),
            ("b/N.md, work/N.md", "work/deep/s.md", "N", "b/N.md"),
            ("b/N.md, workshop/N.md", "work/s.md", "N", "workshop/N.md"),
            ("data/N.md", "s.md", "a/N", "data/N.md"),
            ("a/b/N.md, lengthy/N.md", "s.md", "N", "a/b/N.md"),
            ("数据/N.md, abc/N.md", "s.md", "N", "数据/N.md"),
            ("b/N.md, a/N.md", "s.md", "N", "a/N.md"),
            ("Cafe\u{301} x.md", "s.md", "CAFÉ\u{a0}x", "Cafe\u{301} x.md"),
            ("a/Note.md, a/note.md", "s.md", "note", "a/note.md"),
            ("a/Note.md, a/note.md", "s.md", "NOTE", "a/Note.md"),
            ("Work/N.md, work/N.md", "work/s.md", "N", "work/N.md"),
            ("Work/N.md, work/N.md", "work/s.md", "./N", "work/N.md"),
            ("E\u{301}.md, e\u{301}.md", "s.md", "é", "e\u{301}.md"),
        ] {
            let reversed = Resolver::new(files.rsplit(", ").map(path));
            for resolver in [vault(files), reversed] {
                let source = path(source);
                let found = resolver.resolve(&source, target).map_or("", NotePath::as_str);
                assert_eq!(found, expected, "[[{target}]] in {source} among {files}");
            }
        }
    }

    #[test]
    fn a_full_path_reaches_each_of_the_files_that_fold_alike() {
        let files = "Plan.md, plan.md, home/Plan.md, Home/Plan.md, é.md, e\u{301}.md, É.MD, a b.md, a\u{a0}b.md";
        let (resolver, source) = (vault(files), path("home/s.md"));
        for file in files.split(", ").map(path) {
            for target in [file.as_str(), file.without_md()] {
                assert_eq!(resolver.resolve(&source, target), Some(&file));
                assert_eq!(resolver.candidates(target), [&file]);
                assert_eq!(target_key(target), file_key(&file));
            }
        }
    }

    #[test]
    fn ten_thousand_namesakes_each_resolve() {
        let files: Vec<_> = (0..10_000).map(|n| path(&format!("posts/{n:04}/index.md"))).collect();
        let resolver = Resolver::new(files.iter().cloned());
        for file in &files {
            assert_eq!(resolver.resolve(&files[0], file.without_md()), Some(file));
            assert_eq!(resolver.resolve(file, "index"), Some(file));
        }
    }

    #[test]
    fn candidates_are_what_a_target_could_mean_from_somewhere() {
        let resolver = vault("work/Plan.md, home/Plan.md, Top.md, a/Top.md, x.md, X.md, a/Plan");
        for (target, expected) in [
            ("plan", "home/Plan.md work/Plan.md"),
            ("work/plan", "work/Plan.md"),
            ("/Plan", ""),
            ("Top", "Top.md"),
            ("./Top", "Top.md a/Top.md"),
            ("x", "x.md"),
            ("missing", ""),
            ("", ""),
        ] {
            let found: Vec<_> =
                resolver.candidates(target).into_iter().map(NotePath::as_str).collect();
            assert_eq!(found.join(" "), expected, "{target}");
        }
        assert_eq!(resolver.named("plan"), ["a/Plan", "home/Plan.md", "work/Plan.md"].map(path));
    }
}
