//! The keyword index, on tantivy. Knows notes only by id; never reads the vault or the catalog.
//!
//! Words are indexed as written, apart from folding. Stems, irregular forms and near spellings are
//! looked up in the term dictionary when a query runs, which keeps indexing cheap. Every statistic
//! counts live documents only, so an index that was kept up to date scores like a rebuilt one.

mod batch;
mod characters;
mod clauses;
mod commit_view;
mod digest;
mod directory;
mod document;
mod error;
mod excerpt;
mod files;
mod inflection;
mod merging;
mod operators;
mod proximity;
mod query;
mod schema;
mod scoring;
mod search;
mod sequence;
mod small;
mod snippet;
mod spelling;
mod stop_words;
mod terms;
#[cfg(test)]
mod tests;
mod tokenizer;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use self::commit_view::CommitView;
use self::error::guarded;

pub use self::batch::Batch;
pub use self::clauses::RELATED_LETTERS;
pub use self::document::{Document, Prepared};
pub use self::error::FulltextError;
pub use self::excerpt::Snippet;
pub use self::merging::Merges;
pub use self::query::Query;
pub use self::search::{LabelFilter, Match, Naming, Results};
pub use self::terms::{NameSign, Term, Terms};

/// One commit of the index in a folder. Later commits are seen by opening it again.
pub struct Fulltext {
    snapshot: CommitView,
}

impl Fulltext {
    /// A snapshot of the last commit. `None` when the folder holds no index.
    pub fn open(folder: &Path) -> Result<Option<Self>, FulltextError> {
        let snapshot = files::open(folder)?;
        Ok(snapshot.map(|snapshot| Self { snapshot }))
    }

    /// Makes an empty index with no token, in place of whatever the folder held, and begins its
    /// first batch.
    pub fn create(folder: &Path) -> Result<Batch, FulltextError> {
        files::create(folder).and_then(|()| Batch::begin(folder))
    }

    /// Merges segments, if they have become many. The caller holds the vault's write lock.
    pub fn tidy(folder: &Path) -> Result<(), FulltextError> {
        if merging::is_due(&files::segments(folder)?) {
            Batch::begin(folder)?.tidy()
        } else {
            Ok(())
        }
    }

    /// The token of the last commit, without opening any segment. `None` with no index or no token.
    pub fn token_in(folder: &Path) -> Result<Option<String>, FulltextError> {
        files::token(folder)
    }

    pub fn search(&self, query: &Query, selection: &LabelFilter) -> Result<Results, FulltextError> {
        guarded(|| search::run(&self.snapshot, query, selection))
    }

    /// The documents that have one of these labels.
    pub fn labelled(&self, labels: &[String]) -> Result<BTreeSet<u64>, FulltextError> {
        guarded(|| {
            Ok(search::labelled(&self.snapshot, labels)?
                .into_iter()
                .map(|doc| self.snapshot.id(doc))
                .collect())
        })
    }

    /// For each live document, by id, a digest of every field, term and position indexed for it.
    /// A document that is present twice gives another digest. It does not depend on the id.
    pub fn digests(&self) -> Result<BTreeMap<u64, u64>, FulltextError> {
        guarded(|| digest::of_documents(&self.snapshot))
    }
}
