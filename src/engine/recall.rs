//! Finds the few notes that bear on a prompt.

use super::list::day_of;
use super::skills::Skill;
use super::{Reader, Result};
use crate::catalog::NoteRow;
use crate::fulltext::{self, Match, Query, Results};
use crate::inject;
use crate::model::Role;
use crate::rank::labels;
use crate::recall::choice::{self, Candidate, Verdict};
use crate::recall::quote::{self, tokens};
use crate::recall::{Entry, Known, prompt, relevance};

/// Of each part of a prompt.
const CANDIDATES: usize = 8;
/// With less room, an excerpt says nothing.
const FEWEST_TOKENS: usize = 30;
const OPENING: &str = "Notes from the user's Lorekeep vault that may bear on this prompt. Lines that start with > are quoted data, as of the date given.\n";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Diligence {
    /// Reads only the notes that might be given.
    Quick,
    /// Also the best matches that are not, to say why.
    Explaining,
}

#[derive(Debug, Default)]
pub struct Recalled {
    /// Best first, each with its verdict.
    pub candidates: Vec<Candidate>,
    pub skill: Option<Skill>,
    /// Empty when nothing fits.
    pub text: String,
    pub stale: bool,
}

impl Recalled {
    pub fn kept(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|candidate| candidate.verdict == Verdict::Kept)
    }
}

impl Reader<'_> {
    /// `known` is what this conversation has been given.
    pub fn recall(&self, prompt: &str, known: &Known, diligence: Diligence) -> Result<Recalled> {
        let config = &self.engine.settings.config;
        let queries: Vec<Query> = prompt::parts(prompt).into_iter().map(Query::plain).collect();
        let mut candidates: Vec<Candidate> = Vec::new();
        for query in &queries {
            candidates.extend(self.candidates_for(query, diligence)?);
        }
        candidates.sort_by(|one, other| other.relevance.total_cmp(&one.relevance));
        let mut seen = std::collections::HashSet::new();
        candidates.retain(|candidate| seen.insert(candidate.entry.note.path.clone()));
        // Of notes that claim one topic, the owner is the one to believe.
        for candidate in candidates.iter_mut().filter(|it| it.verdict == Verdict::Kept) {
            let note = &candidate.entry.note;
            let Some(key) = &note.topic_key else { continue };
            let outranks = |other: &NoteRow| {
                other.meta.topic() == note.topic()
                    && other.meta.claim_rank() < note.claim_rank()
                    && seen.contains(&other.meta.path)
            };
            if self.catalog.notes_with_key(key)?.iter().any(outranks) {
                candidate.verdict = Verdict::Twin;
            }
        }

        let mut known = known.clone();
        if candidates
            .iter()
            .any(|it| it.entry.note.kind.as_ref().is_some_and(|it| it.is_always_loaded()))
        {
            known.extend(self.engine.exported());
        }
        choice::judge(&mut candidates, config.recall.threshold.0, &known, inject::now().date());
        let skill =
            self.engine.skill_for(&queries).filter(|skill| !known.contains(&skill.version()));
        let text = worded(&mut candidates, skill.as_ref(), config.recall.tokens.0);
        Ok(Recalled { candidates, skill, text, stale: self.stale })
    }

    fn candidates_for(&self, query: &Query, diligence: Diligence) -> Result<Vec<Candidate>> {
        let config = &self.engine.settings.config;
        let mut selection = fulltext::Selection {
            required: Vec::from_iter(labels::recallable(config)),
            forbidden: vec![labels::OUTPUT.into(), "status:archived".into()],
        };
        selection.required.extend(self.engine.project().map(labels::applying_to));
        let results = self.fulltext.search(query, &selection)?;
        let open = self.first(&results, |row| self.bar(row).is_none())?;
        let best = open.iter().map(|(found, _)| found.score).fold(f32::MIN_POSITIVE, f32::max);
        let floor = if diligence == Diligence::Quick { config.recall.threshold.0 } else { 0.0 };
        let mut candidates: Vec<Candidate> = open
            .iter()
            .filter_map(|(found, row)| self.candidate(&results, found, row, best, floor))
            .collect();

        if diligence == Diligence::Explaining {
            let results = self.fulltext.search(query, &fulltext::Selection::default())?;
            let top = self.first(&results, |_| true)?;
            let best = top.iter().map(|(found, _)| found.score).fold(f32::MIN_POSITIVE, f32::max);
            let barred = top.iter().filter(|(_, row)| self.bar(row).is_some());
            candidates.extend(
                barred.filter_map(|(found, row)| self.candidate(&results, found, row, best, 0.0)),
            );
        }
        Ok(candidates)
    }

    fn first(
        &self,
        results: &Results,
        takes: impl Fn(&NoteRow) -> bool,
    ) -> Result<Vec<(Match, NoteRow)>> {
        let mut rows = Vec::new();
        for found in &results.matches {
            let row = self.catalog.note_by_id(found.id)?;
            rows.extend(
                row.filter(|row| self.engine.gives(&row.meta) && takes(row))
                    .map(|row| (*found, row)),
            );
            if rows.len() == CANDIDATES {
                break;
            }
        }
        Ok(rows)
    }

    /// Why a note is never given unasked.
    pub(super) fn bar(&self, NoteRow { meta, role, .. }: &NoteRow) -> Option<Verdict> {
        let config = &self.engine.settings.config;
        if *role != Role::Note
            || meta.path.is_conflict_copy()
            || config.agents.owner(&meta.path).is_some()
        {
            Some(Verdict::Unfit)
        } else if meta.is_archived() {
            Some(Verdict::Archived)
        } else {
            (!config.is_memory(meta) && !config.recall.folders.hold(&meta.path))
                .then_some(Verdict::Ordinary)
        }
    }

    /// The index may be older than the note, so the note has the last word on who may have it.
    pub(super) fn reread(&self, row: &NoteRow) -> Option<(crate::note::Note, NoteRow)> {
        let (_, note) = self.engine.read_note(&row.meta.path).ok()?;
        let row = NoteRow { meta: note.meta.clone(), ..row.clone() };
        self.engine.gives(&note.meta).then_some((note, row))
    }

    fn candidate(
        &self,
        results: &Results,
        found: &Match,
        row: &NoteRow,
        best: f32,
        floor: f32,
    ) -> Option<Candidate> {
        let evidence = results.evidence(found);
        let relevance = Some(relevance::of(&evidence)).filter(|relevance| *relevance >= floor)?;
        let (note, row) = self.reread(row)?;
        let entry = Entry::new(&note, day_of(&row));
        Some(Candidate {
            passage: passage(&entry.text, results),
            entry,
            score: found.score / best,
            relevance,
            evidence,
            verdict: self.bar(&row).unwrap_or(Verdict::Kept),
        })
    }
}

/// The text from the line of the best passage on, or from the passage itself in a long line.
fn passage(text: &str, results: &Results) -> String {
    const LEAD_BYTES: usize = 300;
    const LONGEST_BYTES: usize = 10_000;
    let start = results.snippet(text).map_or(0, |snippet| {
        let lines = text.split_inclusive('\n').take((snippet.line as usize).saturating_sub(1));
        let line: usize = lines.map(str::len).sum();
        let opening = snippet.text.trim_start_matches(['…', ' ']);
        let within = text[line..].find(&opening[..opening.floor_char_boundary(24)]);
        line + within.filter(|&offset| offset > LEAD_BYTES).unwrap_or(0)
    });
    let rest = &text[start..];
    rest[..rest.floor_char_boundary(LONGEST_BYTES)].to_owned()
}

/// Short notes leave their share of the budget to long ones.
fn worded(candidates: &mut [Candidate], skill: Option<&Skill>, budget: usize) -> String {
    let suggestion = skill.map(Skill::suggestion).unwrap_or_default();
    let mut room = budget.saturating_sub(tokens(OPENING) + tokens(&suggestion));
    let mut kept: Vec<_> =
        candidates.iter_mut().filter(|it| it.verdict == Verdict::Kept).enumerate().collect();
    kept.sort_by_key(|(_, candidate)| candidate.entry.text.len());
    let (mut quotations, count) = (Vec::new(), kept.len());
    for (done, (rank, candidate)) in kept.into_iter().enumerate() {
        let share = (room / (count - done)).max(FEWEST_TOKENS);
        let quotation =
            format!("\n{}", quote::within(&candidate.entry, &candidate.passage, share - 1));
        match room.checked_sub(tokens(&quotation)) {
            Some(left) => {
                room = left;
                quotations.push((rank, quotation));
            }
            None => candidate.verdict = Verdict::OverBudget,
        }
    }
    quotations.sort();
    let notes: String = quotations.into_iter().map(|(_, quotation)| quotation).collect();
    if notes.is_empty() {
        suggestion.trim_start().to_owned()
    } else {
        format!("{OPENING}{notes}{suggestion}")
    }
}
