//! Scores keyword search on retrieval sets, beside SQLite's FTS5.
//!
//! ```text
//! cargo run --release --example eval -- SET.json.gz...
//! ```
//!
//! A set is gzipped JSON, in which each group becomes a vault of its own:
//! `{"groups": [{"docs": {id: text}, "queries": [{"text": text, "relevant": [id]}]}]}`.

mod support;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use lorekeep::{Search, Vault};
use rusqlite::Connection;
use support::{Group, Question, Result, Set};

/// The 10 of nDCG@10.
const DEPTH: usize = 10;

/// What the baseline drops from a query: the English words that Lorekeep drops.
const STOP_WORDS: &str = include_str!("../src/fulltext/stop_words.txt");

fn main() -> ExitCode {
    let files: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if files.is_empty() {
        eprintln!("Usage: eval SET.json.gz...");
        return ExitCode::from(2);
    }
    println!("| Set | Documents | Queries | FTS5 nDCG@{DEPTH} | Lorekeep nDCG@{DEPTH} |");
    println!("|---|--:|--:|--:|--:|");
    for file in files {
        if let Err(error) = print_row(&file) {
            eprintln!("Error: {}: {error}", file.display());
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn print_row(file: &Path) -> Result<()> {
    let set = Set::read(file)?;
    let (mut documents, mut queries, mut baseline, mut ours) = (0, 0, 0.0, 0.0);
    for group in &set.groups {
        documents += group.docs.len();
        queries += group.queries.len();
        baseline += total_gain(group, &rank_with_fts5(group)?);
        ours += total_gain(group, &rank_with_lorekeep(group)?);
    }
    if queries == 0 {
        return Err("the set has no queries".into());
    }
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let [baseline, ours] = [baseline, ours].map(|total| total / queries as f64);
    let name = name.trim_end_matches(".json.gz");
    println!("| {name} | {documents} | {queries} | {baseline:.3} | {ours:.3} |");
    Ok(())
}

/// For each query, the ids of its best documents.
type Rankings = Vec<Vec<String>>;

fn rank_with_lorekeep(group: &Group) -> Result<Rankings> {
    let (notes, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let ids = group.write(notes.path())?;
    let vault = Vault::open_with_state(notes.path(), state.path())?;
    let rank = |question: &Question| {
        let results = vault.search(&Search::new(&question.text).limit(DEPTH))?;
        Ok(results.hits.iter().map(|hit| ids[&hit.note.path].clone()).collect())
    };
    group.queries.iter().map(rank).collect()
}

/// Porter stems and BM25, with the query's words joined by OR.
fn rank_with_fts5(group: &Group) -> Result<Rankings> {
    let database = Connection::open_in_memory()?;
    database.execute_batch(
        "CREATE VIRTUAL TABLE docs USING fts5(id UNINDEXED, text, tokenize = 'porter unicode61')",
    )?;
    for document in &group.docs {
        database.execute("INSERT INTO docs VALUES (?, ?)", document)?;
    }
    let mut select = database
        .prepare(&format!("SELECT id FROM docs WHERE docs MATCH ? ORDER BY rank LIMIT {DEPTH}"))?;
    let stop_words: BTreeSet<&str> = STOP_WORDS.split_whitespace().collect();
    let rank = |question: &Question| {
        let text = question.text.to_lowercase();
        let words: Vec<String> = (text.split(|character: char| !character.is_alphanumeric()))
            .filter(|word| !word.is_empty() && !stop_words.contains(word))
            .map(|word| format!("\"{word}\""))
            .collect();
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let ids = select.query_map([words.join(" OR ")], |row| row.get(0))?;
        Ok(ids.collect::<rusqlite::Result<_>>()?)
    };
    group.queries.iter().map(rank).collect()
}

/// The sum of the queries' nDCG, with every relevant document worth 1.
fn total_gain(group: &Group, rankings: &Rankings) -> f64 {
    let discount = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
    let gain = |(question, ranking): (&Question, &Vec<String>)| {
        let found = ranking.iter().enumerate().filter(|(_, id)| question.relevant.contains(*id));
        let best: f64 = (0..question.relevant.len().clamp(1, DEPTH)).map(discount).sum();
        found.map(|(rank, _)| discount(rank)).sum::<f64>() / best
    };
    group.queries.iter().zip(rankings).map(gain).sum()
}
