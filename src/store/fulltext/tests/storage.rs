//! Commits, merges, other processes and damage.

use std::fs;
use std::time::SystemTime;

use proptest::prelude::*;

use super::*;
use crate::store::fulltext::search::Results;

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_none_or(|ending| ending != "lock")).collect()
}

fn copy(from: &Path) -> TempDir {
    let to = TempDir::new().unwrap();
    for file in files_in(from) {
        fs::copy(&file, to.path().join(file.file_name().unwrap())).unwrap();
    }
    to
}

#[test]
fn a_folder_goes_from_no_index_to_a_token_and_back() {
    let parent = TempDir::new().unwrap();
    let folder = parent.path().join("index");
    assert!(Fulltext::open(&folder).unwrap().is_none());
    assert_eq!(Fulltext::token_in(&folder).unwrap(), None);

    drop(Fulltext::create(&folder).unwrap());
    let index = Fulltext::open(&folder).unwrap().unwrap();
    assert!(
        index.search(&Query::parse("kiln"), &LabelFilter::default()).unwrap().matches.is_empty()
    );
    for token in ["first", "second"] {
        let batch = Batch::begin(&folder).unwrap();
        batch.add(Prepared::new(body(1, "kiln"))).unwrap();
        batch.commit(token, Merges::Now).unwrap();
        assert_eq!(Fulltext::token_in(&folder).unwrap().as_deref(), Some(token));
    }
    Fulltext::create(&folder).unwrap();
    assert_eq!(Fulltext::token_in(&folder).unwrap(), None);
    assert!(Fulltext::open(&folder).unwrap().unwrap().digests().unwrap().is_empty());
}

#[test]
fn a_dropped_batch_changes_nothing() {
    let mut fixture = Fixture::of_bodies(&["kiln"]);
    let batch = Batch::begin(fixture.folder.path()).unwrap();
    batch.remove(0);
    (1..600).for_each(|id| batch.add(Prepared::new(body(id, "kiln"))).unwrap());
    drop(batch);
    fixture.change(&[], []);
    assert_eq!(fixture.ranked("kiln"), [0]);
}

#[test]
fn changes_apply_in_order_across_groups_and_threads() {
    let mut fixture = Fixture::new([]);
    let batch = Batch::begin(fixture.folder.path()).unwrap();
    for step in 0..6_000 {
        batch.remove(step % 1_000);
        batch.add(Prepared::new(body(step % 1_000, &format!("round{}", step / 1_000)))).unwrap();
    }
    batch.commit("token", Merges::Now).unwrap();
    fixture.change(&[], []);
    assert_eq!((fixture.ranked("round").len(), fixture.ranked("round5").len()), (1_000, 1_000));
}

#[test]
fn a_commit_that_crashed_before_its_last_step_can_be_repeated() {
    let mut fixture = Fixture::of_bodies(&["oak", "elm"]);
    let before = copy(fixture.folder.path());
    fixture.change(&[0], [body(0, "ash")]);
    fs::copy(before.path().join("meta.json"), fixture.folder.path().join("meta.json")).unwrap();
    fixture.change(&[0], [body(0, "ash")]);
    fixture.check(&[("oak", &[]), ("ash elm", &[0, 1])]);
}

#[test]
fn readers_open_while_small_commits_merge_and_collect_files() {
    const COMMITS: u64 = 40;
    let mut fixture = Fixture::of_bodies(&["kiln"]);
    let folder = fixture.folder.path().to_owned();
    let writer = std::thread::spawn(move || {
        (1..=COMMITS).for_each(|id| fixture.change(&[0], [body(0, "kiln"), body(id, "clay")]));
        fixture
    });
    while !writer.is_finished() {
        let index = Fulltext::open(&folder).unwrap().unwrap();
        let results = index.search(&Query::parse("kiln"), &LabelFilter::default()).unwrap();
        assert_eq!(results.matches.len(), 1);
    }
    let fixture = writer.join().unwrap();
    assert_eq!(fixture.ranked("clay").len() as u64, COMMITS);
    assert_eq!(Fulltext::token_in(&folder).unwrap().as_deref(), Some("token"));
    let segments = fixture.index.snapshot.segments.len();
    assert!(segments <= 5 && files_in(&folder).len() <= segments * 7 + 1);
}

#[test]
fn merges_that_were_left_are_made_up_and_change_no_answer() {
    let folder = TempDir::new().unwrap();
    drop(Fulltext::create(folder.path()).unwrap());
    for id in 0..8 {
        let batch = Batch::begin(folder.path()).unwrap();
        batch.add(Prepared::new(body(id, "kiln"))).unwrap();
        batch.commit("token", Merges::Later).unwrap();
    }
    let before = Fulltext::open(folder.path()).unwrap().unwrap();
    assert_eq!(before.snapshot.segments.len(), 8);
    Fulltext::tidy(folder.path()).unwrap();
    let after = Fulltext::open(folder.path()).unwrap().unwrap();
    assert!(after.snapshot.segments.len() <= 5);
    assert_eq!(after.digests().unwrap(), before.digests().unwrap());
    assert_eq!(Fulltext::token_in(folder.path()).unwrap().as_deref(), Some("token"));
}

#[test]
fn what_a_crash_left_is_removed_by_the_next_commit() {
    let mut fixture = Fixture::of_bodies(&["kiln"]);
    let strays = ["0123.idx", ".tmpA1b2C3"].map(|name| fixture.folder.path().join(name));
    strays.iter().for_each(|file| fs::write(file, "half").unwrap());
    fixture.change(&[], [body(1, "kiln")]);
    assert!(strays.iter().all(|file| !file.exists()));
    fixture.check(&[("kiln", &[0, 1])]);
}

#[test]
fn digests_tell_every_difference_but_the_id() {
    let documents = [
        body(0, "oak elm"),
        body(1, "elm oak"),
        body(2, "oak-elm"),
        Document { headings: strings(&["oak elm"]), ..body(3, "") },
        Document { labels: strings(&["a"]), ..body(4, "oak elm") },
        body(5, "oak elm"),
        body(5, "oak elm"),
        body(6, ""),
        body(7, "oak elm"),
    ];
    let digests = Fixture::new(documents).index.digests().unwrap();
    assert_eq!(digests[&0], digests[&7]);
    assert_eq!(digests.values().collect::<std::collections::BTreeSet<_>>().len(), 7);
}

/// Two segments, one with deletions.
fn fixture_to_damage() -> Fixture {
    let mut fixture = Fixture::new((0..200).map(|id| body(id, &format!("fired clay kiln{id}"))));
    fixture.change(&[0], [body(0, "fired clay")]);
    fixture
}

fn garble_middle(file: &Path) {
    let mut bytes = fs::read(file).unwrap();
    // Leaves the footer, so that only the checksum can tell.
    let end = bytes.len().saturating_sub(110).max(1);
    bytes[end / 3..end].iter_mut().for_each(|byte| *byte ^= 0xa5);
    fs::write(file, bytes).unwrap();
}

#[test]
fn damage_to_any_file_is_reported_as_damage() {
    let damages: [fn(&Path); 6] = [
        |file| fs::write(file, "").unwrap(),
        |file| fs::write(file, "short").unwrap(),
        |file| fs::write(file, [0xa5; 4096]).unwrap(),
        |file| fs::write(file, &fs::read(file).unwrap()[..50]).unwrap(),
        garble_middle,
        |file| fs::remove_file(file).unwrap(),
    ];
    let fixture = fixture_to_damage();
    for name in files_in(fixture.folder.path()) {
        for (number, damage) in damages.iter().enumerate() {
            let folder = copy(fixture.folder.path());
            let file = folder.path().join(name.file_name().unwrap());
            damage(&file);
            // Without `meta.json` there is no index.
            if file.ends_with("meta.json") && !file.exists() {
                continue;
            }
            let opening = Fulltext::open(folder.path()).err();
            let writing = Batch::begin(folder.path()).err();
            for error in [opening, writing] {
                assert!(error.is_some_and(|error| error.is_damage()), "{name:?}, damage {number}");
            }
        }
    }
    fs::write(fixture.folder.path().join("meta.json"), "{}").unwrap();
    assert!(Fulltext::token_in(fixture.folder.path()).unwrap_err().is_damage());
    Fulltext::create(fixture.folder.path()).unwrap().commit("mended", Merges::Now).unwrap();
}

#[test]
fn damage_that_leaves_no_timestamp_never_panics_and_fails_the_digests() {
    let fixture = fixture_to_damage();
    let is_of_segment = |file: &PathBuf| file.extension().is_some_and(|ending| ending != "json");
    for name in files_in(fixture.folder.path()).into_iter().filter(is_of_segment) {
        let folder = copy(fixture.folder.path());
        let file = folder.path().join(name.file_name().unwrap());
        garble_middle(&file);
        let handle = fs::File::options().write(true).open(&file).unwrap();
        handle.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let outcome = Fulltext::open(folder.path()).and_then(|index| {
            let index = index.unwrap();
            let searched =
                index.search(&Query::parse("\"fired clay\" kiln"), &LabelFilter::default());
            assert!(searched.err().is_none_or(|error| error.is_damage()), "{name:?}");
            index.digests()
        });
        assert!(outcome.unwrap_err().is_damage(), "{name:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(8))]

    #[test]
    fn an_index_kept_up_to_date_scores_exactly_like_a_rebuilt_one(
        commits in prop::collection::vec(prop::collection::vec((0..25_u64, prop::option::weighted(0.8, (WORDS, WORDS))), 1..8), 12),
    ) {
        let (mut kept, mut notes) = (Fixture::new([]), BTreeMap::new());
        for changes in commits {
            let changes: BTreeMap<_, _> = changes.into_iter().collect();
            for (&id, texts) in &changes {
                match texts {
                    Some((title, text)) => notes.insert(id, Document { titles: strings(&[title]), ..body(id, text) }),
                    None => notes.remove(&id),
                };
            }
            let ids: Vec<u64> = changes.into_keys().collect();
            kept.change(&ids, ids.iter().filter_map(|id| notes.get(id).cloned()));
        }
        let rebuilt = Fixture::new(notes.into_values());
        assert_eq!(kept.index.digests().unwrap(), rebuilt.index.digests().unwrap());
        for query in ["run", "running glaze kiln", "\"kiln run\" -clay", "kiln-run", "glaxe", "数据 glazed"] {
            let (left, right) = (kept.search(query), rebuilt.search(query));
            let seen = |results: &Results| -> Vec<_> {
                results.matches.iter().map(|it| (it.id, it.score, it.coverage, it.naming)).collect()
            };
            assert_eq!((seen(&left), left.corrections), (seen(&right), right.corrections), "{query}");
        }
    }
}

const WORDS: &str = "((run|runs|running|kiln|kilnRun|clay|glaze|glade|glazed|数据)[ -]){0,9}";
