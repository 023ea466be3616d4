//! Keyword search: matches from the search index, filtered and weighed by the catalog.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::{Reader, Result, Selection};
use crate::catalog::NoteRow;
use crate::fulltext::{self, Match, Naming, Query, Results, Snippet};
use crate::model::{NoteMeta, shorten};
use crate::note::Note;
use crate::rank::{labels, standing};

#[derive(Debug)]
pub struct Found {
    pub hits: Vec<Hit>,
    /// (as typed, searched instead)
    pub corrections: Vec<(String, String)>,
    pub stale: bool,
}

#[derive(Debug)]
pub struct Hit {
    pub note: NoteMeta,
    pub score: f32,
    pub snippet: Snippet,
}

struct Candidate {
    row: NoteRow,
    naming: Naming,
    score: f32,
}

impl Candidate {
    fn order(&self, other: &Self) -> Ordering {
        let (this, that) = (&self.row.meta, &other.row.meta);
        (other.naming.cmp(&self.naming).then(other.score.total_cmp(&self.score)))
            .then_with(|| this.claim_rank().cmp(&that.claim_rank()))
    }
}

impl Reader<'_> {
    pub fn search(&self, text: &str, selection: &Selection, limit: usize) -> Result<Found> {
        let selection = &selection.registered(&self.engine.settings.config.projects);
        let labels = fulltext::Selection {
            required: labels::required_by(&selection.filter),
            forbidden: if selection.wants_generated() {
                Vec::new()
            } else {
                vec![labels::OUTPUT.into()]
            },
        };
        let results = self.fulltext.search(&Query::parse(text), &labels)?;
        let mut best = self.best(&results.matches, selection, limit)?;
        self.lift_owners(&mut best, &results.matches, selection)?;
        best.sort_by(Candidate::order);
        best.truncate(limit);

        // Scores fall from hit to hit, also where a name put a weaker match first.
        let mut floor = 0.0_f32;
        for candidate in best.iter_mut().rev() {
            floor = floor.max(candidate.score);
            candidate.score = floor;
        }
        let hits = best.into_iter().map(|Candidate { row, score, .. }| Hit {
            snippet: self.snippet(&row.meta, &results),
            note: row.meta,
            score,
        });
        Ok(Found {
            hits: hits.collect(),
            // A correction may be a word that only a withheld note has.
            corrections: match self.engine.audience {
                None => results.corrections.clone(),
                Some(_) => Vec::new(),
            },
            stale: self.stale,
        })
    }

    /// Walks down the matches until none that is left can be among the first `limit`.
    fn best(
        &self,
        matches: &[Match],
        selection: &Selection,
        limit: usize,
    ) -> Result<Vec<Candidate>> {
        let mut best: Vec<Candidate> = Vec::new();
        for found in matches {
            let last = best.get(limit.wrapping_sub(1));
            if limit == 0
                || last.is_some_and(|last| (found.naming, found.score) < (last.naming, last.score))
            {
                break;
            }
            let Some(row) =
                self.catalog.note_by_id(found.id)?.filter(|row| self.takes(selection, row))
            else {
                continue;
            };
            let candidate = Candidate {
                score: found.score * standing(&row.meta, row.role),
                naming: found.naming,
                row,
            };
            best.insert(best.partition_point(|other| other.order(&candidate).is_le()), candidate);
            best.truncate(limit);
        }
        Ok(best)
    }

    /// Where several matching notes claim one topic, its owner ranks as high as the best of them.
    fn lift_owners(
        &self,
        best: &mut Vec<Candidate>,
        matches: &[Match],
        selection: &Selection,
    ) -> Result<()> {
        let mut owners: HashMap<u64, Candidate> = HashMap::new();
        for rival in best.iter() {
            let Some(topic) = rival.row.meta.topic() else { continue };
            let claims = self
                .catalog
                .notes_with_key(&topic.key)?
                .into_iter()
                .filter(|row| row.meta.topic().as_ref() == Some(&topic));
            let owner =
                claims.min_by(|left, right| left.meta.claim_rank().cmp(&right.meta.claim_rank()));
            let is_hit = |owner: &NoteRow| {
                self.takes(selection, owner) && matches.iter().any(|found| found.id == owner.id)
            };
            // A rival that was asked for by its own name stays first.
            if let Some(row) = owner
                .filter(|owner| rival.naming != Naming::Title || owner.id == rival.row.id)
                .filter(is_hit)
            {
                owners.entry(row.id).or_insert(Candidate {
                    row,
                    naming: rival.naming,
                    score: rival.score,
                });
            }
        }
        best.retain(|candidate| !owners.contains_key(&candidate.row.id));
        best.extend(owners.into_values());
        Ok(())
    }

    /// The best passage of the body, else of the properties, else the note's summary.
    fn snippet(&self, meta: &NoteMeta, results: &Results) -> Snippet {
        let passage = self.engine.vault.read(&meta.path).ok().and_then(|bytes| {
            let note = Note::parse(&meta.path, &bytes);
            results.snippet(&note.searchable_text()).or_else(|| {
                results.snippet(
                    &note.source.text[..note.body_start]
                        .replace("\r\n", "\n")
                        .replace('\r', "\n")
                        .replace("---", "   "),
                )
            })
        });
        passage.unwrap_or_else(|| Snippet {
            text: shorten(meta.summary.as_ref().unwrap_or(&meta.title), 200),
            highlights: Vec::new(),
            line: 1,
        })
    }
}
