//! Loads the vault's config, Obsidian's settings and the user's own.

use std::cell::Cell;
use std::io;

use serde::de::DeserializeOwned;

use super::{Error, Result, Workspace};
use crate::config::{
    self, CONFIG_PATH, Config, ConfigError, ObsidianSettings, RECORDS_PATH, RecordSort, Records,
    Roles, UserSettings,
};
use crate::model::{ContentHash, NoteMeta, OrTrace};
use crate::store::external_file::{self, is_absence};
use crate::store::state::Home;
use crate::store::vault::{Expected, NOTE_LIMIT, VaultFolder};

#[derive(Debug, Clone)]
pub struct Settings {
    pub config: Config,
    pub obsidian: ObsidianSettings,
    pub user: UserSettings,
    pub records: Records,
    /// False if the vault has no config file, so that `config` is the default one.
    pub(super) has_config_file: bool,
    /// Hash of the settings files that decide which files are notes.
    pub(super) stamp: ContentHash,
}

impl Settings {
    /// A bad config is an error and not a problem: to guess at `exclude` could expose notes.
    pub(super) fn load(vault: &VaultFolder, home: &Home) -> Result<Self> {
        let stamp = Cell::new(ContentHash::of(""));
        let stamped = |bytes: io::Result<Option<Vec<u8>>>| {
            let hash = bytes.as_ref().ok().map(|bytes| bytes.as_ref().map(ContentHash::of));
            stamp.set(ContentHash::of(format!("{} {hash:?}", stamp.get())));
            bytes
        };
        let config_bytes = stamped(vault.read_hidden(CONFIG_PATH));
        let has_config_file = matches!(config_bytes, Ok(Some(_)));
        let mut config: Config = parse(CONFIG_PATH.into(), config_bytes)?;
        if let Some(spelling) = vault.spelling(&config.generate.folder) {
            config.generate.folder = spelling;
        }
        // Through links too: people share one config folder between vaults, exclusions and all.
        let mut obsidian = ObsidianSettings::parse(&vault.obsidian_folders(), |path| {
            stamped(read_if_any(&vault.root().join(path))).map_err(|error| error.to_string())
        });
        let records = read_records(vault, RECORDS_PATH)?
            .map(|bytes| Records::parse(&bytes))
            .unwrap_or_default();
        for folder in records.values(RecordSort::Templates) {
            obsidian.add_template_folder(folder);
            stamp.set(ContentHash::of(format!("{} {folder}", stamp.get())));
        }
        Ok(Self {
            config,
            obsidian,
            records,
            has_config_file,
            user: user_settings(home)?,
            stamp: stamp.get(),
        })
    }

    pub fn roles(&self) -> Roles<'_> {
        Roles { config: &self.config, obsidian: &self.obsidian }
    }

    /// Adds what only the settings tell of a note: its projects' names, and a daily note's day.
    pub fn complete(&self, note: &mut NoteMeta) {
        self.config.resolve_scope(note);
        self.obsidian.date_daily_note(note);
    }

    pub fn generates(&self) -> bool {
        self.config.generate.enabled && self.user.generate
    }
}

impl Workspace {
    /// A copy for the time after a merge, which may have brought another config.
    pub fn reloaded(&self) -> Self {
        let mut workspace = self.unobserved();
        // The next command reports the error.
        workspace.reload_settings().or_trace("reload the settings");
        workspace
    }

    /// Keeps the last good settings on failure. Says whether Lorekeep's own changed.
    pub fn reload_settings(&mut self) -> Result<bool> {
        // An unmounted vault has no config, which is not the same as the default one.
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

impl Workspace {
    pub fn records_in(&self, file: &str) -> Result<Records> {
        Ok(Records::parse(&read_records(&self.vault, file)?.unwrap_or_default()))
    }

    /// Changes the records as they are now, and writes them only if that makes a difference.
    pub fn record(&self, change: impl Fn(&mut Records)) -> Result<()> {
        const ATTEMPTS: usize = 5;
        let (file, mut attempt) = (RECORDS_PATH, 1);
        loop {
            let bytes = read_records(&self.vault, file)?;
            let before = Records::parse(bytes.as_deref().unwrap_or_default());
            let mut after = before.clone();
            change(&mut after);
            if after == before {
                return Ok(());
            }
            let expected = bytes.map_or(Expected::Absent, |it| Expected::Hash(ContentHash::of(it)));
            match self.vault.write_hidden(file, after.render().as_bytes(), expected) {
                // No lock is held: another process may have written it, or swept the staged file.
                Err(_) if attempt < ATTEMPTS => attempt += 1,
                result => {
                    return result.map_err(|cause| Error::Write { path: file.into(), cause });
                }
            }
        }
    }
}

pub fn read_records(vault: &VaultFolder, file: &str) -> Result<Option<Vec<u8>>> {
    let failed = |error| Error::Config { file: file.into(), error: unreadable(error) };
    vault.read_hidden(file).map_err(failed)
}

pub(super) fn user_settings(home: &Home) -> Result<UserSettings> {
    let path = home.settings_file();
    parse(path.display().to_string(), read_if_any(&path))
}

fn read_if_any(path: &std::path::Path) -> io::Result<Option<Vec<u8>>> {
    match external_file::read_within(path, NOTE_LIMIT) {
        Err(error) if is_absence(&error) => Ok(None),
        result => result.map(Some),
    }
}

fn unreadable(error: io::Error) -> ConfigError {
    ConfigError { line: None, message: format!("cannot be read: {error}") }
}

fn parse<T: DeserializeOwned + Default>(
    file: String,
    bytes: io::Result<Option<Vec<u8>>>,
) -> Result<T> {
    bytes
        .map_err(unreadable)
        .and_then(|bytes| bytes.map_or_else(|| Ok(T::default()), |bytes| config::parse(&bytes)))
        .map_err(|error| Error::Config { file, error })
}
