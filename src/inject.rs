//! The two things that tests may control from outside: time, and crashes.
//! Release builds contain neither switch.

use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};

/// The time that dates logs and history. Comparisons with file times use [`file_clock`].
pub fn now() -> ZonedDateTime {
    #[cfg(debug_assertions)]
    if let Some(time) = setting::<Timestamp>("LOREKEEP_TEST_NOW") {
        return time.to_zoned_datetime(TimeZone::system());
    }
    Timestamp::now().to_zoned_datetime(TimeZone::system())
}

/// The time that says whether a file is old enough for its fingerprint to be trusted.
pub fn file_clock() -> Timestamp {
    #[cfg(debug_assertions)]
    if let Some(age) = setting::<jiff::SignedDuration>("LOREKEEP_TEST_FILE_AGE") {
        return Timestamp::now() + age;
    }
    Timestamp::now()
}

/// Kills the process when `LOREKEEP_TEST_CRASH` names this step, or says how many to pass first.
#[cfg(debug_assertions)]
pub fn crash_point(step: &str) {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static PASSED: AtomicUsize = AtomicUsize::new(0);
    let Some(named) = setting::<String>("LOREKEEP_TEST_CRASH") else { return };
    if named == step || named.parse() == Ok(PASSED.fetch_add(1, Ordering::Relaxed)) {
        eprintln!("killed at {step}");
        // SAFETY: `raise` takes no pointer.
        #[cfg(unix)]
        #[expect(unsafe_code)]
        unsafe {
            libc::raise(libc::SIGKILL);
        }
        std::process::abort();
    }
}

#[cfg(not(debug_assertions))]
pub fn crash_point(_step: &str) {}

#[cfg(debug_assertions)]
fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok()?.parse().ok()
}
