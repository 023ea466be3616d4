//! A database with engram's columns, and one that it does not have.

use rusqlite::Connection;
use serde_json::Value;

use super::{Run, Vault};

pub struct Engram {
    pub path: String,
    /// Stays open, as engram's own does while it runs.
    pub connection: Connection,
}

impl Engram {
    /// Each row is `id, type, title, content, project, topic_key`, as SQL.
    pub fn beside(vault: &Vault, rows: &[&str]) -> Self {
        let path = vault.outside("engram.db").to_str().unwrap().to_owned();
        let this = Self { connection: Connection::open(&path).unwrap(), path };
        this.sql("PRAGMA journal_mode = WAL;
            CREATE TABLE observations (
                id INTEGER PRIMARY KEY, sync_id TEXT, session_id TEXT DEFAULT 's', type TEXT, title TEXT, content TEXT,
                project TEXT, scope TEXT DEFAULT 'project', topic_key TEXT, novelty BLOB DEFAULT x'ff',
                revision_count INTEGER DEFAULT 1, duplicate_count INTEGER DEFAULT 1, deleted_at TEXT,
                created_at TEXT DEFAULT '2026-01-02 09:10:00', updated_at TEXT DEFAULT '2026-02-03 10:00:00');
            CREATE TABLE memory_relations (source_id, target_id, relation, judgment_status);");
        this.add(rows);
        this
    }

    pub fn add(&self, rows: &[&str]) {
        let values = rows.join("), (");
        self.sql(&format!("INSERT INTO observations (id, type, title, content, project, topic_key) VALUES ({values})"));
    }

    pub fn sql(&self, sql: &str) {
        self.connection.execute_batch(sql).unwrap();
    }
}

impl Vault {
    /// The report, in which every row must be accounted for.
    #[track_caller]
    pub fn import(&self, arguments: &[&str]) -> Value {
        let run = Run::of(&mut self.command(&[&["import", "--json"], arguments].concat()));
        let report = run.json();
        let count = |field: &str| {
            report[field].as_u64().or(report[field].as_array().map(|list| list.len() as u64))
        };
        let counts = ["created", "updated", "unchanged", "skipped", "conflicts"].map(count);
        assert_eq!(
            counts.into_iter().sum::<Option<u64>>(),
            Some(report["rows"].as_u64().unwrap_or(u64::MAX)),
            "{run:?}"
        );
        run.exits(if count("conflicts") == Some(0) { 0 } else { 3 });
        report
    }
}

/// `created updated unchanged`, and the codes of the rest.
pub fn tally(report: &Value) -> String {
    let mut codes =
        [super::column(&report["skipped"], "code"), super::column(&report["conflicts"], "code")]
            .concat();
    codes.sort();
    format!(
        "{} {} {} {}",
        report["created"],
        report["updated"],
        report["unchanged"],
        codes.join(" ")
    )
    .trim_end()
    .into()
}
