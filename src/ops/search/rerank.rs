//! Has the cross-encoder read the query together with the best passage of each top candidate.

use super::text::query_trust;
use super::{Matching, Ranked, fusion};
use crate::engine::{Result, Snapshot};
use crate::model::OrTrace;

pub const RERANKED: usize = 20;
/// Each passage costs tens of milliseconds, and one this far behind the best never catches up.
const CONTENDER: f32 = 0.3;
/// The question and the passage share 256 tokens.
const QUESTION_BYTES: usize = 500;
/// Enough of a passage to tell its language by.
const SAMPLE_BYTES: usize = 300;

/// `candidates` come best first. False if the model knows the language of the query, or of the
/// passages, too little to read any.
pub fn rerank_best(
    snapshot: &Snapshot,
    candidates: &mut [Ranked],
    text: &Matching,
    depth: usize,
) -> Result<bool> {
    let (reranker, prose) = (snapshot.workspace().reranker()?, &text.query.prose);
    let question = &prose[..prose.floor_char_boundary(QUESTION_BYTES)];
    let trust = query_trust(snapshot, text, |sample| reranker.familiarity(sample))?;
    if trust == 0.0 {
        return Ok(false);
    }
    let best = candidates.iter().map(Ranked::score).fold(0.0, f32::max);
    let (mut parts, mut passages) = (Vec::new(), Vec::new());
    for candidate in candidates.iter_mut().take(depth).filter(|it| it.score() >= best * CONTENDER) {
        let Some(read) = snapshot.text_of(&candidate.row).or_trace("read a note") else { continue };
        let note = read.note;
        let passage =
            candidate.passage(&note, &text.results).map(|it| it.with_context(&note.meta.title));
        let passage = passage.unwrap_or(note.meta.title);
        // A short question in another language can pass for English. A passage does not.
        if reranker.trust(&passage[..passage.floor_char_boundary(SAMPLE_BYTES)]) > 0.0 {
            passages.push(passage);
            parts.push(&mut candidate.parts);
        }
    }
    if parts.len() > 1 {
        fusion::rerank(&mut parts, &reranker.score(question, &passages)?, trust);
    }
    Ok(!parts.is_empty())
}
