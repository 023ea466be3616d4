//! Scores each mode of search on retrieval sets, beside SQLite's FTS5.
//!
//! ```text
//! LOREKEEP_MODELS=DIR cargo bench --bench eval -- SET.json.gz...
//! ```
//!
//! Without `LOREKEEP_MODELS`, only keyword search is scored. `LOREKEEP_BENCH_SETTINGS` names a
//! `settings.yaml`, to try other models.
//!
//! A set is JSON, perhaps gzipped, in which each group becomes a vault of its own:
//! `{"groups": [{"docs": {id: text}, "queries": [{"text": text, "relevant": [id]}]}]}`.
//! With `"named": true`, ids are file names, `{{-3}}` is the date three days ago, and a second row
//! scores the same notes without their links and dates, which silences the graph and time arms.

mod support;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use lorekeep::{Mode, Search, Vault};
use regex::{Captures, Regex};
use rusqlite::Connection;
use support::{Group, Question, Result, Set};

/// The 10 of nDCG@10.
const DEPTH: usize = 10;

/// What the baseline drops from a query: the English words that Lorekeep drops.
const STOP_WORDS: &str = include_str!("../src/store/fulltext/stop_words.txt");

fn main() -> ExitCode {
    let files: Vec<PathBuf> = support::arguments().into_iter().map(PathBuf::from).collect();
    if files.is_empty() {
        eprintln!("Usage: eval SET.json.gz...");
        return ExitCode::from(2);
    }
    let has_models = std::env::var_os("LOREKEEP_MODELS").is_some();
    let modes = &[Mode::Keyword, Mode::Hybrid, Mode::Deep][..if has_models { 3 } else { 1 }];
    let names: String = modes.iter().map(|mode| format!(" {mode:?} |")).collect();
    println!(
        "| Set | Documents | Queries | FTS5 |{names}\n|---|{}",
        "--:|".repeat(3 + modes.len())
    );
    for file in files {
        if let Err(error) = print_rows(&file, modes) {
            eprintln!("Error: {}: {error}", file.display());
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn print_rows(file: &Path, modes: &[Mode]) -> Result<()> {
    let mut set = Set::read(file)?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(".gz").trim_end_matches(".json");
    if !set.named {
        return print_row(name, &set, modes);
    }
    let today = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system()).date();
    let date = |days: &Captures| {
        let hours = days[1].parse::<i64>().unwrap_or_default() * 24;
        today.saturating_sub(jiff::SignedDuration::from_hours(hours)).to_string()
    };
    let (placeholder, arms) =
        (Regex::new(r"\{\{-(\d{1,4})\}\}")?, Regex::new(r"\[\[|\]\]|(?m)^created: .*\n")?);
    for text in set.groups.iter_mut().flat_map(|group| group.docs.values_mut()) {
        *text = placeholder.replace_all(text, date).into();
    }
    print_row(name, &set, modes)?;
    for text in set.groups.iter_mut().flat_map(|group| group.docs.values_mut()) {
        *text = arms.replace_all(text, "").into();
    }
    print_row(&format!("{name}, without links and dates"), &set, modes)
}

fn print_row(name: &str, set: &Set, modes: &[Mode]) -> Result<()> {
    let (mut documents, mut queries, mut baseline, mut ours) = (0, 0, 0.0, vec![0.0; modes.len()]);
    for group in &set.groups {
        documents += group.docs.len();
        queries += group.queries.len();
        baseline += total_gain(group, &rank_with_fts5(group, set.named)?);
        for (total, rankings) in ours.iter_mut().zip(rank_with_lorekeep(group, set.named, modes)?) {
            *total += total_gain(group, &rankings);
        }
    }
    if queries == 0 {
        return Err("the set has no queries".into());
    }
    let cell = |total: &f64| format!(" {:.3} ({:.2}) |", total / queries as f64, total / baseline);
    let cells: String = ours.iter().map(cell).collect();
    println!("| {name} | {documents} | {queries} | {:.3} |{cells}", baseline / queries as f64);
    Ok(())
}

/// For each query, the ids of its best documents.
type Rankings = Vec<Vec<String>>;

fn rank_with_lorekeep(group: &Group, named: bool, modes: &[Mode]) -> Result<Vec<Rankings>> {
    let (notes, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let ids = group.write(notes.path(), named)?;
    if let Some(settings) = std::env::var_os("LOREKEEP_BENCH_SETTINGS") {
        std::fs::copy(settings, state.path().join("settings.yaml"))?;
    }
    let vault = Vault::open_with_state(notes.path(), state.path())?;
    if modes.len() > 1 {
        vault.embed()?;
    }
    let rank = |question: &Question, mode: Mode| {
        let results = vault.search(&Search::new(&question.text).limit(DEPTH).mode(mode))?;
        results.notices.first().map_or(Ok(()), |notice| Err(notice.clone()))?;
        Ok(results.hits.iter().map(|hit| ids[&hit.note.path].clone()).collect())
    };
    modes
        .iter()
        .map(|&mode| group.queries.iter().map(|question| rank(question, mode)).collect())
        .collect()
}

/// Porter stems and BM25, with the query's words joined by OR.
fn rank_with_fts5(group: &Group, named: bool) -> Result<Rankings> {
    let database = Connection::open_in_memory()?;
    database.execute_batch(
        "CREATE VIRTUAL TABLE docs USING fts5(id UNINDEXED, text, tokenize = 'porter unicode61')",
    )?;
    for (id, text) in &group.docs {
        let document = (id, if named { format!("{id} {text}") } else { text.clone() });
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
