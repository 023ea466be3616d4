//! The rows for made-up vaults: what ten times the notes cost.

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::floors::Floors;
use crate::support::generated::Dice;
use crate::support::process::{Watcher, milliseconds};
use crate::support::{Result, Scratch, generated};
use crate::{QUICK_RUNS, SETTLE, SLOW_RUNS, medians, print_amount, print_ratio, verdict};

const SIZES: [usize; 2] = [10_000, 100_000];
/// Else the wait for quiet, which is the same at any size, would hide the work.
const CONFIG: &str = "watch: {generateAfterSeconds: 0.05}\n";
/// Among the eighty commonest words, and the ten thousandth.
pub const COMMON_WORD: &str = "knowledge";
pub const RARE_WORD: usize = 10_000;

pub fn make_vaults(sizes: [usize; 2]) -> Result<[Floors; 2]> {
    let vaults = [Floors(Scratch::new()?), Floors(Scratch::new()?)];
    for (Floors(scratch), size) in vaults.iter().zip(sizes) {
        generated::write(&scratch.vault, size)?;
        fs::create_dir(scratch.vault.join(".lorekeep"))?;
        fs::write(scratch.vault.join(".lorekeep/config.yaml"), CONFIG)?;
    }
    sleep(SETTLE);
    Ok(vaults)
}

pub fn run() -> Result<()> {
    let vaults = make_vaults(SIZES)?;
    let compare = |step: &str, runs, work: &dyn Fn(usize) -> Result<f64>, target| -> Result<()> {
        let [small, large] = medians(runs, [&|| work(0), &|| work(1)])?;
        print_ratio(&format!("100,000 notes: {step}"), large, ("10,000", small), target);
        Ok(())
    };
    let (ours, peak) = (|size: usize| &vaults[size].0, Cell::new(0.0_f64));
    let cold = |size| {
        let cost = ours(size).cold_sync()?;
        peak.set(peak.get().max(cost.peak_megabytes));
        Ok(cost.milliseconds)
    };
    compare("cold `sync`", 3, &cold, Some(12.0))?;
    print_amount("100,000 notes: its peak memory", peak.get(), " MB", 500.0);
    compare("`search`", SLOW_RUNS, &|size| ours(size).run(&["search", COMMON_WORD]), None)?;
    if vaults[0].has("rg") {
        compare(
            "`rg -il`",
            SLOW_RUNS,
            &|size| vaults[size].run("rg", &["-il", COMMON_WORD, "."]),
            None,
        )?;
    }

    let watchers = [ours(0).watch_without_models()?, ours(1).watch_without_models()?];
    sleep(SETTLE);
    for (name, query) in [("a rare", generated::word(RARE_WORD)), ("a common", COMMON_WORD.into())]
    {
        let step = format!("`search` for {name} word, with a watcher");
        compare(&step, QUICK_RUNS, &|size| ours(size).run(&["search", &query]), Some(2.0))?;
    }
    let count = Cell::new(0);
    let change = |size: usize, file: &dyn Fn(usize) -> Result<(String, String)>| {
        let (path, text) = file(count.replace(count.get() + 1))?;
        let path = ours(size).vault.join(path);
        fs::create_dir_all(path.parent().ok_or("no folder")?)?;
        until_written(&watchers[size], || Ok(fs::write(&path, &text)?))
    };
    let edit = |size| {
        change(size, &|number| {
            let path = generated::path(number);
            Ok((
                path.clone(),
                fs::read_to_string(ours(size).vault.join(path))? + "One more line.\n",
            ))
        })
    };
    let like_any = |size: usize, note| {
        (generated::path(note), generated::text(note, SIZES[size], &mut Dice(note as u64)))
    };
    let create = |size| change(size, &|number| Ok(like_any(size, SIZES[1] + number / 2)));
    // Before any edit, since a watcher reads every row of the catalog for its first layout.
    compare("the first new note, until it is on its maps", 1, &create, None)?;
    compare("each further one", QUICK_RUNS, &create, Some(2.0))?;
    compare("an edit, until it is logged", QUICK_RUNS, &edit, Some(2.0))?;
    let rewrite = |size| change(size, &|number| Ok(like_any(size, number / 2)));
    compare("a note rewritten, with other tags, likewise", QUICK_RUNS, &rewrite, Some(2.0))?;
    sleep(SETTLE);
    let [small, large] = [watchers[0].resident_megabytes()?, watchers[1].resident_megabytes()?];
    let target = verdict(large, 100.0, " MB");
    println!(
        "| 100,000 notes: the watcher, resident | {large:.0} MB | 10,000: {small:.0} MB | {:.2} | {target} |",
        large / small
    );

    for (size, watcher) in watchers.iter().enumerate() {
        until_written(watcher, || add_blocks(&ours(size).vault))?;
    }
    // Their notes must have gone quiet before they are filled.
    sleep(SETTLE * 3);
    compare("an edit, with 100 live blocks", QUICK_RUNS, &edit, Some(2.0))
}

/// Lists, property queries, text queries and tables, each of a tag or a word of middling frequency.
fn add_blocks(vault: &Path) -> Result<()> {
    for number in 0..100 {
        let word = generated::word(100 + number);
        let words = match number % 4 {
            0 => format!("tag={word}"),
            1 => format!("query=[tags:{word}] sort=-created limit=20"),
            2 => format!("query={}", generated::word(RARE_WORD + number)),
            _ => format!("query=tag:{word} columns=created,kind"),
        };
        let block = format!("<!-- lorekeep:begin {words} -->\n<!-- lorekeep:end -->\n");
        fs::write(vault.join(format!("Block {number}.md")), block)?;
    }
    Ok(())
}

/// From the save until the watcher has written its generated notes.
pub fn until_written(watcher: &Watcher, save: impl Fn() -> Result<()>) -> Result<f64> {
    // It looks once more at what it wrote itself.
    sleep(Duration::from_millis(150));
    watcher.events.try_iter().for_each(drop);
    let start = Instant::now();
    save()?;
    watcher.wait_for("wrote")?;
    Ok(milliseconds(start.elapsed()))
}
