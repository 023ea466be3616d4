//! Commands beside a watcher: they skip the scan and its models are theirs, yet every answer is
//! as fresh as without it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::mpsc;

use notify::Watcher as _;
use serde_json::json;

use crate::support::*;

const NOTES: &str = "
    == a.md
    ---
    kind: decision
    ---
    Repair the car with alder and zebrawood. #tree
    == old/b.md
    Birch tea.
    == unread/c.md
    Cedar.
";

/// A watcher that answers.
fn warm(vault: &Vault) -> Watcher {
    let watcher = vault.watch();
    wait_until_warm(vault);
    watcher
}

/// Never with the write lock in its hands.
fn suspend(vault: &Vault, watcher: &Watcher) {
    let lock = fs::File::open(vault.state().join("write.lock")).unwrap();
    lock.lock().unwrap();
    watcher.signal(libc::SIGSTOP);
}

fn wait_until_warm(vault: &Vault) {
    eventually("the watcher answers", || vault.json(&["status"])["watcher"]["warm"] == true);
}

/// Whether any process opens this file or folder during `work`.
fn opens(path: &Path, work: impl FnOnce()) -> bool {
    let (sender, events) = mpsc::channel();
    let mut listener = notify::recommended_watcher(sender).unwrap();
    let end = tempfile::NamedTempFile::new().unwrap();
    for watched in [path, end.path()] {
        listener.watch(watched, notify::RecursiveMode::NonRecursive).unwrap();
    }
    work();
    fs::write(end.path(), "x").unwrap();
    events.iter().flat_map(|event| event.unwrap().paths).next().unwrap() != end.path()
}

#[test]
fn commands_hooks_and_servers_skip_the_scan_and_write_nothing_in_the_vault() {
    let vault = Vault::synced(NOTES);
    let server = std::cell::RefCell::new(vault.mcp(&[]));
    let questions: [&dyn Fn(); 3] = [
        &|| assert_eq!(vault.search("birch"), ["old/b.md"]),
        &|| drop(vault.prompt("alder and zebrawood")),
        &|| drop(server.borrow_mut().call("search", json!({"query": "birch"}))),
    ];
    let folder = vault.path("unread");
    assert!(questions.iter().all(|question| opens(&folder, question)));
    let _watcher = warm(&vault);
    let changed = vault.root().metadata().unwrap().modified().unwrap();
    for question in questions {
        // A busy machine may miss the deadline for the watcher's answer now and then.
        eventually("a question opens no folder", || !opens(&folder, question));
    }
    assert_eq!(vault.root().metadata().unwrap().modified().unwrap(), changed);
    assert_eq!(fs::read_dir(vault.state().join("cookies")).unwrap().count(), 0);
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&vault.state()), mode(&vault.state().join("watch.sock"))], [0o700, 0o600]);
}

#[test]
fn they_share_its_models_and_get_the_same_answers() {
    let vault = Vault::embedded(NOTES);
    let search = || vault.json(&["search", "fix my automobile", "--mode=deep", "--explain"]);
    let model = walkdir::WalkDir::new(vault.outside("state/models")).into_iter().flatten();
    let model =
        model.map(|it| it.into_path()).find(|it| it.ends_with("model.safetensors")).unwrap();
    let alone = search();
    assert!(alone["arms"].to_string().contains("semantic") && opens(&model, || drop(search())));

    let watcher = warm(&vault);
    eventually("a search loads no model", || !opens(&model, || assert_eq!(search(), alone)));
    watcher.signal(libc::SIGSTOP);
    assert_eq!(search(), alone);
}

#[test]
fn every_sort_of_change_is_seen_by_the_very_next_question() {
    let vault = Vault::new(NOTES);
    fs::hard_link(vault.path("unread/c.md"), vault.outside("other name.md")).unwrap();
    let _watcher = warm(&vault);
    let found = |word: &str| vault.search(&format!("\"{word}\""));
    for round in 0..10 {
        let (word, folder) = (format!("word{round}"), format!("new{round}"));
        vault.write(&format!("{folder}/deep/er/n.md"), &word);
        assert_eq!(found(&word), [format!("{folder}/deep/er/n.md")]);
        vault.rename(&folder, "moved");
        vault.write("moved/deep/m.md", &word);
        assert_eq!(found(&word).len(), 2);
        vault.write("moved/deep/m.md", "");
        assert_eq!(found(&word), ["moved/deep/er/n.md"]);
        vault.remove("moved");
        fs::write(vault.outside("other name.md"), &word).unwrap();
        assert_eq!(found(&word), ["unread/c.md"]);
    }
}

#[test]
fn it_merges_the_segments_that_searches_left_to_it() {
    let vault = Vault::synced("== a.md\nalder");
    let watcher = warm(&vault);
    for note in 0..12 {
        vault.write(&format!("{note}.md"), format!("birch {note}"));
        assert_eq!(vault.list(&["birch"]).len(), note + 1);
    }
    watcher.stop();
    let files = std::fs::read_dir(vault.index().join("fulltext")).unwrap().flatten();
    let segments = files.filter(|it| it.path().extension().is_some_and(|it| it == "idx")).count();
    assert!((1..=5).contains(&segments), "{segments}");
}

#[test]
fn a_changed_config_holds_before_the_watcher_has_read_it() {
    let vault = Vault::new(NOTES);
    let _watcher = warm(&vault);
    vault.configure("exclude: [old]");
    assert_eq!(vault.search("birch"), NONE);
    vault.configure("");
    assert_eq!(vault.search("birch"), ["old/b.md"]);
    vault.write(".obsidian/app.json", r#"{"userIgnoreFilters": ["old/"]}"#);
    assert_eq!(vault.search("birch"), NONE);
}

#[test]
fn a_stopped_killed_or_polling_watcher_is_done_without() {
    let vault = Vault::new(NOTES);
    let check = |word: &str| {
        vault.write("d.md", word);
        let found = vault.json(&["search", word]);
        assert_eq!(
            (column(&found["hits"], "path"), &found["stale"]),
            (vec!["d.md".into()], &json!(false))
        );
        assert_eq!(vault.json(&["status"])["watcher"]["warm"], false);
    };
    let watcher = warm(&vault);
    suspend(&vault, &watcher);
    check("damson");
    drop(watcher);
    check("elder");
    drop(warm(&vault));
    vault.write(CONFIG, "watch: {pollSeconds: 3600}");
    let _watcher = vault.watch();
    check("fir");
}

#[test]
fn a_folder_that_takes_the_vaults_place_at_once_is_watched() {
    let vault = Vault::new(NOTES);
    let mut watcher = warm(&vault);
    // Its inode is then often the old one's.
    while fs::remove_dir_all(vault.root()).is_err() {}
    vault.add(NOTES);
    vault.configure("");
    wait_until_warm(&vault);
    vault.write("old/d.md", "damson");
    assert_eq!(vault.search("damson"), ["old/d.md"]);
    watcher.wait_for("added old/d.md");
}

#[test]
fn it_answers_again_after_its_socket_or_its_state_is_removed() {
    let vault = Vault::new(NOTES);
    let _watcher = warm(&vault);
    fs::remove_file(vault.state().join("watch.sock")).unwrap();
    wait_until_warm(&vault);
    fs::remove_dir_all(vault.state().join("cookies")).unwrap();
    let _ = fs::create_dir(vault.state().join("cookies"));
    wait_until_warm(&vault);
    fs::rename(vault.state(), vault.outside("old state")).unwrap();
    wait_until_warm(&vault);
    vault.write("d.md", "damson");
    assert_eq!(vault.search("damson"), ["d.md"]);
}

/// Most edits are written by a shorter way than a `sync` takes, which must then find nothing to do.
#[test]
fn the_watchers_generated_notes_are_those_of_a_sync_after_any_sort_of_edit() {
    let opening = "Words that make the summary. ".repeat(20);
    let note = |properties: &str, rest: &str| {
        format!("---\nproject: kiln\n{properties}---\n{opening}\n\n{rest}\n")
    };
    let edits = [
        note("", "the first line of a log"),
        note("", "only its text"),
        note("", "a link to [[0]]"),
        note("", "#tag"),
        note("title: Another\n", ""),
        note("status: archived\n", ""),
        note("", "<<<<<<< ours\n=======\n>>>>>>> theirs"),
        note("", "twin"),
        note("", "no longer a twin"),
        note("", "only its text again"),
    ];
    for config in ["", QUICK_COMMITS] {
        let vault = Vault::new("== Log Index 2.md\n== x/1.md\n== .gitignore\nkept back.md");
        vault.configure(&format!("generate: {{minNotes: 1}}\n{}", config.replace("0.2", "3600")));
        (0..edits.len()).for_each(|number| {
            vault.write(&format!("{number}.md"), note("", &number.min(8).to_string()))
        });
        vault.write("twin.md", note("", "twin"));
        vault.write("kept back.md", note("", ""));
        vault.git(&["init", "--quiet"]);
        let mut watcher = vault.watch();
        for (number, text) in edits.iter().enumerate() {
            vault.write(&format!("{number}.md"), text);
            watcher.wait_for("wrote");
            assert_eq!(vault.sync()["written"], 0, "{text}");
            assert_eq!(vault.log_in("Lorekeep/Log/kiln").len(), number + 1);
        }
        vault.append("kept back.md", "More.");
        watcher.wait_for("updated kept back.md");
        watcher.linger();
        assert_lacks(vault.log().concat(), "kept back");
    }
}

/// It lays out the maps from its own copy of the catalog, which other processes change too.
#[test]
fn the_watchers_maps_follow_whatever_changes_and_whoever_indexes_it() {
    let changes: [fn(&Vault); 10] = [
        |vault| vault.write("Art/new.md", "#oil"),
        |vault| vault.write("Art/a.png", "It captures the link to a.png.md."),
        |vault| vault.write("Art MOC.md", "It takes the map's name."),
        |vault| vault.rename("Art MOC.md", "Art/b.md"),
        |vault| {
            vault.append("Home.md", "\n<!-- lorekeep:begin tag=oil -->\n<!-- lorekeep:end -->\n")
        },
        |vault| vault.replace("Art/new.md", "#oil", "A summary #oil"),
        |vault| vault.replace("Lorekeep/Maps/Art MOC.md", "A summary", "Typed over"),
        |vault| vault.write(".obsidian/app.json", r#"{"useMarkdownLinks": true}"#),
        |vault| {
            (0..2100).for_each(|number| vault.write(&format!("Many/{number}.png"), ""));
            vault.write("Art/last.md", "#oil");
        },
        |vault| vault.remove("Art/new.md"),
    ];
    for is_first_to_see in [true, false] {
        let vault =
            Vault::synced("== Home.md\nhome\n== Art/a.png.md\nalder\n== .obsidian/app.json\n{}");
        vault.configure("generate: {minNotes: 1}");
        let watcher = vault.watch();
        for (number, change) in changes.iter().enumerate() {
            if !is_first_to_see {
                suspend(&vault, &watcher);
            }
            change(&vault);
            vault.backdate("Home.md");
            if !is_first_to_see {
                vault.list(&[]);
            }
            watcher.signal(libc::SIGCONT);
            let copy = Vault::with_files(&vault.authored());
            copy.sync();
            let mut expected = copy.without_logs();
            expected.retain(|path, _| path.ends_with(".md"));
            eventually(&format!("the maps follow change {number}"), || {
                let holds = |(path, bytes): (&String, &Bytes)| {
                    fs::read(vault.path(path)).is_ok_and(|found| found == bytes.0)
                };
                expected.iter().all(holds)
            });
        }
        watcher.stop();
        vault.assert_settled();
    }
}

#[test]
fn an_index_that_is_put_back_from_a_backup_is_not_taken_at_the_watchers_word() {
    let vault = Vault::synced(NOTES);
    vault.configure("generate: {manual: true}");
    vault.sync();
    let (index, backup) = (vault.index(), vault.outside("backup"));
    Run::of(vault.program("cp").arg("-a").arg(&index).arg(&backup)).exits(0);
    let mut watcher = warm(&vault);
    vault.write("d.md", "damson");
    watcher.wait_for("added d.md");
    watcher.linger();
    fs::rename(&index, vault.outside("newer")).unwrap();
    fs::rename(backup, index).unwrap();
    assert_eq!(vault.search("damson"), ["d.md"]);
}
