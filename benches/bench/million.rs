//! The rows for a million made-up notes, against 100,000.

use std::cell::Cell;
use std::fs;
use std::thread::sleep;

use crate::scale::{COMMON_WORD, RARE_WORD, make_vaults, until_written};
use crate::support::generated::Dice;
use crate::support::{Result, generated};
use crate::{QUICK_RUNS, SETTLE, SLOW_RUNS, medians, print_ratio};

const SIZES: [usize; 2] = [100_000, 1_000_000];

pub fn run() -> Result<()> {
    let vaults = make_vaults(SIZES)?;
    let ours = |size: usize| &vaults[size].0;
    let print = |step: &str, [small, large]: [f64; 2]| {
        print_ratio(&format!("a million notes: {step}"), large, ("100,000", small), None);
    };
    let print_memory = |step: &str, [small, large]: [f64; 2]| {
        let ratio = large / small;
        println!(
            "| a million notes: {step} | {large:.0} MB | 100,000: {small:.0} MB | {ratio:.2} |  |"
        );
    };
    let cold = [ours(0).cold_sync()?, ours(1).cold_sync()?];
    print("cold `sync`", cold.each_ref().map(|it| it.milliseconds));
    print_memory("its peak memory", cold.map(|it| it.peak_megabytes));

    let watchers = [ours(0).watch_without_models()?, ours(1).watch_without_models()?];
    let resident = || -> Result<[f64; 2]> {
        sleep(SETTLE * 2);
        Ok([watchers[0].resident_megabytes()?, watchers[1].resident_megabytes()?])
    };
    print_memory("the watcher after its start, resident", resident()?);
    for (name, query) in [("a rare", generated::word(RARE_WORD)), ("a common", COMMON_WORD.into())]
    {
        let search = |size| ours(size).run(&["search", &query]);
        let times = medians(QUICK_RUNS, [&|| search(0), &|| search(1)])?;
        print(&format!("`search` for {name} word, with a watcher"), times);
    }
    let count = Cell::new(0);
    let next = || count.replace(count.get() + 1);
    let create = |size: usize| {
        let note = SIZES[1] + next();
        let text = generated::text(note, SIZES[size], &mut Dice(note as u64));
        let file = ours(size).vault.join(generated::path(note));
        until_written(&watchers[size], || Ok(fs::write(&file, &text)?))
    };
    print("the first new note, until it is on its maps", [create(0)?, create(1)?]);
    print("each further one", medians(SLOW_RUNS, [&|| create(0), &|| create(1)])?);
    let edit = |size| {
        let (number, time) = (next(), Cell::new(0.0));
        sleep(SETTLE / 4);
        // The next edit must not meet this one's log being written.
        until_written(&watchers[size], || {
            ours(size).edit_and_find(&generated::path(number), number).map(|it| time.set(it))
        })?;
        Ok(time.get())
    };
    print("edit to searchable", medians(SLOW_RUNS, [&|| edit(0), &|| edit(1)])?);
    print_memory("the watcher after all that, resident", resident()?);
    Ok(())
}
