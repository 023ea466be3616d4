//! `embed`: fetching models, and keeping vectors.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use walkdir::WalkDir;

use crate::support::*;

const NOTES: &str = "
    == Garage.md
    Repair the car.
    # Costs
    It is cheap.
    == Studio.md
    The glaze cracks in the kiln.
";

fn files_named(vault: &Vault, ending: &str) -> Vec<PathBuf> {
    let files =
        WalkDir::new(vault.outside("state")).into_iter().flatten().map(|entry| entry.into_path());
    files.filter(|path| path.is_file() && path.to_string_lossy().contains(ending)).collect()
}

#[test]
fn only_embed_downloads_and_never_leaves_half_a_file() {
    let mut vault = Vault::new(NOTES);
    vault.configure_user("models: {embedding: team/tiny, reranker: team/tiny}");
    let broken = Hub::serving(tiny_model(0), HubFault::Cut);
    vault.set_env("HF_ENDPOINT", &broken.address);
    for command in [
        &["search", "car", "--mode", "deep"][..],
        &["reflect", "car"],
        &["recall", "car"],
        &["sync"],
        &["status"],
    ] {
        vault.run(command);
    }
    assert_eq!(*broken.asked.lock().unwrap(), NONE);
    assert_has(vault.fails(1, &["embed"]).stderr, "model.safetensors");
    assert!(
        files_named(&vault, "safetensors").is_empty() && files_named(&vault, "incoming").is_empty()
    );

    let hub = Hub::serving(tiny_model(0), HubFault::None);
    vault.set_env("HF_ENDPOINT", format!("{}/", hub.address));
    assert_eq!(vault.embed(), 3);
    let asked = std::mem::take(&mut *hub.asked.lock().unwrap());
    assert!(
        asked.contains(&format!("GET /team/tiny/resolve/{}/model.safetensors", "a".repeat(40))),
        "{asked:?}"
    );
    assert_eq!((vault.embed(), hub.asked.lock().unwrap().len()), (0, 0));
}

#[test]
fn a_download_retries_outlasts_a_stall_resumes_and_uses_the_token_and_the_proxy() {
    let mut vault = Vault::new(NOTES);
    vault.configure_user("models: {embedding: team/tiny, reranker: team/tiny}");
    let [hub, proxy] =
        [HubFault::None, HubFault::Passing].map(|it| Hub::serving(tiny_model(0), it));
    vault.set_env("HF_ENDPOINT", &hub.address);
    vault.set_env("HTTPS_PROXY", &proxy.address);
    vault.set_env("HF_TOKEN", "open-sesame");
    vault.set_env("HF_HUB_DOWNLOAD_TIMEOUT", "2");
    assert_eq!(vault.embed(), 3);
    assert_eq!(*hub.asked.lock().unwrap(), NONE);
    let asked = proxy.asked.lock().unwrap().join("\n");
    assert_has(&asked, "Bearer open-sesame");
    assert_has(&asked, &format!("range: bytes={}-", tiny_model(0)["model.safetensors"].len() / 2));
}

#[test]
fn a_hub_that_fails_once_does_not_spare_a_model_its_check() {
    let mut vault = Vault::new(NOTES);
    vault.configure_user("models: {embedding: team/tiny, reranker: team/tiny}");
    vault.set_env("HF_ENDPOINT", Hub::serving(tiny_model(0), HubFault::Altered).address);
    assert_has(vault.fails(1, &["embed"]).stderr, "model.safetensors");
    assert!(files_named(&vault, "safetensors").is_empty());
}

#[test]
fn the_default_model_must_have_its_pinned_hash() {
    let mut vault = Vault::new(NOTES);
    let hub = Hub::serving(tiny_model(0), HubFault::None);
    vault.set_env("HF_ENDPOINT", &hub.address);
    assert_has(vault.fails(1, &["embed"]).stderr, "SHA-256");
    assert_has(hub.asked.lock().unwrap().concat(), "all-MiniLM-L6-v2/resolve/1110a243");
    assert!(files_named(&vault, "config.json").is_empty());
}

#[test]
fn a_model_comes_from_a_folder_and_an_unfit_one_is_named() {
    let vault = Vault::new(NOTES);
    vault.use_model(0);
    let folder = vault.outside("model-0");
    vault.configure_user("models: {embedding: team/tiny, reranker: team/tiny}");
    vault.run(&["embed", "--from", folder.to_str().unwrap()]);
    assert_eq!(vault.search("the automobile"), ["Garage.md"]);

    for (file, text, cause) in [
        ("config.json", r#"{"model_type": "mpnet"}"#, "mpnet"),
        ("model.safetensors", "no", "cannot be used"),
        ("tokenizer.json", "{", "cannot be used"),
    ] {
        vault.use_model(0);
        fs::write(folder.join(file), text).unwrap();
        assert_has(vault.fails(1, &["embed"]).stderr, cause);
    }
}

#[test]
fn a_rename_a_rebuild_or_an_edit_elsewhere_embeds_nothing_again() {
    let vault = Vault::embedded(NOTES);
    vault.rename("Garage.md", "Old/Shed.md");
    assert_eq!(vault.embed(), 0);
    vault.run(&["rebuild"]);
    vault.run(&["set", "Shed", "kind=bug"]);
    assert_eq!(vault.embed(), 0);
    vault.replace("Old/Shed.md", "cheap", "tea");
    assert_eq!(vault.embed(), 1);
    assert_eq!(vault.search("the automobile"), ["Old/Shed.md"]);
    assert_eq!(vault.search("is it inexpensive"), NONE);

    vault.write("Untitled.md", "Go on.");
    vault.embed();
    vault.rename("Untitled.md", "Doctor.md");
    assert_eq!(vault.search("my physician"), ["Doctor.md"]);
}

#[test]
fn a_search_embeds_the_last_edits_itself() {
    let vault = Vault::embedded(NOTES);
    vault.write("Health.md", "Go to the doctor.");
    vault.remove("Garage.md");
    assert_eq!(vault.search("my physician"), ["Health.md"]);
    assert_eq!(vault.search("the automobile"), NONE);
}

#[test]
fn an_interrupted_run_has_done_the_newest_and_is_resumed() {
    let vault = Vault::new("");
    vault.use_model(0);
    for number in 0..100 {
        let path = format!("{number}.md");
        vault.write(
            &path,
            format!(
                "Tea number {number}. {}",
                if number % 33 == 0 { "Repair the car." } else { "" }
            ),
        );
        vault.set_modified(
            &path,
            std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000 + number),
        );
    }
    assert!(
        Run::of(vault.command(&["embed"]).env("LOREKEEP_TEST_CRASH", "embedded-batch")).code
            != Some(0)
    );
    assert_eq!(vault.json(&["status"])["vectors"]["pending"], 68);
    assert_eq!(vault.search("the automobile"), ["99.md"]);
    let found = vault.json(&["search", "repair the car"]);
    assert_eq!(found["hits"].as_array().unwrap().len(), 4);
    assert_has(found["notices"].to_string(), "68 of 100 notes");
    assert_eq!(vault.embed(), 68);
}

#[test]
fn vectors_of_two_models_never_mix() {
    let vault = Vault::embedded(NOTES);
    vault.use_model(3);
    assert_eq!(vault.json(&["search", "car"])["mode"], "keyword");
    assert_eq!(vault.embed(), 3);
    assert_eq!(vault.search("the automobile"), ["Garage.md"]);
    vault.use_model(0);
    assert_eq!((vault.search("the automobile"), vault.embed()), (vec!["Garage.md".into()], 0));
}

#[test]
fn a_damaged_model_or_store_gives_a_message_and_keyword_results_until_embed_mends_it() {
    let flip: fn(&PathBuf) = |file| {
        let mut bytes = fs::read(file).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(file, bytes).unwrap();
    };
    let remove: fn(&PathBuf) = |file| fs::remove_file(file).unwrap();
    let scribble: fn(&PathBuf) = |file| fs::write(file, "x".repeat(5000)).unwrap();
    for (file, harm, cause) in [
        ("safetensors", flip, "damaged"),
        ("tokenizer", remove, "damaged"),
        ("lorekeep.json", remove, "not installed"),
        ("vectors-", scribble, "store of vectors"),
    ] {
        let vault = Vault::embedded(NOTES);
        files_named(&vault, file).iter().for_each(harm);
        let run = vault.run(&["search", "car", "--json"]);
        assert_has(&run.stderr, cause);
        assert_has(&run.stderr, "lorekeep embed");
        assert_eq!(
            (&run.json()["mode"], column(&run.json()["hits"], "path")),
            (&json!("keyword"), vec!["Garage.md".into()])
        );
        vault.run(&["save", "Tea is cheap at the corner shop."]);
        vault.embed();
        assert_eq!(vault.search("the automobile"), ["Garage.md"]);
    }
}

#[test]
fn the_watcher_embeds_in_the_background() {
    let vault = Vault::embedded(NOTES);
    let mut watcher = vault.watch();
    vault.write("Health.md", "Go to the doctor.");
    assert_eq!(watcher.wait_for("embedded")["passages"], 1);
    assert_eq!(vault.json(&["status"])["vectors"]["pending"], 0);
}

#[test]
fn a_vault_in_another_language_is_offered_a_model_for_it() {
    let vault = Vault::embedded("== Garage.md\nThe car is cheap.\n== Tea.md\nThe tea is cheap.");
    vault.write("备份.md", "数据库每天晚上备份一次。");
    assert_lacks(vault.run(&["embed"]).stderr, "multilingual");
    vault.add("== 窑.md\n陶器在窑里烧制。\n== 茶.md\n绿茶不能用开水泡。");
    assert_has(vault.run(&["embed"]).stderr, "multilingual");
}

#[test]
fn vectors_that_were_complete_do_not_hide_a_later_change() {
    let vault = Vault::embedded("== Garage.md\nThe car is cheap.\n== Clinic.md\nThe doctor is in.");
    // The first search finds the vectors complete, and the second relies on that.
    let found = |query| [vault.search(query), vault.search(query)].concat();
    assert_eq!(found("the automobile"), ["Garage.md"; 2]);
    vault.remove("Garage.md");
    vault.write("Studio.md", "The kiln is on.");
    assert_eq!(found("the furnace"), ["Studio.md"; 2]);
    assert_eq!(found("the physician"), ["Clinic.md"; 2]);
    assert_eq!(found("the automobile"), NONE);
}
