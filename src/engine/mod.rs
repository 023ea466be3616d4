//! Locking and commit order. Each operation has a file of its own, and works through a [`Reader`]
//! (a fresh snapshot) or a [`Writer`] (the vault's write lock). Nothing here prints.

mod agents;
mod audience;
mod audit;
mod changes;
mod clean;
mod context;
mod curate;
mod discover;
mod driver;
mod edit;
mod error;
mod examine;
mod export;
mod history;
mod import;
mod inheritance;
mod init;
mod limits;
mod list;
mod locate;
mod meaning;
mod merge;
mod moving;
mod ownership;
mod policy;
mod problems;
mod projects;
mod publish;
mod reader;
mod rebuild;
mod recall;
mod reflect;
mod refresh;
mod relocation;
mod review;
mod save;
mod search;
mod settings;
mod show;
mod skills;
mod status;
mod sync;
mod verify;
mod versions;
mod writer;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use agents::AgentBlock;
pub use audience::{Asker, find_checkout};
pub use clean::Logs;
pub use context::CLAUDE_CODE;
pub use curate::{Chosen, Curated, Forgotten};
pub use discover::{enclosing_vault, find_vault, with_home};
pub use driver::drive_merge;
pub use error::{Error, Result};
pub use export::{ExportJob, Exported};
pub use history::{History, Source, Version};
pub use init::{GitSetUp, Initialised, init};
pub use limits::Lifting;
pub use list::{Linked, Selection};
pub use meaning::{Coverage, Embedded};
pub use publish::{Manner, Published};
pub use reader::Haste;
pub use reader::Reader;
pub use recall::{Diligence, Recalled};
pub use reflect::Reflected;
pub use refresh::{Loss, Refresh};
pub use save::{SaveOutcome, Saved};
pub use search::{Found, Hit, Mode};
pub use settings::Settings;
pub use show::Shown;
pub use status::VaultStatus;
pub use sync::{Counts, SyncOptions, Synced};
pub use versions::{
    Commit, Commits, Exchanged, GitJob, GitStanding, Held, RemoteHistory, Trouble, TroubleKind,
    Versioned,
};
pub use writer::Writer;

use crate::git::Checkout;
use crate::layers::Places;
use crate::model::NotePath;
use crate::privacy::Audience;
use crate::state::{Home, INDEX_VERSION, Lock, StateFolder};
use crate::vault::VaultFolder;
use crate::warm::{Address, Line};

/// One vault, its settings and its state. It holds no lock and no open store.
pub struct Engine {
    pub vault: VaultFolder,
    pub state: StateFolder,
    pub settings: Settings,
    /// `None` for the vault's owner, who sees everything.
    pub audience: Option<Audience>,
    places: Places,
    /// Where the agent works.
    checkout: Option<Checkout>,
    loaded: Arc<meaning::Loaded>,
    uses_models: bool,
    /// `None` in the watcher itself.
    watcher: Option<Line>,
    /// `None` anywhere else.
    outline: Option<publish::KeptOutline>,
    home: Home,
    observer: Arc<dyn Fn(Progress) + Send + Sync>,
}

/// What a long operation tells whoever is waiting for it.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    Indexing {
        done: usize,
        total: usize,
    },
    Fetching(crate::semantic::Fetching<'a>),
    Importing {
        done: usize,
        total: usize,
    },
    Embedding {
        done: usize,
        total: usize,
    },
    /// The vault is about to get its first generated notes.
    FirstNotes {
        count: usize,
        folder: &'a NotePath,
    },
}

/// Whether a change is made or only described.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Apply,
    DryRun,
}

impl Engine {
    pub fn open(root: &Path, home: Home) -> Result<Self> {
        let vault = VaultFolder::open(root)
            .map_err(|cause| Error::Vault { path: root.to_owned(), cause })?;
        let state = home.state_of(vault.root());
        if vault.relative(state.path()).is_some_and(|inside| NotePath::parse(inside).is_ok()) {
            let cause = std::io::Error::other("it lies among the vault's notes");
            return Err(Error::State { path: state.path().to_owned(), cause });
        }
        let settled = relocation::settle_state(&vault, &state, &home);
        settled.map_err(|cause| Error::State { path: state.path().to_owned(), cause })?;
        let settings = Settings::load(&vault, &home)?;
        let places = Places::of_this_process();
        Ok(Self {
            watcher: Some(Line::to(address_in(&state))),
            outline: None,
            vault,
            state,
            settings,
            audience: None,
            checkout: None,
            places,
            loaded: Arc::default(),
            uses_models: true,
            home,
            observer: Arc::new(|_| {}),
        })
    }

    /// With the settings as they are now.
    pub fn reopened(&self) -> Result<Self> {
        Ok(Self {
            loaded: Arc::clone(&self.loaded),
            watcher: self.watcher.clone(),
            outline: self.outline.clone(),
            ..Self::open(self.vault.root(), self.home.clone())?
        })
    }

    pub fn observed_by(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { observer: Arc::new(observer), ..self }
    }

    /// It then scans and runs the models itself, and keeps the outline in memory.
    pub fn into_watcher(self) -> Self {
        Self { watcher: None, outline: Some(publish::KeptOutline::default()), ..self }
    }

    /// Lets go of the models and the outline, if unused for that long. Says whether it held any.
    pub fn release(&self, idle: Duration) -> bool {
        self.loaded.release(idle) | self.outline.as_ref().is_some_and(|kept| kept.release(idle))
    }

    pub fn watcher_address(&self) -> Address {
        address_in(&self.state)
    }

    /// A copy for another thread.
    pub fn unobserved(&self) -> Self {
        Self {
            vault: self.vault.clone(),
            state: self.state.clone(),
            settings: self.settings.clone(),
            audience: self.audience.clone(),
            places: self.places.clone(),
            checkout: self.checkout.clone(),
            loaded: Arc::clone(&self.loaded),
            uses_models: self.uses_models,
            watcher: self.watcher.clone(),
            outline: self.outline.clone(),
            home: self.home.clone(),
            observer: Arc::new(|_| {}),
        }
    }

    /// The result keeps this process the vault's one watcher for as long as it lives.
    pub fn become_watcher(&self) -> Result<Lock> {
        let lock = self.state.lock_watching().map_err(|cause| self.state_error(cause))?;
        lock.ok_or_else(|| Error::AlreadyWatched(self.state.watcher()))
    }

    fn state_error(&self, cause: std::io::Error) -> Error {
        Error::State { path: self.state.path().to_owned(), cause }
    }

    fn vault_error(&self, cause: std::io::Error) -> Error {
        Error::Vault { path: self.vault.root().to_owned(), cause }
    }
}

fn address_in(state: &StateFolder) -> Address {
    Address { socket: state.watcher_socket(), index_version: INDEX_VERSION }
}

pub fn find_home() -> Result<Home> {
    Home::find().map_err(|cause| Error::State { path: "~".into(), cause })
}
