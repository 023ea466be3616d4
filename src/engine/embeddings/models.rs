//! Runs the models: in the watcher if it answers, so that all processes share one copy, else here.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::engine::{Result, Workspace};
use crate::inference::{Embedder, Installed, Reranker};
use crate::ipc::{Client, ModelName, Task};
use crate::model::OrTrace;
use crate::store::fulltext::Query;

enum Weights {
    Embedder(Box<Embedder>),
    Reranker(Box<Reranker>),
}

struct Slot {
    id: String,
    weights: Arc<Weights>,
    used: Instant,
}

/// The embedder and the reranker that this process has read.
#[derive(Default)]
pub struct Loaded([Mutex<Option<Slot>>; 2]);

impl Loaded {
    fn slot(&self, is_reranker: bool) -> MutexGuard<'_, Option<Slot>> {
        self.0[usize::from(is_reranker)].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Frees idle models, and says whether there were any. Never waits for one that is loading.
    pub fn release(&self, idle: Duration) -> bool {
        let slots = self.0.iter().filter_map(|slot| slot.try_lock().ok());
        slots.filter_map(|mut slot| slot.take_if(|slot| slot.used.elapsed() > idle)).count() > 0
    }

    fn weights(&self, model: &ModelName) -> Result<Arc<Weights>> {
        let mut slot = self.slot(model.is_reranker);
        let weights = match slot.take().filter(|slot| slot.id == model.id) {
            Some(slot) => slot.weights,
            None => {
                let ModelName { name, folder, id, is_reranker } = model.clone();
                let files = Installed { name, folder, id };
                Arc::new(match is_reranker {
                    true => Weights::Reranker(Reranker::load(&files)?.into()),
                    false => Weights::Embedder(Embedder::load(&files)?.into()),
                })
            }
        };
        *slot = Some(Slot {
            id: model.id.clone(),
            weights: Arc::clone(&weights),
            used: Instant::now(),
        });
        Ok(weights)
    }

    fn run(&self, model: &ModelName, task: &Task) -> Result<Vec<Vec<f32>>> {
        let one = |number| vec![vec![number]];
        Ok(match (&*self.weights(model)?, task) {
            (Weights::Embedder(it), Task::Embed(texts)) => it.embed(texts)?,
            (Weights::Embedder(it), Task::Knows(word)) => one(f32::from(it.knows(word))),
            (Weights::Embedder(it), Task::Familiarity(text)) => one(it.familiarity(text)),
            (Weights::Reranker(it), Task::Familiarity(text)) => one(it.familiarity(text)),
            (Weights::Reranker(it), Task::Score { question, passages }) => {
                vec![it.score(question, passages)?]
            }
            _ => Vec::new(),
        })
    }
}

/// One model, in this process or in the watcher. It is known to load.
pub struct Model {
    name: ModelName,
    loaded: Arc<Loaded>,
    watcher: Option<Client>,
}

impl Model {
    fn run(&self, task: Task) -> Result<Vec<Vec<f32>>> {
        let is_here = self
            .loaded
            .slot(self.name.is_reranker)
            .as_ref()
            .is_some_and(|it| it.id == self.name.id);
        let watcher = self.watcher.as_ref().filter(|_| !is_here);
        let answer = watcher.and_then(|watcher| watcher.run(self.name.clone(), task.clone()));
        answer.map_or_else(|| self.loaded.run(&self.name, &task), Ok)
    }

    fn number(&self, task: Task) -> f32 {
        self.run(task).or_trace("run the model").unwrap_or_default().concat().pop().unwrap_or(0.0)
    }

    pub fn embed(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Vec<f32>>> {
        self.run(Task::Embed(owned(texts)))
    }

    pub fn score(&self, question: &str, passages: &[impl AsRef<str>]) -> Result<Vec<f32>> {
        Ok(self.run(Task::Score { question: question.into(), passages: owned(passages) })?.concat())
    }

    pub fn familiarity(&self, text: &str) -> f32 {
        self.number(Task::Familiarity(text.into()))
    }

    /// How far to believe the model on this passage, from 0 to 1.
    pub fn trust(&self, text: &str) -> f32 {
        model_trust(self.familiarity(text), Query::plain(text).is_foreign())
    }

    pub fn knows(&self, word: &str) -> bool {
        self.number(Task::Knows(word.into())) > 0.0
    }
}

/// How far to believe a model, from 0 to 1, by the share of a query that it knows as words.
pub fn model_trust(familiarity: f32, is_foreign: bool) -> f32 {
    let (none, full) = if is_foreign { (0.8, 1.0) } else { (0.4, 0.7) };
    ((familiarity - none) / (full - none)).clamp(0.0, 1.0)
}

fn owned(texts: &[impl AsRef<str>]) -> Vec<String> {
    texts.iter().map(|text| text.as_ref().into()).collect()
}

impl Workspace {
    pub(super) fn model(
        &self,
        Installed { name, folder, id }: Installed,
        is_reranker: bool,
    ) -> Result<Model> {
        let model = Model {
            name: ModelName { name, folder, id, is_reranker },
            loaded: Arc::clone(&self.loaded),
            watcher: self.watcher.clone().filter(|_| self.settings.user.models.watch),
        };
        model.run(Task::Load).map(|_| model)
    }

    /// The watcher's side of [`Model`]. The client hits any error again itself, and reports it.
    pub fn run_model(&self, model: &ModelName, task: &Task) -> Option<Vec<Vec<f32>>> {
        self.loaded.run(model, task).or_trace("run a model for another process")
    }
}
