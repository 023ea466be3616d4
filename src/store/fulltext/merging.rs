//! Keeps segments few. Merges run after a commit, not in the background, so that their input is
//! checked first and their errors are seen.

use tantivy::{Document, IndexWriter, SegmentMeta};

use super::error::Result;
use super::files;

/// Segments with this many live documents are merged only with each other, so that saving one note
/// seldom pays for rewriting thousands.
const LARGE_DOCS: u32 = 2_000;
/// Every segment adds to the time it takes to open the index and to look up a word.
const MAX_SMALL: usize = 5;
/// A first build of 100,000 notes stays below this, and so merges nothing.
const MAX_LARGE: usize = 16;
/// A segment joins a merge if it is at most this many times the size of the smaller ones together.
/// Each document is then rewritten only a logarithmic number of times.
const SIZE_RATIO: u32 = 2;
/// Fewer deleted documents than this are not worth a rewrite of their own.
const MIN_WASTED_DOCS: u32 = 100;

#[derive(Debug, Clone, Copy)]
struct Size {
    live: u32,
    deleted: u32,
}

/// When a commit's segments are merged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Merges {
    Now,
    /// Someone waits for the commit, and a watcher will merge after it.
    Later,
}

pub fn is_due(segments: &[SegmentMeta]) -> bool {
    next_merge(&sizes(segments)).is_some()
}

fn sizes(segments: &[SegmentMeta]) -> Vec<Size> {
    segments.iter().map(|it| Size { live: it.num_docs(), deleted: it.num_deleted_docs() }).collect()
}

/// Fails only for damage. An index that has no room for a merge is as right as before.
pub fn tidy<D: Document>(writer: &mut IndexWriter<D>) -> Result<()> {
    match merge_all(writer) {
        Err(error) if !error.is_damage() => {
            tracing::debug!("cannot merge segments now: {error}");
            Ok(writer.garbage_collect_files().wait().map(drop)?)
        }
        merged => merged,
    }
}

fn merge_all<D: Document>(writer: &mut IndexWriter<D>) -> Result<()> {
    loop {
        let segments = writer.index().searchable_segment_metas()?;
        let Some(chosen) = next_merge(&sizes(&segments)) else { return Ok(()) };
        let mut ids = Vec::new();
        for number in chosen {
            // A merge would give damaged bytes a fresh, valid checksum.
            files::check_segment(writer.index(), &segments[number])?;
            ids.push(segments[number].id());
        }
        // tantivy keeps the files of every segment that is still referred to.
        drop(segments);
        writer.merge(&ids).wait()?;
    }
}

fn next_merge(sizes: &[Size]) -> Option<Vec<usize>> {
    let is_wasteful = |size: &Size| size.deleted >= MIN_WASTED_DOCS && size.deleted >= size.live;
    if let Some(number) = sizes.iter().position(is_wasteful) {
        return Some(vec![number]);
    }
    let mut numbers: Vec<usize> = (0..sizes.len()).collect();
    numbers.sort_by_key(|&number| sizes[number].live);
    let (small, large) =
        numbers.split_at(numbers.partition_point(|&number| sizes[number].live < LARGE_DOCS));
    if small.len() > MAX_SMALL {
        let (mut count, mut total) = (0, 0);
        for &number in small {
            if count >= 2 && sizes[number].live > total * SIZE_RATIO {
                break;
            }
            count += 1;
            total += sizes[number].live;
        }
        return Some(small[..count].to_vec());
    }
    (large.len() > MAX_LARGE).then(|| large[..2].to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn whole(live: u32) -> Size {
        Size { live, deleted: 0 }
    }

    #[test]
    fn thousands_of_small_commits_leave_few_segments_and_rewrite_little() {
        const COMMITS: u32 = 20_000;
        let (mut sizes, mut rewritten) = (vec![whole(6_000); 2], 0);
        for _ in 0..COMMITS {
            sizes.push(whole(1));
            while let Some(mut chosen) = next_merge(&sizes) {
                chosen.sort_unstable();
                let live = chosen.iter().rev().map(|&number| sizes.remove(number).live).sum();
                rewritten += live;
                sizes.push(whole(live));
            }
            assert!(sizes.len() <= MAX_SMALL + MAX_LARGE);
        }
        assert!(rewritten < 20 * COMMITS, "{rewritten}");
    }

    #[test]
    fn a_half_deleted_segment_is_rewritten() {
        assert_eq!(next_merge(&[whole(5), Size { live: 900, deleted: 900 }]), Some(vec![1]));
        assert_eq!(next_merge(&[whole(5), Size { live: 900, deleted: 200 }]), None);
    }
}
