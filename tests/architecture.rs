//! The rules of `docs/architecture.md`, checked against the source.

use regex::Regex;

/// A module imports only from those before it.
const LAYERS: [&str; 13] = [
    "testing",
    "model",
    "markdown",
    "config",
    "query",
    "store",
    "inference",
    "clients",
    "ipc",
    "engine",
    "ops",
    "api",
    "frontend",
];

/// The same holds among the features in `ops/`, so there is no circle.
const FEATURES: [&str; 14] = [
    "search", "bases", "generate", "merge", "notes", "garden", "undo", "git_sync", "edit",
    "history", "memory", "recall", "import", "admin",
];

/// Each crate that stands for an outside system or format, with the one place that may name it.
const OWNERS: [(&str, &str); 15] = [
    ("markdown/", "encoding_rs gray_matter hayro_interpret kurbo pulldown_cmark yaml_rust2"),
    ("config/", "gethostname globset include_dir serde_saphyr"),
    // An import reads other tools' databases.
    ("store/ ops/import/sources/records", "rusqlite"),
    ("store/background", "windows_sys"),
    ("store/fulltext/", "tantivy"),
    ("store/git/", "gix_attributes gix_ignore"),
    ("store/vault/", "rustix winapi_util xattr"),
    ("inference/", "half rten_gemm rten_simd rten_tensor rten_vecmath safetensors sha2 tokenizers"),
    ("inference/download", "rustls ureq"),
    ("clients/setup/", "jsonc_parser shlex toml_edit"),
    ("ipc/", "interprocess widestring"),
    ("frontend/cli/", "anstream anstyle clap clap_complete console ctrlc indicatif open"),
    ("frontend/cli/logging", "tracing_subscriber"),
    ("frontend/mcp/", "rmcp serde_path_to_error tokio"),
    ("frontend/watch/", "notify"),
];

/// These serve as the standard library does, anywhere.
const GENERAL_CRATES: &str = "blake3 bytemuck dunce etcetera fancy_regex foldhash getrandom jiff libc memchr percent_encoding postcard rayon regex \
    serde serde_json similar smallvec strsim tempfile thiserror tracing unicode_normalization walkdir";

/// They touch no file, process, clock or store.
const WITHOUT_IO: [&str; 10] = [
    "model/",
    "markdown/",
    "config/",
    "query/",
    "engine/operation/change_set",
    "ops/generate/render/",
    "ops/merge/",
    "ops/memory/lasting/",
    "ops/memory/wording/",
    "ops/import/rows/",
];

/// Each file's path below `src/` and its code, less comments and tests.
fn sources() -> Vec<(String, String)> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|file| file.unwrap().into_path());
    let source = |file: std::path::PathBuf| {
        let path = file.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let text = std::fs::read_to_string(&file)
            .ok()
            .filter(|_| path.ends_with(".rs") && !path.contains("tests"))?;
        let code = text
            .lines()
            .take_while(|line| *line != "mod tests {")
            .filter(|line| !line.trim().starts_with("//"));
        Some((path, code.collect::<Vec<_>>().join("\n")))
    };
    let sources: Vec<_> = files.filter_map(source).collect();
    assert!(sources.len() > 100);
    sources
}

/// Fails if `pattern` occurs where `is_allowed` says no, or nowhere at all.
#[track_caller]
fn assert_only(pattern: &str, is_allowed: impl Fn(&str) -> bool) {
    let regex = Regex::new(pattern).unwrap();
    let found: Vec<_> =
        sources().into_iter().filter(|(_, code)| regex.is_match(code)).map(|it| it.0).collect();
    assert!(!found.is_empty(), "{pattern} is no longer in the source");
    let strays: Vec<_> = found.iter().filter(|path| !is_allowed(path)).collect();
    assert!(strays.is_empty(), "{pattern} does not belong in {strays:?}");
}

fn within(places: &[&str]) -> impl Fn(&str) -> bool {
    move |path| places.iter().any(|place| path.starts_with(place))
}

#[track_caller]
fn assert_order(folder: &str, names: &[&str]) {
    let rank = |name: &str| {
        names
            .iter()
            .position(|it| *it == name)
            .unwrap_or_else(|| panic!("{name} has no place in the order"))
    };
    let import = Regex::new(&format!(r"crate::{}(\w+|\{{)", folder.replace('/', "::"))).unwrap();
    let mut faults = Vec::new();
    for (path, code) in sources() {
        let own = path.strip_prefix(folder).and_then(|rest| rest.split(['/', '.']).next());
        let Some(own) = own.filter(|own| !["lib", "main", "mod"].contains(own)) else { continue };
        assert!(!code.contains("super::super"), "{path} hides what it imports");
        let later = import.captures_iter(&code).filter(|found| rank(&found[1]) > rank(own));
        faults.extend(later.map(|found| format!("{path} imports {}", &found[0])));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn imports_run_one_way() {
    assert_order("", &LAYERS);
    assert_order("ops/", &FEATURES);
}

#[test]
fn each_outside_crate_has_one_owner() {
    let manifest = include_str!("../Cargo.toml").split("\n[");
    let tables = manifest.filter(|it| {
        it.lines()
            .next()
            .is_some_and(|name| name.ends_with("dependencies]") && !name.contains("dev-"))
    });
    for line in tables.flat_map(|table| table.lines().skip(1)) {
        let Some(name) = line.split_once(" = ").map(|it| it.0.replace('-', "_")) else { continue };
        let lists = |crates: &str| crates.split_whitespace().any(|it| it == name);
        match OWNERS.iter().find(|(_, crates)| lists(crates)) {
            Some((owner, _)) => assert_only(
                &format!(r"(^|[^:\w]){name}::"),
                within(&Vec::from_iter(owner.split(' '))),
            ),
            None => assert!(lists(GENERAL_CRATES), "{name} has no owner"),
        }
    }
}

#[test]
fn the_pure_folders_do_no_io() {
    let io = r"std::(fs|process|env|net)\b|\b(fs|clock)::|Timestamp::now|crate::(engine::Workspace|store::(vault|state|catalog)::[A-Z][a-z])";
    assert_only(io, |path| !within(&WITHOUT_IO)(path));
}

#[test]
fn no_feature_adds_methods_to_the_core_types() {
    assert_only(r"impl(<.*>)? (Workspace|Snapshot|Transaction)\b", within(&["engine/"]));
}

#[test]
fn only_the_upkeep_of_the_whole_vault_reads_the_catalog() {
    let upkeep = ["store/", "engine/", "ops/generate/", "ops/git_sync/", "ops/admin/"];
    assert_only(r"\bCatalog\b|\.catalog\(\)", within(&upkeep));
}

/// A new entry here needs a test that what it reads does not reach an agent.
#[test]
fn few_features_look_past_what_the_caller_may_see() {
    let known = [
        "engine/snapshot",
        "ops/notes/fold",
        "ops/notes/relink",
        "ops/notes/rename/",
        "ops/garden/unused",
        "ops/undo/",
        "ops/memory/save/",
        "ops/memory/agents",
        "ops/memory/review",
        "ops/memory/audit/gather",
        "ops/recall/context/",
    ];
    assert_only(r"\.unfiltered\(\)", within(&known));
}

#[test]
fn features_change_peoples_files_only_through_a_change_set() {
    let writers = [
        "store/",
        "engine/",
        "ops/generate/",
        "ops/git_sync/",
        "ops/admin/clean",
        "ops/admin/init",
    ];
    assert_only(
        r"vault(\(\))?\s*\.(put|put_all|write_all|write_hidden|remove|unlink|rename)\(",
        within(&writers),
    );
}

#[test]
fn only_the_front_ends_print() {
    assert_only(
        r"\be?print(ln)?!|std(out|err)\(\)",
        within(&["frontend/", "testing/", "store/background"]),
    );
}
