//! Merges text line by line. Unlike git, it merges changes to neighbouring lines, and keeps what
//! both sides added at one place. Two changes to one line are a conflict.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

use super::{Merged, changed_side};

/// Past this, a diff is still right, but coarser, so that more may conflict.
const DIFF_TIMEOUT: Duration = Duration::from_secs(5);
/// The share of letter pairs from which a line counts as an edit of another.
const ALIKE: f64 = 0.5;

/// What stands where both sides changed the same lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnConflict {
    /// Both, between git's markers.
    Mark,
    KeepOurs,
}

/// Lines of the base, and what one side has in their place.
#[derive(Debug)]
struct Hunk<'a> {
    base: Range<usize>,
    new: &'a [&'a str],
    is_ours: bool,
}

/// Line ends are `\n`.
pub(super) fn merge(sides: [&str; 3], on_conflict: OnConflict) -> Merged {
    if let Some(text) = changed_side(sides) {
        return Merged::clean(text);
    }
    let [base, ours, theirs] = sides.map(split);
    let mut hunks = [hunks(&base, &ours, true), hunks(&base, &theirs, false)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>();
    hunks.sort_by_key(|hunk| (hunk.base.start, hunk.base.end));

    let (mut lines, mut is_clean, mut done, mut rest) = (Vec::new(), true, 0, &hunks[..]);
    while let Some(first) = rest.first() {
        let mut range = first.base.clone();
        let overlaps = |hunk: &&Hunk| {
            let overlaps = hunk.base.start < range.end || hunk.base == range;
            range.end = if overlaps { range.end.max(hunk.base.end) } else { range.end };
            overlaps
        };
        let group;
        (group, rest) = rest.split_at(rest.iter().take_while(overlaps).count());
        lines.extend(&base[done..range.start]);
        done = range.end;
        let [ours, theirs] = [true, false].map(|is_ours| applied(&base, &range, group, is_ours));
        let old = &base[range];
        match (changed_side([old, &ours, &theirs]), on_conflict) {
            (Some(side), _) => lines.extend(side),
            // A template's empty bullet is only the place where both began to write.
            (None, _) if old.iter().all(|line| is_placeholder(line)) => {
                lines.extend(both(&theirs, &ours))
            }
            (None, OnConflict::KeepOurs) => {
                is_clean = false;
                lines.extend(ours);
            }
            (None, OnConflict::Mark) => {
                is_clean = false;
                lines.extend(
                    [&["<<<<<<< ours"], &ours[..], &["======="], &theirs, &[">>>>>>> theirs"]]
                        .concat(),
                );
            }
        }
    }
    lines.extend(&base[done..]);
    let is_terminated = changed_side(sides.map(|text| text.ends_with('\n'))) == Some(true);
    let end = if is_terminated && !lines.is_empty() { "\n" } else { "" };
    Merged { text: lines.join("\n") + end, is_clean }
}

/// The lines that two texts with no common version share, as two notes from one template do.
/// Blank lines and fences alone do not count, since they would shuffle the paragraphs.
pub(super) fn shared(ours: &str, theirs: &str) -> String {
    let (ours, theirs) = (split(ours), split(theirs));
    let runs = diff(&ours, &theirs).into_iter().filter(|op| op.tag() == DiffTag::Equal);
    let runs =
        runs.map(|op| &ours[op.old_range()]).filter(|run| run.iter().any(|it| has_words(it)));
    runs.flatten().flat_map(|line| [line, "\n"]).collect()
}

/// Whether some line of one looks like another wording of a line of the other.
pub(super) fn has_rewording(ours: &str, theirs: &str) -> bool {
    let (ours, theirs) = (split(ours), split(theirs));
    diff(&ours, &theirs).iter().filter(|op| op.tag() == DiffTag::Replace).any(|op| {
        let (old, new) = (&ours[op.old_range()], &theirs[op.new_range()]);
        likeness(old.iter().zip(new)).max(likeness(old.iter().rev().zip(new.iter().rev()))) > ALIKE
    })
}

fn split(text: &str) -> Vec<&str> {
    text.split_terminator('\n').collect()
}

fn diff(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let deadline = Some(Instant::now() + DIFF_TIMEOUT);
    similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, deadline)
}

/// As small as they can be told apart, so that as few as possible overlap.
fn hunks<'a>(base: &[&str], side: &'a [&'a str], is_ours: bool) -> Vec<Hunk<'a>> {
    let mut hunks = Vec::new();
    let mut add = |base: Range<usize>, new: &'a [&'a str]| match new {
        [] => hunks.extend(base.map(|at| Hunk { base: at..at + 1, new, is_ours })),
        _ => hunks.push(Hunk { base, new, is_ours }),
    };
    for op in diff(base, side).into_iter().filter(|op| op.tag() != DiffTag::Equal) {
        let (range, new) = (op.old_range(), &side[op.new_range()]);
        let (old, paired) = (&base[range.clone()], range.len().min(new.len()));
        let at_start = likeness(old.iter().zip(new));
        let at_end = likeness(old.iter().rev().zip(new.iter().rev()));
        if old.len() == new.len() || at_start > ALIKE && at_start >= at_end {
            (0..paired).for_each(|at| add(range.start + at..range.start + at + 1, &new[at..=at]));
            add(range.start + paired..range.end, &new[paired..]);
        } else if at_end > ALIKE {
            let (first, (added, edited)) = (range.end - paired, new.split_at(new.len() - paired));
            add(range.start..first, added);
            (0..paired).for_each(|at| add(first + at..first + at + 1, &edited[at..=at]));
        } else {
            add(range, new);
        }
    }
    hunks
}

/// That of the least alike pair; zero if there is none.
fn likeness<'a>(pairs: impl Iterator<Item = (&'a &'a str, &'a &'a str)>) -> f64 {
    pairs.map(|(old, new)| strsim::sorensen_dice(old, new)).reduce(f64::min).unwrap_or(0.0)
}

fn applied<'a>(
    base: &[&'a str],
    range: &Range<usize>,
    group: &[Hunk<'a>],
    is_ours: bool,
) -> Vec<&'a str> {
    let (mut lines, mut done) = (Vec::new(), range.start);
    for hunk in group.iter().filter(|hunk| hunk.is_ours == is_ours) {
        lines.extend(base[done..hunk.base.start].iter().chain(hunk.new));
        done = hunk.base.end;
    }
    lines.extend(&base[done..range.end]);
    lines
}

/// What two sides added at one place. Each stays in one piece; an opening that they share, such
/// as the day's heading, stands once.
fn both<'a>(first: &[&'a str], second: &[&'a str]) -> Vec<&'a str> {
    let is_within = |part: &[&str], whole: &[&str]| {
        let mut whole = whole.iter();
        part.iter().all(|line| whole.any(|other| other == line))
    };
    if is_within(first, second) {
        return second.to_vec();
    }
    if is_within(second, first) {
        return first.to_vec();
    }
    let alike = first.iter().zip(second).take_while(|(one, other)| one == other && !is_fence(one));
    let opening = &first[..alike.count()];
    let repeated = opening.iter().rposition(|line| has_words(line)).map_or(0, |last| last + 1);
    [first, &second[repeated..]].concat()
}

fn is_fence(line: &str) -> bool {
    ["```", "~~~", "$$"].iter().any(|fence| line.trim_start().starts_with(fence))
}

fn has_words(line: &str) -> bool {
    line.contains(char::is_alphanumeric) && !is_fence(line)
}

fn is_placeholder(line: &str) -> bool {
    ["", "-", "*", "+", "- [ ]", "* [ ]", "1.", ">"].contains(&line.trim())
}
