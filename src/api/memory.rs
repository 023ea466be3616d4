//! Saving, routing, reviewing, auditing and importing memory.

use std::fmt;

use super::git::GitReport;
use super::{Error, NoteSummary, PropertyReport, Vault};
use crate::model::{Filterable, Finding as Found, FindingCode, NoteMeta, NotePath};
use crate::ops::git_sync::GitOutcome;
use crate::ops::import::ImportPlan;
use crate::ops::memory::audit::engram::EngramStore;
use crate::ops::memory::route::{MemoryLayer, Route};
use crate::ops::memory::{
    Action, Advice, Left, SaveOutcome, SaveRequest, Saved, SourceRows, Stored, audit_memory,
    fix_findings, review_queue, save,
};
use crate::ops::recall::outdated_exports;

impl Vault {
    /// Saves one fact as a note, or updates the note that has its `topic_key`. A save that the gate
    /// stops is a result, and no error.
    pub fn save(&self, request: &SaveRequest) -> Result<SaveResult, Error> {
        Ok(save_all(self, std::slice::from_ref(request))?.pop().expect("each request has a result"))
    }
}

pub fn save_all(vault: &Vault, requests: &[SaveRequest]) -> Result<Vec<SaveResult>, Error> {
    let results = save(&vault.workspace, requests, vault.effect, vault.upkeep)?;
    Ok(results.iter().map(|saved| SaveResult::new(saved, vault)).collect())
}

/// With a project, only its notes and those that apply everywhere.
pub fn recommendations(vault: &Vault, project: Option<&str>) -> Result<Vec<Recommendation>, Error> {
    let project = project.map(|name| vault.workspace.config().projects.canonical(name));
    let mut queue = vault.workspace.read(review_queue)?;
    queue.retain(|(note, _)| project.as_ref().is_none_or(|name| note.applies_to(name)));
    Ok(queue.into_iter().map(Recommendation::new).collect())
}

pub fn audit_findings(
    vault: &Vault,
    codes: &[FindingCode],
    engram: Option<&EngramStore>,
) -> Result<Vec<Finding>, Error> {
    let found = vault.workspace.read(|snapshot| {
        let exports =
            codes.contains(&FindingCode::Stale).then(|| outdated_exports(snapshot)).transpose()?;
        // Stale findings sort last.
        Ok([audit_memory(snapshot, codes, engram)?, exports.unwrap_or_default()].concat())
    })?;
    Ok(findings(&found, vault))
}

pub fn mend_findings(vault: &Vault, codes: &[FindingCode]) -> Result<PropertyReport, Error> {
    Ok(PropertyReport::new(vault.edit(|snapshot| fix_findings(snapshot, codes))?, vault))
}

pub fn findings(found: &[Found], vault: &Vault) -> Vec<Finding> {
    found.iter().map(|it| Finding::new(it, None, vault)).collect()
}

response! {
    /// What the gate or the audit has to say.
    Finding(found: &Found, severity: Option<&'static str>, vault: &Vault) {
        /// A stable name for its sort, such as `duplicate`.
        code: String = found.code.to_string(),
        /// A note, relative to the vault; or a file outside it, in full.
        path: Option<String> = found.path.clone(),
        /// Counted from 1.
        line: Option<u32> = found.line,
        /// What was found.
        message: String = found.message.clone(),
        /// What to do about it.
        hint: String = found.hint.worded(vault.wording),
        /// The other places that it concerns.
        related: Vec<String> = found.related.clone(),
        /// In a save, `stop` or `warning`.
        #[serde(skip_serializing_if = "Option::is_none")]
        severity: Option<&'static str> = severity,
    }

    /// How a save ended.
    SaveResult(Saved { outcome, note, stops, warnings, similar, operation }: &Saved, vault: &Vault) {
        /// Whether a note was written.
        outcome: SaveOutcome = *outcome,
        /// Of the note. `None` if a new one was refused.
        path: Option<String> = note.as_ref().map(|it| it.note.meta.path.to_string()),
        /// Of its file, as it is now.
        hash: Option<String> = note.as_ref().map(|it| it.hash.to_string()),
        /// Its key, which is derived from the title where none was given.
        topic_key: Option<String> = note.as_ref().and_then(|it| Some(it.note.meta.topic_key.as_ref()?.to_string())),
        /// Its text, where the save was refused because the caller may not have seen that.
        current_text: Option<String> = (note.as_ref())
            .filter(|_| stops.iter().any(|stop| stop.code == FindingCode::Edited))
            .map(|it| it.note.without_lists()),
        /// What stopped it, and then the warnings.
        findings: Vec<Finding> = [(stops, "stop"), (warnings, "warning")]
            .into_iter()
            .flat_map(|(found, severity)| found.iter().map(move |it| Finding::new(it, Some(severity), vault)))
            .collect(),
        /// The live notes on the same subject, of which the text may correct one.
        similar: Vec<SimilarNote> = similar.iter().map(SimilarNote::new).collect(),
        /// The operation that wrote it, by which it can be undone.
        #[serde(skip)]
        operation: Option<i64> = *operation,
    }

    /// A note that a new text may correct.
    SimilarNote(Stored { note, hash }: &Stored) {
        /// For [`SaveRequest::replaces`].
        path: String = note.meta.path.to_string(),
        /// Of its file, for [`SaveRequest::expect_hash`].
        hash: String = hash.to_string(),
        /// What it says now.
        text: String = note.without_lists().trim().to_owned(),
    }

    BatchReport(results: Vec<BatchLine>) {
        created: usize = BatchLine::count(&results, SaveOutcome::Created),
        updated: usize = BatchLine::count(&results, SaveOutcome::Updated),
        unchanged: usize = BatchLine::count(&results, SaveOutcome::Unchanged),
        refused: usize = BatchLine::count(&results, SaveOutcome::Refused),
        results: Vec<BatchLine> = results,
    }

    BatchLine((line, result): (usize, SaveResult)) {
        line: usize = line,
        #[serde(flatten)]
        result: SaveResult = result,
    }

    RouteResponse(route: &Route) {
        layer: MemoryLayer = route.layer,
        home: &'static str = route.layer.home(),
        reasons: Vec<String> = (route.steps.iter())
            .map(|it| format!("{} {}: {}.", it.question, if it.answer { "Yes" } else { "No" }, it.evidence))
            .collect(),
    }

    ReviewResponse(recommendations: Vec<Recommendation>) {
        recommendations: Vec<Recommendation> = recommendations,
    }

    Recommendation((note, advice): (NoteMeta, Advice)) {
        #[serde(flatten)]
        note: NoteSummary = note.into(),
        action: Action = advice.action,
        reason: String = advice.reason,
        uses: u32 = advice.uses,
    }

    AuditReport(findings: Vec<Finding>, fixed: Vec<NotePath>, engram: Option<&EngramStore>) {
        findings: Vec<Finding> = findings,
        fixed: Vec<NotePath> = fixed,
        engram: Option<EngramChurn> = engram.map(|it| EngramChurn::new(it.churn())),
    }

    EngramChurn((rows, deleted): (usize, usize)) {
        rows: usize = rows,
        deleted: usize = deleted,
        churn: f64 = deleted as f64 / rows.max(1) as f64,
    }

    ImportReport(harvest: &SourceRows, plan: ImportPlan, git: &GitOutcome, vault: &Vault) {
        rows: usize = harvest.rows.len() + harvest.skipped.len(),
        created: usize = plan.created,
        updated: usize = plan.updated,
        unchanged: usize = plan.unchanged,
        skipped: Vec<Left> = plan.skipped,
        conflicts: Vec<Left> = plan.conflicts,
        findings: Vec<Finding> = findings(&plan.findings, vault),
        git: GitReport = GitReport::new(git),
    }
}

impl BatchLine {
    fn count(lines: &[Self], outcome: SaveOutcome) -> usize {
        lines.iter().filter(|it| it.result.outcome == outcome).count()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = self.path.as_ref().map(|path| format!("{path}{line}: ")).unwrap_or_default();
        write!(formatter, "{place}{}", self.message)
    }
}
