//! Writes one commit.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tantivy::IndexWriter;
use tantivy::indexer::{IndexWriterOptions, NoMergePolicy, UserOperation};
use tantivy::schema::{Field, OwnedValue};

use super::commit_view::CommitView;
use super::document::Decoder;
use super::error::{Result, guarded};
use super::schema::{Key, WORDS_TOKENIZER};
use super::{Merges, Prepared, files, merging, small};
use crate::testing::crash_point;

/// Shared by the indexing threads. A thread that fills its share starts a new segment.
const INDEXING_BYTES: usize = 128 << 20;
/// Each thread writes its own segments, and more of those slow every query.
const MAX_THREADS: usize = 4;
/// Changes go to a thread in groups, so that a small batch makes one segment and a large one wakes
/// the threads seldom. A group ends at this many changes or bytes.
const GROUP_CHANGES: usize = 256;
const GROUP_BYTES: usize = 1 << 20;
/// Bounds the memory of waiting documents. tantivy's own queue counts them, whatever their size.
const MAX_WAITING_GROUPS: usize = 32;
/// A group that waits longer has lost its thread; sending the next one reports why.
const GROUP_TIMEOUT: Duration = Duration::from_secs(10);

/// Changes that become visible together. Dropping a batch discards them.
pub struct Batch(Mutex<Writing>);

struct Writing {
    writer: IndexWriter<Queued>,
    base: CommitView,
    group: Vec<UserOperation<Queued>>,
    group_bytes: usize,
    removed: Vec<u64>,
    /// The ids that were added, for as long as all of the batch lies in `group`.
    unsent: Option<Vec<u64>>,
    /// Each channel is disconnected once its group is indexed.
    waiting: VecDeque<Receiver<()>>,
}

impl Batch {
    /// On top of the folder's last commit. The caller holds the vault's write lock until the batch
    /// is committed or dropped.
    pub fn begin(folder: &Path) -> Result<Self> {
        let base = files::open_once(folder)?;
        base.index.tokenizers().register(WORDS_TOKENIZER, Decoder::default());
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let options = IndexWriterOptions::builder()
            .num_worker_threads(threads)
            .memory_budget_per_thread(INDEXING_BYTES / threads)
            .num_merge_threads(1)
            .build();
        let writer = base.index.writer_with_options(options)?;
        writer.set_merge_policy(Box::new(NoMergePolicy));
        // A crash can leave a file of deletions under the very name that this commit will use.
        writer.garbage_collect_files().wait()?;
        Ok(Self(Mutex::new(Writing {
            writer,
            base,
            group: Vec::new(),
            group_bytes: 0,
            removed: Vec::new(),
            unsent: Some(Vec::new()),
            waiting: VecDeque::new(),
        })))
    }

    pub fn remove(&self, id: u64) {
        let mut writing = self.lock();
        writing.removed.push(id);
        // Only tantivy's own threads can take back what the same batch added.
        writing.unsent.take_if(|added| added.contains(&id));
        writing.group.push(UserOperation::Delete(Key::Id(id).term()));
    }

    /// Does not remove an earlier version: call `remove` first.
    pub fn add(&self, document: Prepared) -> Result<()> {
        let mut writing = self.lock();
        writing.group_bytes += document.bytes;
        writing.unsent.iter_mut().for_each(|added| added.push(document.id));
        let mut queued = Queued { values: document.values, _receipt: None };
        if writing.group.len() < GROUP_CHANGES && writing.group_bytes < GROUP_BYTES {
            writing.group.push(UserOperation::Add(queued));
            return Ok(());
        }
        let (receipt, indexed) = channel();
        queued._receipt = Some(receipt);
        writing.group.push(UserOperation::Add(queued));
        writing.send_group()?;
        writing.waiting.push_back(indexed);
        if writing.waiting.len() > MAX_WAITING_GROUPS
            && let Some(oldest) = writing.waiting.pop_front()
            && oldest.recv_timeout(GROUP_TIMEOUT) == Err(RecvTimeoutError::Timeout)
        {
            tracing::debug!("an indexing thread did not finish within {GROUP_TIMEOUT:?}");
        }
        Ok(())
    }

    /// Whether the batch goes through tantivy's indexing threads.
    pub fn is_large(&self) -> bool {
        self.lock().unsent.is_none()
    }

    /// Writes the segments of a large batch, which the commit then only has to name.
    pub fn write_ahead(&self) -> Result<()> {
        let mut writing = self.lock();
        writing.send_group()?;
        Ok(writing.writer.prepare_commit().map(drop)?)
    }

    /// Commits with `token` as the payload.
    pub fn commit(self, token: &str, merges: Merges) -> Result<()> {
        let mut writing = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        if writing.unsent.is_some() {
            writing.write_group()?
        } else {
            writing.send_group()?
        }
        let Writing { mut writer, base, removed, .. } = writing;
        // tantivy makes the same look-ups on a thread where a panic would abort the process.
        guarded(|| removed.iter().try_for_each(|&id| base.keyed(Key::Id(id)).map(drop)))?;
        // tantivy keeps the files of every segment that is still referred to.
        drop(base);

        let mut commit = writer.prepare_commit()?;
        commit.set_payload(token);
        crash_point("segments-written");
        commit.commit()?;
        crash_point("before-segment-merge");
        if merges == Merges::Now {
            merging::tidy(&mut writer)?;
        }
        Ok(writer.wait_merging_threads()?)
    }

    /// Only merges.
    pub(super) fn tidy(self) -> Result<()> {
        let Writing { mut writer, base, .. } =
            self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        drop(base);
        merging::tidy(&mut writer)?;
        Ok(writer.wait_merging_threads()?)
    }

    fn lock(&self) -> MutexGuard<'_, Writing> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Writing {
    fn write_group(&mut self) -> Result<()> {
        let documents = self.group.drain(..).filter_map(|change| match change {
            UserOperation::Add(document) => Some(document),
            UserOperation::Delete(_) => None,
        });
        small::replace(&self.writer, &self.removed, documents.collect())
    }

    fn send_group(&mut self) -> Result<()> {
        (self.group_bytes, self.unsent) = (0, None);
        if let Err(thread_is_gone) = self.writer.run(self.group.drain(..)) {
            // Joining the threads yields the cause, such as a full disk.
            return Err(self.writer.prepare_commit().err().unwrap_or(thread_is_gone).into());
        }
        Ok(())
    }
}

struct Queued {
    values: Vec<(Field, OwnedValue)>,
    /// Carried by the last document of a group, and dropped with it.
    _receipt: Option<Sender<()>>,
}

impl tantivy::Document for Queued {
    type Value<'a> = &'a OwnedValue;
    type FieldsValuesIter<'a> = std::iter::Map<
        std::slice::Iter<'a, (Field, OwnedValue)>,
        fn(&(Field, OwnedValue)) -> (Field, &OwnedValue),
    >;

    fn iter_fields_and_values(&self) -> Self::FieldsValuesIter<'_> {
        self.values.iter().map(|(field, value)| (*field, value))
    }
}
