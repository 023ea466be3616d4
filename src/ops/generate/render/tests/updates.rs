//! A roster that is updated in steps gives the same pages as one that is built anew.

use proptest::prelude::*;

use super::*;

/// What a watcher holds, and the pages that lie in its vault.
#[derive(Default)]
struct Kept {
    notes: SortedNotes,
    files: Resolver,
    worded: RenderCache,
    pages: BTreeMap<NotePath, String>,
}

impl Kept {
    /// Returns the names of the pages that had to be rendered.
    fn update(&mut self, vault: &Vault, changed: &[NotePath]) -> Vec<String> {
        let files: BTreeSet<NotePath> = vault.files().collect();
        changed.iter().for_each(|path| self.files.set(path, files.contains(path)));
        let notes = vault.notes.iter().filter(|note| changed.contains(&note.path));
        self.notes.replace(changed, notes.cloned().map(Entry::from).collect());
        let Pages { worded, unchanged } = vault.view_with(&self.notes, &self.files, |input| {
            let held = |path: &_| {
                self.pages.get(path).map(|it| ContentHash::of(crate::markdown::notice::on_page(it)))
            };
            input.pages(&mut self.worded, held, &|_| Vec::new())
        });
        self.pages.retain(|path, _| unchanged.contains(path));
        let names = worded.iter().map(|page| page.path.stem().to_owned()).collect();
        self.pages.extend(worded.into_iter().map(|page| (page.path, page.content)));
        let expected = vault.pages().into_iter().map(|page| (page.path, page.content));
        assert_eq!(self.pages, expected.collect());
        names
    }

    fn of(vault: &Vault) -> Self {
        let mut kept = Self::default();
        kept.update(vault, &Vec::from_iter(vault.files()));
        kept
    }
}

#[test]
fn only_the_pages_that_differ_are_worded() {
    let mut vault = Vault::of(numbered(1_500, |number| format!("{}/n{number}.md", number % 2)));
    (vault.config.health, vault.config.logs, vault.config.vault_index) = (false, false, false);
    let mut kept = Kept::of(&vault);
    assert_eq!(kept.update(&vault, &[]), [""; 0]);

    vault.notes[0].summary = Some("News".into());
    assert_eq!(kept.update(&vault, &[path("0/n0.md")]), ["0 MOC (first page)"]);

    kept.pages.insert(path("Lorekeep/Maps/1 MOC.md"), "Typed over\n".into());
    assert_eq!(kept.update(&vault, &[]), ["1 MOC"]);
}

#[test]
fn a_link_is_spelled_again_when_a_file_takes_its_name() {
    let mut vault = Vault::of(numbered(5, |number| format!("Art/{number}.png.md")));
    let mut kept = Kept::of(&vault);
    assert!(vault.page("Art MOC").contains("[[Art/0.png|"));
    vault.attachments.push(path("Art/0.png"));
    kept.update(&vault, &vault.attachments);
    assert!(vault.page("Art MOC").contains("[[Art/0.png.md|"));
}

/// A file's path, and its properties or `None` for its removal.
fn change() -> impl Strategy<Value = (String, Option<String>)> {
    let properties = "(title: [aB]; )?(summary: [xy]; )?(tags: [tu](/v)?; )?(project: [pq]; )?\
        (status: archived; )?(private: true; )?(kind: bug; )?(topic_key: f/[12]; )?";
    (r"([fFg]/){0,2}(a|A|a\.png|f MOC|t Tag MOC)\.md|[fg]/a\.png", prop::option::of(properties))
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn after_any_changes(batches in prop::collection::vec(prop::collection::vec(change(), 1..4), 1..16)) {
        let (mut files, mut kept) = (BTreeMap::new(), Kept::default());
        for batch in batches {
            files.extend(batch.iter().cloned());
            let lines = files.iter().filter_map(|(name, properties): (_, &Option<String>)| {
                Some(format!("{name} = {}k: v\n", properties.as_ref()?))
            });
            let mut vault = Vault::parse(&lines.collect::<String>());
            vault.config.min_notes = Some(1);
            kept.update(&vault, &Vec::from_iter(batch.iter().map(|(name, _)| path(name))));
        }
    }
}
