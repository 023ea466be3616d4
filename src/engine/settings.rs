//! Loads the vault's config, Obsidian's settings and the user's own.

use std::cell::Cell;
use std::io;

use serde::de::DeserializeOwned;

use super::{Engine, Error, Result};
use crate::config::{
    self, CONFIG_PATH, Config, ConfigError, ObsidianSettings, Roles, UserSettings,
};
use crate::model::ContentHash;
use crate::outside;
use crate::state::Home;
use crate::vault::{NOTE_LIMIT, VaultFolder};

#[derive(Debug, Clone)]
pub struct Settings {
    pub config: Config,
    pub obsidian: ObsidianSettings,
    pub user: UserSettings,
    /// Of the files that decide which files are notes.
    pub(super) stamp: ContentHash,
}

impl Settings {
    /// A fault in the config is an error and not a problem: to guess at `exclude` could expose notes.
    pub(super) fn load(vault: &VaultFolder, home: &Home) -> Result<Self> {
        let stamp = Cell::new(ContentHash::of(""));
        let read = |path: &str| {
            let bytes = vault.read_hidden(path);
            let hash = bytes.as_ref().ok().map(|bytes| bytes.as_ref().map(ContentHash::of));
            stamp.set(ContentHash::of(format!("{} {hash:?}", stamp.get())));
            bytes
        };
        let mut config: Config = parse(CONFIG_PATH.into(), read(CONFIG_PATH))?;
        if let Some(spelling) = vault.spelling(&config.generate.folder) {
            config.generate.folder = spelling;
        }
        let obsidian =
            ObsidianSettings::parse(|path| read(path).map_err(|error| error.to_string()));
        Ok(Self { config, obsidian, user: user_settings(home)?, stamp: stamp.get() })
    }

    pub fn roles(&self) -> Roles<'_> {
        Roles { config: &self.config, obsidian: &self.obsidian }
    }

    pub fn generates(&self) -> bool {
        self.config.generate.enabled && self.user.generate
    }
}

impl Engine {
    /// A copy for the time after a merge, which may have brought another config.
    pub(super) fn reloaded(&self) -> Self {
        let mut engine = self.unobserved();
        // The next command names the fault.
        let _ = engine.reload_settings();
        engine
    }

    /// Keeps the last good settings on failure. Says whether Lorekeep's own changed.
    pub fn reload_settings(&mut self) -> Result<bool> {
        // A vault that is away has no config, which is not the same as the default one.
        if self.vault.is_empty().map_err(|cause| self.vault_error(cause))? {
            return Ok(false);
        }
        let mut settings = Settings::load(&self.vault, &self.home)?;
        if settings.obsidian.incomplete && !self.settings.obsidian.incomplete {
            // Obsidian empties a file before it writes it.
            settings.obsidian = self.settings.obsidian.clone();
            settings.stamp = ContentHash::of(format!("{} {}", settings.stamp, self.settings.stamp));
        }
        let changed =
            settings.config != self.settings.config || settings.user != self.settings.user;
        self.settings = settings;
        Ok(changed)
    }
}

pub(super) fn user_settings(home: &Home) -> Result<UserSettings> {
    let path = home.settings_file();
    let bytes = match outside::read_within(&path, NOTE_LIMIT) {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        result => result.map(Some),
    };
    parse(path.display().to_string(), bytes)
}

fn parse<T: DeserializeOwned + Default>(
    file: String,
    bytes: io::Result<Option<Vec<u8>>>,
) -> Result<T> {
    bytes
        .map_err(|error| ConfigError { line: None, message: format!("cannot be read: {error}") })
        .and_then(|bytes| bytes.map_or_else(|| Ok(T::default()), |bytes| config::parse(&bytes)))
        .map_err(|error| Error::Config { file, error })
}
