//! Tests of the keyword index through its interface, on real folders.

mod matching;
mod ranking;
mod snippets;
mod storage;
mod tokens;

use std::path::PathBuf;

use tempfile::TempDir;

use super::*;

struct Fixture {
    folder: TempDir,
    index: Fulltext,
}

impl Fixture {
    fn new(documents: impl IntoIterator<Item = Document>) -> Self {
        let folder = TempDir::new().unwrap();
        drop(Fulltext::create(folder.path()).unwrap());
        let index = Fulltext::open(folder.path()).unwrap().unwrap();
        let mut fixture = Self { folder, index };
        fixture.change(&[], documents);
        fixture
    }

    /// One document for each body, with its place in the list as its id.
    fn of_bodies(bodies: &[&str]) -> Self {
        Self::new((0..).zip(bodies).map(|(id, text)| body(id, text)))
    }

    fn change(&mut self, removed: &[u64], added: impl IntoIterator<Item = Document>) {
        let batch = Batch::begin(self.folder.path()).unwrap();
        removed.iter().for_each(|&id| batch.remove(id));
        added.into_iter().for_each(|document| batch.add(Prepared::new(document)).unwrap());
        batch.commit("token", Merges::Now).unwrap();
        self.index = Fulltext::open(self.folder.path()).unwrap().unwrap();
    }

    fn search(&self, query: &str) -> Results {
        self.index.search(&Query::parse(query), &LabelFilter::default()).unwrap()
    }

    fn ranked(&self, query: &str) -> Vec<u64> {
        self.search(query).matches.iter().map(|found| found.id).collect()
    }

    /// Each query finds exactly these ids, in any order.
    #[track_caller]
    fn check(&self, cases: &[(&str, &[u64])]) {
        for &(query, expected) in cases {
            let mut ids = self.ranked(query);
            ids.sort_unstable();
            assert_eq!(ids, expected, "{query}");
        }
    }
}

fn body(id: u64, text: &str) -> Document {
    Document { id, body: text.to_owned(), ..Document::default() }
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

/// Text made of the characters that the tokenizer and the query parser treat specially.
const AWKWARD_TEXT: &str = "([abAB1 \"+#'._\n\r\u{1b}éß数据かｶﾞก\u{e33}\u{e49}\u{301}\u{200d}\u{fe0f}🦀🇩Ｃ＋“-]|\\PC){0,60}";
