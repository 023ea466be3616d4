//! Suggests one of the user's skills. They are only read, and have a small index of their own.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::prompt::Part;
use super::quote;
use super::relevance::{Answer, Question};
use crate::clients::version_of;
use crate::engine::{Snapshot, Workspace, with_home};
use crate::markdown::Note;
use crate::model::{ContentHash, NotePath, OrTrace, shorten};
use crate::ops::search::{Matching, fusion};
use crate::store::fulltext::{self, Document, Fulltext, Merges, Prepared};

/// Plugins keep their skills several folders down.
const DEPTH: usize = 6;
const CONTENDERS: usize = 3;
const LARGEST: u64 = 1 << 20;
const DESCRIPTION_CHARACTERS: usize = 240;

#[derive(Debug, Clone)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub path: PathBuf,
    pub relevance: f32,
}

impl Skill {
    fn read(path: &Path) -> Option<Self> {
        let note = Note::parse(&NotePath::parse("SKILL.md").ok()?, &fs::read(path).ok()?);
        // Descriptions often hold a bare colon, which is no YAML and which Claude Code accepts.
        let typed = |key: &str| {
            let mut lines = note.source.text[..note.body_start].lines();
            lines.find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim()))
        };
        let property = |key| note.property(key).or_else(|| typed(key)).map(String::from);
        if property("disable-model-invocation").is_some_and(|value| value == "true") {
            return None;
        }
        let folder = path.parent()?.file_name()?.to_string_lossy().into_owned();
        Some(Self {
            name: property("name").unwrap_or(folder),
            description: property("description").or(note.meta.summary.clone()).unwrap_or_default(),
            path: path.to_owned(),
            relevance: 0.0,
        })
    }

    pub fn version(&self) -> String {
        version_of(&format!("skill {} {}", self.name, self.description))
    }

    pub fn suggestion(&self) -> String {
        let about = format!(
            "{}: {}",
            quote::name(&self.name),
            shorten(self.description.trim(), DESCRIPTION_CHARACTERS)
        );
        format!(
            "\nOne of the user's skills may fit. From {}:\n{}",
            quote::name(self.path.display()),
            quote::quoted(&about)
        )
    }
}

/// A fault here must not cost the prompt its notes, so it only means no suggestion.
pub(super) fn skill_for(snapshot: &Snapshot, parts: &[(Matching, Part)]) -> Option<Skill> {
    let (files, token) = skill_files(snapshot.workspace());
    if files.is_empty() {
        return None;
    }
    let folder = snapshot.workspace().state().index().skills().join(token);
    let index = Fulltext::open(&folder)
        .or_trace("index the skills")
        .flatten()
        .or_else(|| index(&files, &folder))?;
    let (embeddings, vectors) = (
        snapshot.embeddings().ok().flatten(),
        snapshot.with_embeddings(|it| it.vectors(&descriptions(&files))),
    );
    let mut best = Vec::new();
    for (part, prompt) in parts {
        let results = index
            .search(&part.query, &fulltext::LabelFilter::default())
            .or_trace("index the skills")?;
        let found = |id: usize| results.matches.iter().find(|found| found.id == id as u64);
        let cosine =
            |id: usize| Some(embeddings?.cosine(part.vector.as_ref()?, vectors.as_ref()?.get(id)?));
        let signals: Vec<_> =
            (0..files.len()).map(|id| (found(id).map_or(0.0, |it| it.score), cosine(id))).collect();
        let mut ranked: Vec<_> =
            fusion::fuse(&signals, part.trust).into_iter().enumerate().collect();
        ranked.sort_by(|one, other| other.1.text().total_cmp(&one.1.text()));
        let cosines = signals.iter().filter_map(|it| it.1).collect();
        let question = Question::new(prompt, files.len(), part.trust, cosines);
        best.extend(ranked.into_iter().take(CONTENDERS).filter_map(|(id, parts)| {
            let skill = Skill::read(&files[id])?;
            let (title, passage) = (&skill.name, &skill.description);
            let answer = Answer { title, names: "", passage, length: passage.len() };
            let relevance = question.relevance(&answer, &results.evidence(found(id)), parts.cosine);
            Some(Skill { relevance: relevance.share(), ..skill })
        }));
    }
    best.retain(|skill| skill.relevance >= snapshot.config().recall.threshold.0);
    best.into_iter().max_by(|one, other| one.relevance.total_cmp(&other.relevance))
}

fn descriptions(files: &[PathBuf]) -> Vec<String> {
    let describe = |skill: Skill| format!("{}: {}", skill.name, shorten(&skill.description, 1200));
    files.iter().map(|file| Skill::read(file).map(describe).unwrap_or_default()).collect()
}

/// The files in order, and a name that changes when one of them does.
fn skill_files(workspace: &Workspace) -> (Vec<PathBuf>, String) {
    let (mut files, mut stamps) = (Vec::new(), String::new());
    for folder in &workspace.settings().user.skills {
        let walk = WalkDir::new(with_home(folder)).max_depth(DEPTH).follow_links(true);
        let is_searched = |entry: &walkdir::DirEntry| {
            !["node_modules", ".git"].iter().any(|name| entry.file_name() == *name)
        };
        for entry in walk.sort_by_file_name().into_iter().filter_entry(is_searched).flatten() {
            let facts =
                entry.file_name().eq_ignore_ascii_case("SKILL.md").then(|| entry.metadata().ok());
            if let Some(facts) = facts.flatten().filter(|it| it.is_file() && it.len() <= LARGEST) {
                stamps +=
                    &format!("{:?} {} {:?}\n", entry.path(), facts.len(), facts.modified().ok());
                files.push(entry.into_path());
            }
        }
    }
    (files, ContentHash::of(stamps).short(16))
}

/// Built aside and moved into place, so that hooks which run at once need no lock.
fn index(files: &[PathBuf], folder: &Path) -> Option<Fulltext> {
    let parent = folder.parent()?;
    fs::remove_dir_all(parent).or_trace("remove the old index of skills");
    fs::create_dir_all(parent).or_trace("index the skills")?;
    let staged = tempfile::tempdir_in(parent).or_trace("index the skills")?;
    let batch = Fulltext::create(&staged.path().join("index")).or_trace("index the skills")?;
    for (id, skill) in (0..).zip(files).filter_map(|(id, file)| Some((id, Skill::read(file)?))) {
        let document = Document {
            id,
            titles: vec![skill.name],
            body: skill.description,
            ..Document::default()
        };
        batch.add(Prepared::new(document)).or_trace("index the skills")?;
    }
    batch.commit("skills", Merges::Now).or_trace("index the skills")?;
    fs::rename(staged.path().join("index"), folder).or_trace("put the index of skills in place");
    Fulltext::open(folder).or_trace("index the skills")?
}

pub fn skill_descriptions(workspace: &Workspace) -> Vec<String> {
    descriptions(&skill_files(workspace).0)
}
