//! Writes the answer to a block's query or base: a list, a table or tasks, perhaps in groups.

use super::entries::{self, NO_MATCH};
use super::link::Linker;
use super::roster::Item;
use super::seal::sealed;
use crate::markdown::text::{self, paragraphs};
use crate::model::{NoteMeta, NotePath, shorten};
use crate::ops::bases::Part;

pub const NO_TASKS: &str = "No open tasks.";
pub const NO_QUERY: &str = "Type a search into this note's `query` property.";
pub const UNFILLED: &str = "This block cannot be filled: ";

/// In characters.
const LONGEST_CELL: usize = 300;

pub enum ViewAnswer {
    /// The note's `query` property is empty.
    Unasked,
    /// The query or the base has this fault.
    Fault(String),
    Rows {
        groups: Vec<ViewGroup>,
        /// Lines below the rows, each a label and a value.
        summaries: Vec<(String, Vec<Part>)>,
        /// How many rows were left out that the block's own `limit` would have let in.
        more: usize,
    },
}

pub struct ViewGroup {
    /// Empty for rows in no group.
    pub heading: String,
    pub rows: ViewRows,
}

pub enum ViewRows {
    Notes(Vec<NoteMeta>),
    Table {
        labels: Vec<String>,
        rows: Vec<Vec<Vec<Part>>>,
    },
    /// Each task's words, and the path and title of its note.
    Tasks(Vec<(String, NotePath, String)>),
}

pub fn content(linker: &Linker, answer: ViewAnswer) -> String {
    let (groups, summaries, more) = match answer {
        ViewAnswer::Unasked => return format!("{NO_QUERY}\n"),
        ViewAnswer::Fault(cause) => return format!("{UNFILLED}{}\n", text::prose(&cause)),
        ViewAnswer::Rows { groups, summaries, more } => (groups, summaries, more),
    };
    let (is_bare_list, noun, if_empty) = match groups.first().map(|it| &it.rows) {
        Some(ViewRows::Tasks(_)) => (false, "task", NO_TASKS),
        Some(ViewRows::Table { .. }) => (false, "note", NO_MATCH),
        _ => (groups.iter().all(|it| it.heading.is_empty()), "note", NO_MATCH),
    };
    let mut parts = Vec::new();
    for ViewGroup { heading, rows } in groups {
        let rows = lines(linker, rows);
        parts.extend(
            (!heading.is_empty() && !rows.is_empty())
                .then(|| format!("### {}", text::prose(&heading))),
        );
        parts.push(rows);
    }
    if parts.iter().all(String::is_empty) {
        return format!("{if_empty}\n");
    }
    let summary = |(label, value): &(String, Vec<Part>)| {
        format!("- {}: {}\n", text::at_line_start(text::prose(label)), cell(linker, value))
    };
    parts.push(summaries.iter().map(summary).collect());
    parts.extend((more > 0).then(|| text::and_more(more, noun)));
    // Obsidian shows a table only between blank lines.
    if is_bare_list { paragraphs(parts) } else { sealed(format!("\n{}\n", paragraphs(parts))) }
}

fn lines(linker: &Linker, rows: ViewRows) -> String {
    match rows {
        ViewRows::Notes(notes) => {
            let items: Vec<Item> = notes.iter().map(Item::alone).collect();
            entries::list(linker, &Vec::from_iter(&items), None)
        }
        // A real box would invite a tick that reaches no task, and plugins would count it twice.
        ViewRows::Tasks(tasks) => (tasks.iter())
            .map(|(words, path, title)| {
                format!("- ☐ {} ({})\n", prose(words), linker.mention(path, title))
            })
            .collect(),
        ViewRows::Table { rows, .. } if rows.is_empty() => String::new(),
        ViewRows::Table { labels, rows } => {
            let line = |cells: Vec<String>| {
                format!(
                    "| {} |\n",
                    cells.iter().map(|it| it.replace('|', "\\|")).collect::<Vec<_>>().join(" | ")
                )
            };
            let head =
                [labels.iter().map(|it| prose(it)).collect(), vec!["---".into(); labels.len()]];
            let rows = rows.iter().map(|row| row.iter().map(|it| cell(linker, it)).collect());
            head.into_iter().chain(rows).map(line).collect()
        }
    }
}

fn cell(linker: &Linker, parts: &[Part]) -> String {
    let part = |part: &Part| match part {
        Part::Text(words) => {
            let space = |is_there: bool| if is_there { " " } else { "" };
            [space(words.starts_with(' ')), &prose(words), space(words.ends_with(' '))].concat()
        }
        Part::Link { path, label } => linker.mention(path, label),
    };
    let mut written = String::new();
    for next in parts.iter().map(part) {
        // Text must not join what follows into an embed, a comment or a highlight.
        let is_joined = written.ends_with(['!', '%', '=']) && next.starts_with(['[', '%', '=']);
        written.extend([if is_joined { " " } else { "" }, &next]);
    }
    written
}

fn prose(words: &str) -> String {
    text::escape(&shorten(&text::one_line(words), LONGEST_CELL))
}
