//! Choices that a seed repeats.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

/// `LOREKEEP_TEST_SEEDS=100..200` tries other seeds than a test's usual ones.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    std::env::var("LOREKEEP_TEST_SEEDS").map_or(usual, |text| {
        let (first, end) = text.split_once("..").expect("a range such as 100..200");
        first.parse().unwrap()..end.parse().unwrap()
    })
}

/// Runs `test` for each of [`seeds`], several at once, and names those that fail.
pub fn each_seed(usual: Range<u64>, test: impl Fn(u64) + Sync) {
    const MOST_FAILURES: usize = 3;
    let (waiting, failed) = (Mutex::new(seeds(usual)), Mutex::new(Vec::new()));
    let next = || waiting.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next().filter(|_| failed.lock().unwrap().len() < MOST_FAILURES) {
            if catch_unwind(AssertUnwindSafe(|| test(seed))).is_err() {
                failed.lock().unwrap().push(format!("LOREKEEP_TEST_SEEDS={seed}..{}", seed + 1));
            }
        }
    };
    // More than the cores, since much of the time is spent waiting for the disk.
    let threads = std::thread::available_parallelism().unwrap().get() * 2;
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "repeat the failures with:\n{}", failed.join("\n"));
}

/// A chain of hashes, so a seed means the same history on every platform.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        let hash = blake3::hash(&self.0.to_le_bytes());
        self.0 = u64::from_le_bytes(*hash.as_bytes().first_chunk().unwrap());
        (self.0 % bound as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}
