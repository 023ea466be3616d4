//! The folder of models. A model is installed once its manifest is there, which is written last.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::download::{Hub, OnProgress};
use super::recipe::RECIPE_FILES;
use super::{Result, SemanticError};
use crate::model::{ContentHash, OrTrace};
use crate::store::external_file::{entries, if_present};
use crate::store::in_use::patiently;

const MANIFEST: &str = "lorekeep.json";
const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
/// Starts the name of a file that is still arriving.
const PARTIAL: &str = "partial-";

struct Pin {
    name: &'static str,
    revision: &'static str,
    /// SHA-256, in the order of `FILES`.
    hashes: [&'static str; 3],
}

const EMBEDDER: Pin = Pin {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    hashes: [
        "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
        "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    ],
};

const RERANKER: Pin = Pin {
    name: "cross-encoder/ms-marco-MiniLM-L6-v2",
    revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    hashes: [
        "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
        "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    ],
};

/// A model as the user's settings name it: `owner/name`, `owner/name@revision`, or a full path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wanted(String);

impl Wanted {
    pub fn embedder(named: Option<String>) -> Self {
        Self(named.unwrap_or(EMBEDDER.name.into()))
    }

    pub fn reranker(named: Option<String>) -> Self {
        Self(named.unwrap_or(RERANKER.name.into()))
    }

    fn pin(&self) -> Option<&'static Pin> {
        [&EMBEDDER, &RERANKER].into_iter().find(|pin| pin.name == self.0)
    }

    fn last_name(&self) -> &str {
        self.0
            .split('@')
            .next()
            .and_then(|name| name.rsplit(['/', '\\']).find(|it| !it.is_empty()))
            .unwrap_or_default()
    }

    fn folder_name(&self) -> String {
        let name = self.last_name().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        format!("{name}-{}", ContentHash::of(&self.0).short(8))
    }
}

#[derive(Debug, Clone)]
pub struct Installed {
    pub name: String,
    pub folder: PathBuf,
    /// A hash of the files' contents, so that vectors of two models are never mixed.
    pub id: String,
}

/// The progress of one file's download.
#[derive(Debug, Clone, Copy)]
pub struct Fetching<'a> {
    pub model: &'a str,
    pub done: u64,
    pub total: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Stamp {
    sha256: String,
    /// While size and modification time are unchanged, the file is not hashed again.
    size: u64,
    modified: Option<SystemTime>,
}

type Manifest = BTreeMap<String, Stamp>;

#[derive(Debug, Clone)]
pub struct ModelCache(pub PathBuf);

impl ModelCache {
    pub fn find(&self, wanted: &Wanted) -> Result<Installed> {
        let (name, folder) = (wanted.0.clone(), self.0.join(wanted.folder_name()));
        let damaged = |cause: String| SemanticError::Damaged { name: name.clone(), cause };
        let bytes = if_present("read", &folder.join(MANIFEST), fs::read)
            .ok_or(SemanticError::Missing(name.clone()))?;
        let known: Manifest = serde_json::from_slice(&bytes)
            .map_err(|cause| damaged(format!("{MANIFEST}: {cause}")))?;
        let mut now = Manifest::new();
        for (file, was) in &known {
            let stamp = stamp(&folder.join(file), Some(was))
                .map_err(|cause| damaged(format!("{file}: {cause}")))?;
            if stamp.sha256 != was.sha256 {
                return Err(damaged(format!("{file} is not as it was fetched")));
            }
            now.insert(file.clone(), stamp);
        }
        if now != known {
            // Only saves the next caller some time, and the folder may be read-only.
            write_manifest(&folder, &now).or_trace("update a model's manifest");
        }
        let id =
            ContentHash::of(now.values().map(|it| &it.sha256[..]).collect::<String>()).short(16);
        Ok(Installed { name, folder, id })
    }

    /// Fetches what is missing or damaged. `from` is a folder to take it from instead of the hub.
    pub fn install(
        &self,
        wanted: &Wanted,
        from: Option<&Path>,
        progress: &dyn Fn(Fetching),
    ) -> Result<Installed> {
        let own = Some(Path::new(&wanted.0)).filter(|path| path.is_absolute());
        if let (Ok(installed), None) = (self.find(wanted), own) {
            return Ok(installed);
        }
        let folder = self.0.join(wanted.folder_name());
        let failed = |cause| SemanticError::Folder { folder: folder.clone(), cause };
        fs::create_dir_all(&folder).map_err(failed)?;
        let lock = File::create(folder.join("lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;

        let origin = match (own, from) {
            (Some(own), _) => Origin::Folder(own.into()),
            (None, Some(from)) => {
                let places = [
                    from.join(&wanted.0),
                    from.join(wanted.last_name()),
                    from.join(wanted.folder_name()),
                ];
                Origin::Folder(
                    places.into_iter().find(|place| place.is_dir()).unwrap_or(from.into()),
                )
            }
            (None, None) => Origin::hub(wanted)?,
        };
        let mut manifest = Manifest::new();
        let optional = RECIPE_FILES.into_iter().filter(|_| wanted.pin().is_none());
        for (index, file) in FILES.into_iter().chain(optional).enumerate() {
            let (target, address) = (folder.join(file), origin.address(file));
            let fault = |cause: String| SemanticError::Fetch { origin: address.clone(), cause };
            let expected = match wanted.pin() {
                Some(pin) => Some(pin.hashes[index].to_owned()),
                None => origin.hash(&address)?,
            };
            let present = if_present("hash", &target, |file| stamp(file, None));
            if let Some(whole) = present.filter(|it| Some(&it.sha256) == expected.as_ref()) {
                manifest.insert(file.into(), whole);
                continue;
            }
            tracing::debug!("fetching {file} of the model {}", wanted.0);
            // Only a known hash can tell that the parts from two runs belong together.
            let partial =
                folder.join(format!("{PARTIAL}{}", expected.as_deref().unwrap_or("unknown")));
            let mut options = File::options();
            let staged =
                options.write(true).create(true).truncate(expected.is_none()).open(&partial);
            let mut staged = staged.map_err(failed)?;
            let tell = |done, total| progress(Fetching { model: &wanted.0, done, total });
            match origin.fetch(&address, &mut staged, &tell)? {
                true => staged.sync_all().map_err(failed)?,
                false if index < FILES.len() => return Err(fault("there is no such file".into())),
                false => {
                    if_present("remove", &target, fs::remove_file);
                    continue;
                }
            }
            drop(staged);
            let fetched = stamp(&partial, None).map_err(failed)?;
            if expected.is_some_and(|expected| expected != fetched.sha256) {
                if_present("remove", &partial, fs::remove_file);
                let (name, sha256) = (&wanted.0, fetched.sha256);
                return Err(fault(format!(
                    "it is not that file of {name}: its SHA-256 is {sha256}"
                )));
            }
            let is_json = |bytes: Vec<u8>| serde_json::from_slice::<IgnoredAny>(&bytes).is_ok();
            if matches!(origin, Origin::Hub { .. })
                && file.ends_with(".json")
                && !fs::read(&partial).is_ok_and(is_json)
            {
                if_present("remove", &partial, fs::remove_file);
                return Err(fault(
                    "it is not JSON; a proxy may have sent a page of its own".into(),
                ));
            }
            if_present("remove", &folder.join(MANIFEST), fs::remove_file);
            fs::create_dir_all(target.parent().unwrap_or(&folder)).map_err(failed)?;
            patiently(|| fs::rename(&partial, &target)).map_err(failed)?;
            manifest.insert(file.into(), fetched);
        }
        for left in
            entries(&folder).filter(|it| it.file_name().to_string_lossy().starts_with(PARTIAL))
        {
            if_present("remove", &left.path(), fs::remove_file);
        }
        write_manifest(&folder, &manifest).map_err(failed)?;
        self.find(wanted)
    }
}

enum Origin {
    Folder(PathBuf),
    Hub { hub: Hub, name: String, revision: String },
}

impl Origin {
    fn hub(wanted: &Wanted) -> Result<Self> {
        let (name, revision) = wanted.0.split_once('@').unwrap_or((&wanted.0, "main"));
        let is_plain = |part: &str| {
            !part.starts_with('.')
                && !part.is_empty()
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if !name.split('/').chain([revision]).all(is_plain) {
            let cause = "it is neither `owner/name` nor a full path".into();
            return Err(SemanticError::Unusable { name: wanted.0.clone(), cause });
        }
        let hub = Hub::new();
        // All files must be of one commit, even if the branch moves meanwhile.
        let revision = match wanted.pin() {
            Some(pin) => pin.revision.into(),
            None => {
                hub.facts(&hub.address(name, revision, FILES[0]))?.commit.unwrap_or(revision.into())
            }
        };
        Ok(Self::Hub { hub, name: name.into(), revision })
    }

    fn address(&self, file: &str) -> String {
        match self {
            Self::Folder(folder) => folder.join(file).display().to_string(),
            Self::Hub { hub, name, revision } => hub.address(name, revision, file),
        }
    }

    fn hash(&self, address: &str) -> Result<Option<String>> {
        Ok(match self {
            Self::Folder(_) => {
                if_present("hash", address.as_ref(), |it| Ok(stamp(it, None)?.sha256))
            }
            Self::Hub { hub, .. } => hub.facts(address)?.sha256,
        })
    }

    /// False if there is no such file.
    fn fetch(&self, address: &str, into: &mut File, progress: OnProgress) -> Result<bool> {
        if let Self::Hub { hub, .. } = self {
            return hub.download(address, into, progress);
        }
        if !Path::new(address).is_file() {
            return Ok(false);
        }
        let copied = into.set_len(0).and_then(|()| io::copy(&mut File::open(address)?, into));
        let failed = |cause: io::Error| SemanticError::Fetch {
            origin: address.into(),
            cause: cause.to_string(),
        };
        copied.map(|_| true).map_err(failed)
    }
}

fn stamp(file: &Path, known: Option<&Stamp>) -> io::Result<Stamp> {
    let facts = fs::metadata(file)?;
    let (size, modified) = (facts.len(), facts.modified().ok());
    match known.filter(|known| (known.size, known.modified) == (size, modified)) {
        Some(known) => Ok(known.clone()),
        None => Ok(Stamp { sha256: sha256(File::open(file)?)?, size, modified }),
    }
}

fn sha256(mut source: impl Read) -> io::Result<String> {
    let (mut buffer, mut hasher) = (vec![0; 1 << 18], Sha256::new());
    loop {
        match source.read(&mut buffer) {
            Ok(0) => {
                return Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect());
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            count => hasher.update(&buffer[..count?]),
        }
    }
}

fn write_manifest(folder: &Path, manifest: &Manifest) -> io::Result<()> {
    let staged = folder.join(format!("{MANIFEST}.{}", std::process::id()));
    fs::write(&staged, serde_json::to_vec(manifest)?)?;
    patiently(|| fs::rename(&staged, folder.join(MANIFEST)))
}
