//! What people and their other programs do to a vault.

use std::time::{Duration, SystemTime};

use super::{History, model};
use crate::support::*;

const FOLDERS: [&str; 5] = ["", "a/", "a/b/", "b/", "c/"];
/// Few, so that they collide with one another and with generated notes.
const NAMES: [&str; 6] = ["Plan", "Oak", "緑茶", "a MOC", "Vault Index", "Log Index"];
const MARKUP: [&str; 6] = ["#tree", "#tree/oak", "[[Plan]]", "[[a/Oak]]", "[[緑茶]]", "## Part"];
const PROPERTIES: [&[&str]; 4] = [
    &["topic_key: arch/auth", "topic_key: Arch/Auth", "topic_key: arch/jobs", "broken: a: b"],
    &["project: kiln", "project: harbor", "tags: [oven]"],
    &["status: fleeting", "status: permanent", "status: archived"],
    &["kind: bug", "title: 'Plan'  # why", "updated: 2026-01-02"],
];
const FILTERS: [&str; 4] = ["tag=tree", "folder=a", "project=kiln", "topic=arch"];
const SETTINGS: [&str; 3] =
    ["exclude: [c]", "templates: [b]", "projects: {kiln: {aliases: [oven]}}"];
const GENERATE: [&str; 4] = ["minNotes: 2", "minNotes: 1", "tags: false", "logs: false"];
const END: &str = "<!-- lorekeep:end";

impl History {
    /// Never one that differs from another only in case, which some file systems cannot hold.
    pub(super) fn some_path(&mut self) -> String {
        let path = format!("{}{}.md", self.random.pick(&FOLDERS), self.random.pick(&NAMES));
        let mut spelled = String::new();
        for part in path.split_inclusive('/') {
            spelled += part;
            let is_twin = |known: &&str| known.eq_ignore_ascii_case(&spelled);
            let known = self
                .model
                .files
                .keys()
                .filter_map(|known| known.get(..spelled.len()))
                .find(is_twin);
            spelled = known.map_or(spelled.clone(), String::from);
        }
        spelled
    }

    pub(super) fn create(&mut self) {
        let (path, mut text) = (self.some_path(), String::new());
        for choices in PROPERTIES {
            if self.random.one_in(2) {
                text += &format!("{}\n", self.random.pick(choices));
            }
        }
        if !text.is_empty() {
            text = format!("---\n{text}---\n");
        }
        for _ in 0..self.random.below(4) {
            text += &format!("{} {}\n", self.random.pick(&MARKUP), self.word());
        }
        if self.random.one_in(3) {
            text += &format!("<!-- lorekeep:begin {} -->\n{END} -->\n", self.random.pick(&FILTERS));
        }
        match self.random.below(8) {
            0 => text = text.replace('\n', "\r\n"),
            1 => text.insert_str(0, if text.starts_with('<') { "\u{feff}\n" } else { "\u{feff}" }),
            _ => {}
        }
        self.save_as_editors_do(&path, &text);
    }

    pub(super) fn edit(&mut self) {
        let path = self.some_note();
        let text =
            format!("{}{} {}\n", self.vault.read(&path), self.word(), self.random.pick(&MARKUP));
        self.save_as_editors_do(&path, &text);
    }

    fn save_as_editors_do(&mut self, path: &str, text: &str) {
        let (style, exists) = (self.random.below(4), self.model.files.contains_key(path));
        self.tell(format!("save {path} in style {style}: {text:?}"));
        self.forget_typed_lines(path);
        let aside = format!("{path}~");
        match style {
            0 => {
                self.vault.write(&aside, text);
                self.vault.rename(&aside, path);
            }
            1 if exists => {
                self.vault.rename(path, &aside);
                self.interrupt_save();
                self.vault.write(path, text);
                self.vault.remove(&aside);
            }
            2 => {
                self.vault.write(path, "");
                self.interrupt_save();
                self.vault.append(path, text);
            }
            _ => self.vault.write(path, text),
        }
        self.model.put(path, text.as_bytes());
    }

    fn interrupt_save(&mut self) {
        if self.random.one_in(4) {
            self.tell("  a query sees it half done");
            self.vault.run(&["list"]);
        }
    }

    /// The size, the inode and the modification time stay.
    pub(super) fn edit_unseen(&mut self) {
        let path = self.some_note();
        let Some(old) = model::words(&self.model.files[&path]).first().map(|it| it.to_string())
        else {
            return;
        };
        let (new, time) =
            (self.word(), self.vault.path(&path).metadata().unwrap().modified().unwrap());
        self.tell(format!("change {old} to {new} in {path}, keeping its time"));
        // Some kernels stamp files in steps of a hundredth of a second.
        std::thread::sleep(Duration::from_millis(11));
        self.vault.write(&path, self.vault.read(&path).replace(&old, &new));
        // Windows has no change time, so there this would hide the edit from any scan.
        if cfg!(unix) {
            self.vault.set_modified(&path, time);
        }
        self.model.put(&path, &self.vault.bytes(&path));
    }

    pub(super) fn type_in_block(&mut self) {
        let mut hosts = self.model.notes();
        hosts.retain(|path| model::holds(&self.model.files[path], END));
        if !hosts.is_empty() {
            let (path, line) = (self.random.pick(&hosts), format!("Typed t{}", self.word()));
            self.tell(format!("type {line:?} in the block of {path}"));
            self.vault.replace(path, END, &format!("{line}\n{END}"));
            self.typed.push(line);
        }
    }

    /// People may do away with their own text.
    fn forget_typed_lines(&mut self, path: &str) {
        self.typed.retain(|line| !self.vault.holds(path, line));
    }

    pub(super) fn rename(&mut self) {
        let from = self.some_note();
        let (folder, name) = from.split_at(from.rfind('/').map_or(0, |slash| slash + 1));
        let by_case = format!("{folder}{}.md", other_case(name.trim_end_matches(".md")));
        let to = if self.random.one_in(3) { by_case } else { self.some_path() };
        self.tell(format!("rename {from} to {to}"));
        self.forget_typed_lines(&to);
        self.vault.rename(&from, &to);
        let file = self.model.files.remove(&from).unwrap();
        self.model.files.insert(to, file);
    }

    pub(super) fn rename_folder(&mut self) {
        let note = self.some_note();
        let Some((from, _)) = note.split_once('/') else { return };
        let to = if self.random.one_in(2) {
            other_case(from)
        } else {
            self.random.pick(&["a", "b", "c", "d"]).to_string()
        };
        let folders =
            std::fs::read_dir(self.vault.root()).unwrap().map(|entry| entry.unwrap().file_name());
        if folders.filter(|name| name != from).any(|name| name.eq_ignore_ascii_case(&to)) {
            return;
        }
        self.tell(format!("rename the folder {from} to {to}"));
        self.vault.rename(from, &to);
        let moved = |(path, file): (String, Bytes)| match path.strip_prefix(&format!("{from}/")) {
            Some(rest) => (format!("{to}/{rest}"), file),
            None => (path, file),
        };
        self.model.files = std::mem::take(&mut self.model.files).into_iter().map(moved).collect();
    }

    pub(super) fn copy(&mut self) {
        let (from, to) = (self.some_note(), self.some_path());
        self.save_as_editors_do(&to, &self.vault.read(&from));
    }

    pub(super) fn remove(&mut self) {
        if self.random.one_in(4) && self.vault.exists("Lorekeep/Maps") {
            self.tell("remove the maps");
            return self.vault.remove("Lorekeep/Maps");
        }
        let path = self.some_note();
        self.tell(format!("remove {path}"));
        self.forget_typed_lines(&path);
        self.vault.remove(&path);
        self.model.files.remove(&path);
    }

    pub(super) fn change_config(&mut self) {
        let mut text = format!("generate: {{manual: true, {}}}\n", self.random.pick(&GENERATE));
        for setting in
            SETTINGS.into_iter().chain(self.commits.is_some().then_some("git: {commit: true}"))
        {
            if self.random.one_in(3) {
                text += &format!("{setting}\n");
            }
        }
        self.tell(format!("configure {text:?}"));
        self.vault.write(CONFIG, &text);
        self.model.put(CONFIG, text.as_bytes());
    }

    /// The calendar, and one file's time, forward or back.
    pub(super) fn jump_clock(&mut self) {
        let day = ["2026-05-13", "2026-06-01", "2025-12-31", "2030-02-28", "1999-01-01"];
        let (day, path) = (self.random.pick(&day), self.some_note());
        self.tell(format!("jump to {day}, and date {path} anew"));
        self.vault.set_now(&format!("{day}T23:59:59Z"));
        let year = Duration::from_secs(365 * 86_400);
        let times = [SystemTime::now() + year, SystemTime::now() - year, SystemTime::UNIX_EPOCH];
        self.vault.set_modified(&path, *self.random.pick(&times));
    }

    pub(super) fn use_git(&mut self) {
        let Some(mut commits) = self.commits.take() else { return self.edit() };
        // From nothing, since git misses an edit that keeps a file's size and time within a second.
        self.vault.git(&["read-tree", "--empty"]);
        self.vault.git(&["add", "--all"]);
        self.vault.git(&["commit", "--quiet", "--allow-empty", "--message", "By hand"]);
        commits.push((self.vault.git(&["rev-parse", "HEAD"]).trim().into(), self.model.clone()));
        let earlier = self.random.below(commits.len());
        self.tell(format!("commit number {}, and check out number {earlier}", commits.len() - 1));
        self.vault.git(&["checkout", "--quiet", "-B", "main", &commits[earlier].0]);
        self.model = commits[earlier].1.clone();
        self.typed.clear();
        self.commits = Some(commits);
    }
}

fn other_case(name: &str) -> String {
    if name == name.to_uppercase() { name.to_lowercase() } else { name.to_uppercase() }
}
