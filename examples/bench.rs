//! Times whole `lorekeep` processes on a copy of a vault, beside the least that the job could cost.
//!
//! ```text
//! cargo build --release && cargo run --release --example bench -- VAULT [QUERY]
//! ```
//!
//! With `LOREKEEP_MODELS` set, it then embeds the vault and times the uses of vectors.

mod support;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use support::{Result, Scratch};
use walkdir::WalkDir;

/// Each figure is the median of this many runs, taken in turn with its floor's.
const SLOW_RUNS: usize = 5;
const QUICK_RUNS: usize = 21;

/// Files younger than three seconds are read again by design, which is not the steady state.
const SETTLE: Duration = Duration::from_secs(4);

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let source = PathBuf::from(arguments.next().ok_or("usage: bench VAULT [QUERY]")?);
    let query = arguments.next().unwrap_or_else(|| "knowledge".into());
    let bench = Scratch::new()?;
    bench.copy(&source)?;
    bench.open_all_to_recall()?;
    std::thread::sleep(SETTLE);

    println!("| Step | Lorekeep | Floor | Ratio |\n|---|--:|---|--:|");
    row("cold `sync`", SLOW_RUNS, || bench.cold_sync(), "bare FTS5 load", || bench.load_fts5())?;
    let find = || {
        time(Command::new("find").arg(&bench.vault).args(["-name", "*.md", "-size", "+1000000"]))
    };
    row("unchanged `sync`", QUICK_RUNS, || bench.run(&["sync"]), "`find` with stat", find)?;
    row(
        "`search`, no watcher",
        QUICK_RUNS,
        || bench.run(&["search", &query]),
        "`find` with stat",
        find,
    )?;
    let prompt = format!("How do links between notes help a digital garden of {query} grow?");
    let pasted: String =
        (0..60_000).map(|line| format!("{line} at garden::notes::link\n")).collect();
    let huge = format!("{prompt}\n{}", &pasted[..1 << 20]);
    for (step, event, prompt) in [
        ("a prompt", "UserPromptSubmit", &prompt),
        ("a 1 MB prompt", "UserPromptSubmit", &huge),
        ("a start", "SessionStart", &prompt),
    ] {
        let step = format!("`hook`, no watcher: {step}");
        row(&step, QUICK_RUNS, || bench.hook(event, prompt), "`find` with stat", find)?;
    }
    let saves = std::cell::Cell::new(0);
    let save = || {
        let word = blake3::hash(&[saves.replace(saves.get() + 1)]).to_hex();
        let words: Vec<_> = (0..8).map(|part| format!("w{}", &word[part * 8..][..8])).collect();
        let text =
            format!("Knowledge of a garden grows by links between notes: {}.", words.join(" "));
        bench.run(&["save", &text, "--title", &words[0], "--kind", "learning", "--tag", "notes"])
    };
    row("`save`, no watcher, no git", QUICK_RUNS, save, "`find` with stat", find)?;
    row("`audit`", SLOW_RUNS, || bench.run(&["audit"]), "cold `sync`", || bench.cold_sync())?;
    if std::env::var_os("LOREKEEP_MODELS").is_none() {
        return Ok(());
    }
    row("first `embed`", 1, || bench.run(&["embed"]), "bare FTS5 load", || bench.load_fts5())?;
    for mode in ["hybrid", "deep"] {
        let search = || bench.run(&["search", &prompt, "--mode", mode]);
        row(&format!("{mode} `search`, no watcher"), QUICK_RUNS, search, "`find` with stat", find)?;
    }
    let hook = || bench.hook("UserPromptSubmit", &prompt);
    row("`hook` with models, no deadline", QUICK_RUNS, hook, "`find` with stat", find)
}

fn row(
    step: &str,
    runs: usize,
    ours: impl Fn() -> Result<Duration>,
    floor_name: &str,
    floor: impl Fn() -> Result<Duration>,
) -> Result<()> {
    let (our_times, floor_times): (Vec<_>, Vec<_>) =
        (0..runs).map(|_| Ok((ours()?, floor()?))).collect::<Result<_>>()?;
    let (ours, floor) = (median_milliseconds(our_times), median_milliseconds(floor_times));
    println!("| {step} | {ours:.0} ms | {floor_name}: {floor:.0} ms | {:.2} |", ours / floor);
    Ok(())
}

fn median_milliseconds(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

fn time(command: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    let output =
        command.stdout(Stdio::null()).output().map_err(|error| format!("{command:?}: {error}"))?;
    // 3 is an audit with findings.
    let has_findings =
        output.status.code() == Some(3) && command.get_args().any(|word| word == "audit");
    if !output.status.success() && !has_findings {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(start.elapsed())
}

impl Scratch {
    fn run(&self, arguments: &[&str]) -> Result<Duration> {
        time(&mut self.command(arguments))
    }

    /// A conversation of its own each time, so that notes are injected and their uses counted.
    fn hook(&self, name: &str, prompt: &str) -> Result<Duration> {
        let conversation = format!("{:?}", Instant::now());
        let event = serde_json::json!({"hook_event_name": name, "session_id": conversation, "prompt": prompt});
        let file = self.folder.path().join("event.json");
        fs::write(&file, event.to_string())?;
        time(self.command(&["hook", "--deadline-ms", "60000"]).stdin(fs::File::open(file)?))
    }

    /// With no index and no generated notes.
    fn cold_sync(&self) -> Result<Duration> {
        if self.home.exists() {
            self.run(&["clean", "--logs"])?;
            fs::remove_dir_all(&self.home)?;
        }
        self.run(&["sync"])
    }

    /// Walks, reads and inserts every note in one transaction, with no parsing.
    fn load_fts5(&self) -> Result<Duration> {
        let file = self.folder.path().join("fts5.sqlite");
        let _ = fs::remove_file(&file);
        let start = Instant::now();
        let database = rusqlite::Connection::open(&file)?;
        database.execute_batch("CREATE VIRTUAL TABLE notes USING fts5(path, body, tokenize = 'porter unicode61'); BEGIN")?;
        let mut insert = database.prepare("INSERT INTO notes VALUES (?, ?)")?;
        let generated = self.vault.join("Lorekeep");
        for entry in
            WalkDir::new(&self.vault).into_iter().filter_entry(|entry| entry.path() != generated)
        {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| extension == "md") {
                insert.execute((
                    path.to_string_lossy(),
                    String::from_utf8_lossy(&fs::read(&path)?),
                ))?;
            }
        }
        database.execute_batch("COMMIT")?;
        Ok(start.elapsed())
    }
}
