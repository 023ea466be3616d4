//! Every note's metadata from the catalog, in the form that rendering needs. Loading is slow in a
//! large vault, so a watcher keeps the cache and reads only the rows that have changed since.

use std::collections::{BTreeMap, BTreeSet};

use super::blocks::{BlockCache, HAS_VIEWS};
use super::plan::link_style;
use super::render::{Entry, LinkStyle, LogNote, RenderCache, SortedNotes, is_listed};
use super::withheld::Withheld;
use crate::config::GenerateConfig;
use crate::engine::{Access, IdleCache, METADATA, Owner, Policy, Recipient, Result, Transaction};
use crate::markdown::{BlockSpec, Resolver};
use crate::model::{ContentHash, NoteMeta, NotePath, Role, fold};
use crate::store::catalog::{Catalog, NoteRow};
use crate::store::state::Written;

#[derive(Default)]
pub(super) struct MetadataCache {
    pub notes: SortedNotes,
    /// Every file but those in `withheld`.
    pub files: Resolver,
    pub worded: RenderCache,
    pub blocks: BlockCache,
    /// What the cache depends on besides the catalog.
    basis: (GenerateConfig, LinkStyle, Option<ContentHash>),
    /// The files that may not be named.
    unnamed: BTreeSet<NotePath>,
    /// Notes that are not marked as generated, and yet may have blocks to fill.
    fillable: BTreeSet<NotePath>,
    /// Lorekeep's own notes, whose names it may give out again.
    own_notes: BTreeSet<NotePath>,
}

/// The notes that Lorekeep writes in, as they are now.
#[derive(Default)]
pub(super) struct Inventory {
    pub written_in: Vec<NoteMeta>,
    pub logs: Vec<LogNote>,
    /// The generated notes that this vault's Lorekeep keeps; not those of a vault inside it.
    pub own: BTreeMap<NotePath, NoteRow>,
    /// Other notes with blocks.
    pub hosts: Vec<NoteRow>,
}

/// Return the cache with [`keep_metadata`]. After an error, the next pass loads it anew.
pub(super) fn take_metadata(
    transaction: &Transaction,
    policy: &Policy,
    withheld: &Withheld,
    written: &BTreeMap<NotePath, Written>,
) -> Result<(MetadataCache, Inventory)> {
    let config = &transaction.workspace().config().generate;
    let basis = (config.clone(), link_style(transaction), Some(policy.signature()));
    // Beside the cache lies the metadata revision that it is a copy of.
    let kept = transaction.workspace().cache().and_then(IdleCache::take::<(MetadataCache, u64)>);
    let kept = kept.filter(|kept| kept.0.basis == basis);
    let changed =
        kept.as_ref().map(|kept| transaction.changed_since(&METADATA, kept.1)).transpose()?;
    let mut metadata = match kept.zip(changed.flatten()) {
        Some(((mut metadata, _), mut changed)) => {
            changed.extend(metadata.unnamed.symmetric_difference(&withheld.files).cloned());
            changed.sort();
            changed.dedup();
            metadata.unnamed.clone_from(&withheld.files);
            update_metadata(transaction, policy, metadata, &changed)?
        }
        None => load_metadata(
            transaction,
            policy,
            MetadataCache { basis, unnamed: withheld.files.clone(), ..MetadataCache::default() },
        )?,
    };
    let inventory = take_inventory(transaction, &metadata.fillable, written)?;
    // A note of ours that stays behind in a former folder keeps its name like anyone's.
    let folder = config.folder.as_str();
    let yielding = inventory.own.values();
    let yielding = yielding.filter(|row| row.meta.path.is_within(folder) || is_disposable(row));
    metadata.set_own_notes(yielding.map(|row| row.meta.path.clone()).collect());
    Ok((metadata, inventory))
}

pub(super) fn keep_metadata(transaction: &Transaction, metadata: MetadataCache) -> Result<()> {
    if let Some(cache) = transaction.workspace().cache() {
        cache.put((metadata, transaction.track(&METADATA)?));
    }
    Ok(())
}

/// Whether no edit since the last layout can have affected a block with a query or a base.
pub(super) fn are_views_current(transaction: &Transaction) -> Result<bool> {
    if transaction.catalog().get(&HAS_VIEWS)? != Some(true) {
        return Ok(true);
    }
    let Some(cache) = transaction.workspace().cache() else { return Ok(false) };
    let Some(mut kept) = cache.take::<(MetadataCache, u64)>() else { return Ok(false) };
    let are_current = kept.0.blocks.are_views_current(transaction)?;
    cache.put(kept);
    Ok(are_current)
}

fn load_metadata(
    transaction: &Transaction,
    policy: &Policy,
    mut metadata: MetadataCache,
) -> Result<MetadataCache> {
    const BATCH: u32 = 1024;
    let catalog = transaction.catalog();
    metadata.files = Resolver::new(catalog.paths()?);
    let mut last = 0;
    let notes = std::iter::from_fn(|| match catalog.linked_notes_after(last, BATCH) {
        Ok(rows) => {
            last = rows.last()?.0.id;
            Some(Ok(rows))
        }
        Err(error) => Some(Err(error.into())),
    });
    let batches = notes.chain([with_targets(catalog, catalog.attachments()?)]);
    metadata.notes = SortedNotes::load(
        batches.map(|rows| rows.map(|rows| take_in(transaction, policy, &mut metadata, rows))),
    )?;
    Ok(metadata)
}

fn with_targets(catalog: &Catalog, rows: Vec<NoteRow>) -> Result<Vec<(NoteRow, Vec<String>)>> {
    rows.into_iter().map(|row| Ok(catalog.links_from(row.id).map(|it| (row, it))?)).collect()
}

fn update_metadata(
    transaction: &Transaction,
    policy: &Policy,
    mut metadata: MetadataCache,
    changed: &[NotePath],
) -> Result<MetadataCache> {
    let mut rows = Vec::new();
    for path in changed {
        metadata.files.set(path, transaction.catalog().file(path)?.is_some());
        metadata.fillable.remove(path);
        metadata.own_notes.remove(path);
        let catalog = transaction.catalog();
        rows.extend(if path.is_note() { catalog.note(path)? } else { catalog.attachment(path)? });
    }
    let rows = with_targets(transaction.catalog(), rows)?;
    let entries = take_in(transaction, policy, &mut metadata, rows);
    metadata.blocks.drop_stale_lists(changed, &entries);
    metadata.notes.replace(changed, entries);
    Ok(metadata)
}

/// Marks those of `rows` that are fillable, and gives those to map.
fn take_in(
    transaction: &Transaction,
    policy: &Policy,
    metadata: &mut MetadataCache,
    rows: Vec<(NoteRow, Vec<String>)>,
) -> Vec<Entry> {
    let rows =
        rows.into_iter().filter(|(row, _)| row.role != Role::Template && !row.meta.generated);
    let entries = rows.filter_map(|(mut row, targets)| {
        let (path, is_note) = (&row.meta.path, row.meta.path.is_note());
        let is_output = is_note && transaction.workspace().may_be_unread_output(&row);
        if is_output || !row.blocks.is_empty() && !path.is_conflict_copy() {
            metadata.fillable.insert(path.clone());
        }
        let roles = transaction.workspace().settings().roles();
        let is_mapped = is_note || is_listed(path) && !roles.is_in_templates(&fold(path.as_str()));
        if is_output || metadata.unnamed.contains(path) || !is_mapped {
            return None;
        }
        let limits = policy.limits_without_git(path, Some(&row.meta));
        let shows_links =
            is_note && limits.access(Recipient::Generated { encryption: None }) == Access::Text;
        row.meta.path = metadata.files.shared(path).unwrap_or(path).clone();
        if !shows_links {
            (row.meta.summary, row.meta.hubs, row.meta.private) = (None, Vec::new(), true);
        }
        Some(Entry { note: row.meta, targets, shows_links })
    });
    entries.collect()
}

fn take_inventory(
    transaction: &Transaction,
    fillable: &BTreeSet<NotePath>,
    written: &BTreeMap<NotePath, Written>,
) -> Result<Inventory> {
    let mut rows = transaction.catalog().generated_notes()?;
    for path in fillable {
        rows.extend(transaction.catalog().note(path)?);
    }
    let mut inventory = Inventory::default();
    for row in rows.into_iter().filter(|row| row.role != Role::Template) {
        let path = &row.meta.path;
        if row.meta.generated && row.meta.authored && row.role == Role::Note {
            inventory.written_in.push(row.meta.clone());
        }
        let is_own =
            transaction.workspace().owner(&row, written.contains_key(path)) == Owner::Lorekeep;
        if is_own || transaction.workspace().may_be_unread_output(&row) {
            inventory.logs.extend(row.blocks.iter().find_map(|block| match block.spec.clone() {
                BlockSpec::Log { month, project } => {
                    Some(LogNote { month, project, path: path.clone() })
                }
                _ => None,
            }));
            inventory.own.insert(path.clone(), row);
        } else if !row.meta.generated {
            inventory.hosts.push(row);
        }
    }
    Ok(inventory)
}

impl MetadataCache {
    fn set_own_notes(&mut self, paths: BTreeSet<NotePath>) {
        let changed: Vec<NotePath> = paths.symmetric_difference(&self.own_notes).cloned().collect();
        for path in &changed {
            self.files.set(path, !paths.contains(path));
        }
        // None of them is mapped, but links to their namesakes may be spelled otherwise now.
        self.notes.replace(&changed, Vec::new());
        self.blocks.drop_stale_lists(&changed, &[]);
        self.own_notes = paths;
    }
}

/// Pure output: nobody wrote in it, and it is no history.
pub(super) fn is_disposable(row: &NoteRow) -> bool {
    !row.meta.authored && row.blocks.iter().all(|block| block.spec == BlockSpec::Page)
}
