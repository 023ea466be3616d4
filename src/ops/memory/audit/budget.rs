//! Always-loaded text past its limit.

use super::Evidence;
use crate::clients::{LOADED_BYTES, LOADED_LINES, loaded_lines};
use crate::model::{Filterable, Finding, FindingCode as Code, LayerSort, counted, shorten};

const NAMED: usize = 3;

pub fn overruns(evidence: &Evidence) -> Vec<Finding> {
    let indexes = evidence.foreign.iter().filter(|file| file.sort == LayerSort::MemoryIndex);
    let cut_off = indexes.filter_map(|file| {
        let lines = loaded_lines(&file.note.source.text, file.note.body_start);
        let mut bytes = 0;
        let fitting = lines.iter().take(LOADED_LINES).take_while(|(_, line)| {
            bytes += line.len() + 1;
            bytes <= LOADED_BYTES
        });
        let lost: Vec<_> =
            lines[fitting.count()..].iter().filter(|(_, line)| !line.trim().is_empty()).collect();
        let (line, first) = lost.first()?;
        let message = format!(
            "past {LOADED_LINES} lines or {} KB, so {} never loaded, from \"{}\" on",
            LOADED_BYTES / 1000,
            counted(lost.len(), "line") + if lost.len() == 1 { " is" } else { " are" },
            shorten(first.trim(), 60)
        );
        let hint = "Shorten it, and move details into topic files or the vault.";
        Some(Finding::new(Code::OverBudget, message, hint).at(&file.path).on_line(Some(*line)))
    });
    cut_off.chain(rules_overrun(evidence)).collect()
}

/// The rules that one conversation gets: the files, and the directives of its project.
fn rules_overrun(evidence: &Evidence) -> Option<Finding> {
    let size = |prose: &str| prose.lines().filter(|line| !line.trim().is_empty()).count();
    let files = evidence
        .foreign
        .iter()
        .filter(|file| file.sort == LayerSort::Rules && file.is_always_loaded());
    let files: Vec<(&str, usize)> =
        files.map(|file| (file.path.as_str(), size(&file.prose))).collect();
    let directives: Vec<_> =
        evidence.live().filter(|subject| subject.is_of_kind(&["directive"])).collect();
    let mut projects: Vec<&str> = directives
        .iter()
        .flat_map(|it| it.note.meta.scope.projects())
        .map(String::as_str)
        .chain([""])
        .collect();
    projects.sort_unstable();
    projects.dedup();
    let loaded_in = |project: &&str| -> Vec<(&str, usize)> {
        let own = directives.iter().filter(|it| it.note.meta.applies_to(project));
        files.iter().copied().chain(own.map(|it| (it.path().as_str(), size(&it.prose)))).collect()
    };
    let total = |parts: &Vec<(&str, usize)>| parts.iter().map(|part| part.1).sum::<usize>();
    let parts = projects.iter().map(loaded_in).max_by_key(total)?;
    let mut lines = 0;
    let past = parts.iter().skip_while(|(_, size)| {
        lines += size;
        lines <= LOADED_LINES
    });
    let past: Vec<String> = past.map(|(path, _)| (*path).to_owned()).collect();
    let more = (past.len() > NAMED).then(|| format!(" and {} more", past.len() - NAMED));
    let message = format!(
        "rules come to {}, of about {LOADED_LINES} that are heeded; past that lie {}{}",
        counted(total(&parts), "line"),
        past[..past.len().min(NAMED)].join(", "),
        more.unwrap_or_default()
    );
    let finding =
        Finding::new(Code::OverBudget, message, "Merge or drop rules, or limit them to a project.");
    Some(Finding { related: past.get(1..)?.to_vec(), ..finding.at(past.first()?) })
}
