//! The vault's vectors, with the model that made them. Whoever uses them goes on without them if
//! they are missing or damaged.

mod embed;
mod language;
mod models;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;

use self::models::Model;
use super::index::revision;
use super::{Error, Result, Snapshot, Workspace, with_home};
use crate::inference::{Installed, ModelCache, Wanted};
use crate::model::{ContentHash, NotePath, OrTrace, Vector, command};
use crate::store::vectors::VectorStore;

pub use self::embed::{Coverage, Embedded};
pub use self::models::{Loaded, model_trust};

/// Unrelated texts. The cosine between them is a model's baseline, or zero.
const UNRELATED_TEXTS: [&str; 4] = [
    "The river floods the meadow every spring.",
    "Invoices are due within thirty days.",
    "A compiler turns source code into instructions.",
    "She sang an old song at the wedding.",
];
/// Thresholds were set with a model whose baseline is below this.
const USUAL_BASELINE: f32 = 0.1;
/// Texts to embed at once: few enough that an interruption loses little.
const BATCH: usize = 32;

impl Workspace {
    fn model_cache(&self) -> ModelCache {
        ModelCache(self.home.models())
    }

    /// The embedder and the reranker.
    fn wanted(&self) -> [Wanted; 2] {
        let models = &self.settings.user.models;
        let named = |name: &Option<String>| {
            name.as_ref().map(|it| with_home(it.trim().as_ref()).display().to_string())
        };
        [Wanted::embedder(named(&models.embedding)), Wanted::reranker(named(&models.reranker))]
    }

    pub fn reranker(&self) -> Result<Model> {
        self.model(self.model_cache().find(&self.wanted()[1])?, true)
    }

    pub fn embedder(&self) -> Result<Model> {
        self.model(self.model_cache().find(&self.wanted()[0])?, false)
    }

    /// Whether this vault has been embedded, by any model.
    pub fn has_vectors(&self) -> bool {
        self.state.vectors().is_dir()
    }

    /// A copy that answers as if there were no models, and so sooner.
    pub fn by_keyword(&self) -> Self {
        let mut workspace = self.unobserved();
        workspace.uses_models = false;
        workspace
    }

    fn store_of(&self, model: &Installed) -> PathBuf {
        let name =
            ContentHash::of(format!("{} {}", model.id, self.settings.user.models.passage_prefix));
        self.state.vectors().join(name.short(16)).with_extension("sqlite")
    }

    /// `None` if the vault has never been embedded.
    fn embeddings(&self) -> Result<Option<Embeddings>> {
        if !self.uses_models || !self.has_vectors() {
            return Ok(None);
        }
        let model = self.model_cache().find(&self.wanted()[0])?;
        let none = || {
            Error::invalid(
                format!("the notes have no vectors of {}", model.name),
                hint![command("embed"), " makes them."],
            )
        };
        let store = VectorStore::open(&self.store_of(&model))?.ok_or_else(none)?;
        Embeddings::new(self, model, store).map(Some)
    }
}

impl Snapshot<'_> {
    /// Opened once for each snapshot. The error is a sentence for the user.
    pub fn embeddings(&self) -> std::result::Result<Option<&Embeddings>, String> {
        let opened = self
            .stores
            .embeddings
            .get_or_init(|| self.workspace.embeddings().map_err(|error| error.sentence()));
        opened.as_ref().map(Option::as_ref).map_err(String::clone)
    }

    /// For a use of vectors that only adds to an answer.
    pub fn with_embeddings<T>(&self, work: impl FnOnce(&Embeddings) -> Result<T>) -> Option<T> {
        work(self.embeddings().or_trace("open the vectors")??).or_trace("use the vectors")
    }
}

pub struct Embeddings {
    workspace: Workspace,
    model: Installed,
    embedder: OnceCell<Model>,
    store: VectorStore,
    zero: f32,
    /// Saves asking the store again for the same text.
    recent: RefCell<HashMap<ContentHash, Vector>>,
}

/// How close one note comes to a query.
#[derive(Debug, Clone, Copy)]
pub struct Closeness {
    pub cosine: f32,
    /// Which of its chunks comes closest.
    pub chunk: usize,
}

impl Embeddings {
    fn new(workspace: &Workspace, model: Installed, store: VectorStore) -> Result<Self> {
        let workspace = workspace.clone();
        let mut this = Self {
            workspace,
            model,
            embedder: OnceCell::new(),
            store,
            zero: 0.0,
            recent: RefCell::default(),
        };
        let unrelated = this.vectors(&UNRELATED_TEXTS)?;
        let sum: f32 = unrelated.windows(2).map(|pair| pair[0].cosine(&pair[1])).sum();
        this.zero = (sum / (UNRELATED_TEXTS.len() - 1) as f32 - USUAL_BASELINE).clamp(0.0, 0.9);
        Ok(this)
    }

    pub fn embedder(&self) -> Result<&Model> {
        match self.embedder.get() {
            Some(model) => Ok(model),
            None => {
                let model = self.workspace.model(self.model.clone(), false)?;
                Ok(self.embedder.get_or_init(|| model))
            }
        }
    }

    /// Whether the vectors are this model's, of texts with no prefix.
    pub fn are_by(&self, model: &str) -> bool {
        self.model.name == model && self.workspace.settings.user.models.passage_prefix.is_empty()
    }

    /// A cosine on the default model's scale, so that one set of thresholds serves every model.
    pub fn scaled(&self, cosine: f32) -> f32 {
        self.scale()(cosine)
    }

    /// [`Self::scaled`], for other threads.
    pub fn scale(&self) -> impl Fn(f32) -> f32 + Sync + use<> {
        let zero = self.zero;
        move |cosine| (cosine - zero) / (1.0 - zero)
    }

    pub fn cosine(&self, one: &Vector, other: &Vector) -> f32 {
        self.scaled(one.cosine(other))
    }

    pub fn trust(&self, text: &str) -> Result<f32> {
        Ok(self.embedder()?.trust(text))
    }

    pub fn query(&self, prose: &str) -> Result<Vector> {
        let text = format!("{}{prose}", self.workspace.settings.user.models.query_prefix);
        Ok(Vector::new(&self.embedder()?.embed(&[text])?.concat()))
    }

    /// Embeds passages, using the cache where it can. Each batch is stored as soon as it is done.
    pub fn vectors(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Vector>> {
        let keys: Vec<ContentHash> =
            texts.iter().map(|text| ContentHash::of(text.as_ref())).collect();
        let (mut known, mut missing) = (self.recent.borrow_mut(), HashMap::new());
        for (&key, text) in keys.iter().zip(texts) {
            if let std::collections::hash_map::Entry::Vacant(slot) = known.entry(key) {
                match self.store.cached(key)? {
                    Some(vector) => drop(slot.insert(vector)),
                    None => drop(missing.insert(key, text.as_ref())),
                }
            }
        }
        let prefix = &self.workspace.settings.user.models.passage_prefix;
        for batch in Vec::from_iter(missing).chunks(BATCH) {
            let texts: Vec<String> =
                batch.iter().map(|(_, text)| format!("{prefix}{text}")).collect();
            let vectors = self.embedder()?.embed(&texts)?;
            let pairs: Vec<_> = batch
                .iter()
                .zip(vectors)
                .map(|(it, values)| (it.0, Vector::new(&values)))
                .collect();
            self.store.cache(&pairs)?;
            known.extend(pairs);
        }
        Ok(keys.iter().map(|key| known[key].clone()).collect())
    }

    /// The mean of a note's chunks. `None` if it has none.
    pub fn note_vector(&self, path: &NotePath) -> Result<Option<Vector>> {
        let chunks = self.store.note(path.as_str())?.into_iter().flat_map(|it| it.chunks);
        let vectors: Vec<Vector> = chunks.map(|it| it.1).collect();
        Ok((!vectors.is_empty()).then(|| Vector::mean(&vectors)))
    }

    pub fn chunk_vector(&self, path: &NotePath, chunk: usize) -> Result<Option<Vector>> {
        let note = self.store.note(path.as_str())?;
        Ok(note.and_then(|it| it.chunks.into_iter().nth(chunk)).map(|it| it.1))
    }

    /// Each note's similarity to the query, by id. Notes with outdated vectors are left out.
    pub fn closeness(
        &self,
        snapshot: &Snapshot,
        vector: &Vector,
    ) -> Result<foldhash::HashMap<u64, Closeness>> {
        let mut found = foldhash::HashMap::default();
        let mut visit = |id, vectors: &[u8]| {
            let best =
                vector.cosines(vectors).enumerate().max_by(|one, other| one.1.total_cmp(&other.1));
            found.extend(
                best.map(|(chunk, cosine)| (id, Closeness { cosine: self.scaled(cosine), chunk })),
            );
        };
        let revision = revision(&snapshot.stores.catalog)?;
        if !self.store.scan_settled(revision, &mut visit)? {
            self.store.scan_and_settle(snapshot.note_versions()?, revision, visit)?;
        }
        Ok(found)
    }
}

/// The ids of the notes that come at least so close, the closest first.
pub fn closest(closeness: &foldhash::HashMap<u64, Closeness>, least: f32) -> Vec<u64> {
    let mut close: Vec<_> = closeness.iter().filter(|(_, it)| it.cosine >= least).collect();
    close.sort_unstable_by(|one, other| {
        other.1.cosine.total_cmp(&one.1.cosine).then(one.0.cmp(other.0))
    });
    close.into_iter().map(|(id, _)| *id).collect()
}
