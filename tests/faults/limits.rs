//! Input past each stated limit is refused by name, within a gigabyte of address space.

use std::fs::File;
use std::process::Command;

use serde_json::json;

use crate::support::*;

const MIB: usize = 1 << 20;

fn capped(vault: &Vault, arguments: &[&str]) -> Command {
    let mut command = vault.program("sh");
    command.args(["-c", r#"ulimit -v 1048576 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_lorekeep")]);
    // Each thread reserves address space, so the cap is for a machine of this size.
    command.args(arguments).env("LOREKEEP_VAULT", vault.root()).env("RAYON_NUM_THREADS", "2");
    // glibc reserves 64 MiB more for each thread that happens to get an arena of its own.
    command.env("MALLOC_ARENA_MAX", "2");
    command
}

/// Four gigabytes that take no room on the disk.
fn vast(path: &std::path::Path) -> File {
    File::create(path).unwrap().set_len(4 << 30).unwrap();
    File::open(path).unwrap()
}

#[test]
fn notes_past_a_limit_are_named_with_it_and_the_rest_is_indexed() {
    let doubling = |level: usize| format!("k{level}: &k{level} [*k{0}, *k{0}]\n", level - 1);
    let cases = [
        ("large", format!("k: {}", "x".repeat(MIB)), "limit of 1 MiB"),
        ("deep", format!("k:\n{}x", "- ".repeat(65)), "limit of 64 levels"),
        ("deeper", format!("k:\n{}x", "- ".repeat(400_000)), "limit of 64 levels"),
        ("brackets", format!("k: {}", "[".repeat(900_000)), "limit of 64 levels"),
        ("many", format!("k: [{}]", "1,".repeat(10_001)), "limit of 10,000 values"),
        (
            "aliases",
            "k0: &k0 x\n".to_owned() + &(1..50).map(doubling).collect::<String>(),
            "limit of 10,000 values",
        ),
    ];
    let vault = Vault::new("== good.md\nalder");
    for (name, yaml, _) in &cases {
        vault.write(&format!("{name}.md"), format!("---\n{yaml}\n---\nalder {name}"));
    }
    for name in ["vast.md", "vast.canvas"] {
        vast(&vault.path(name));
    }
    let report = Run::of(&mut capped(&vault, &["sync", "--json"])).exits(0).json();
    let said = |path: &str| {
        let problem = report["problems"].as_array().unwrap().iter().find(|it| it["path"] == path);
        problem.unwrap_or_else(|| panic!("{path} is not in {report}"))["message"].to_string()
    };
    cases.iter().for_each(|(name, _, limit)| assert_has(said(&format!("{name}.md")), limit));
    ["vast.md", "vast.canvas"].iter().for_each(|path| assert_has(said(path), "limit of 16 MiB"));
    assert_eq!(vault.search("alder").len(), cases.len() + 1);
    for command in [&["promote", "vast"][..], &["merge", "vast", "--into", "good"]] {
        assert_has(Run::of(&mut capped(&vault, command)).exits(1).stderr, "limit of 16 MiB");
    }
}

#[test]
fn endless_input_is_refused_by_every_command_that_reads_any() {
    let vault = Vault::synced("== a.md\nalder");
    let file = vault.outside("vast.json");
    let name = file.to_str().unwrap();
    for (command, code) in [
        (&["save"][..], 1),
        (&["save", "--batch"], 1),
        (&["route"], 1),
        (&["recall", "-"], 1),
        (&["import", "engram", name], 1),
        (&["import", "memory-service", name], 1),
        (&PATIENT_HOOK, 0),
    ] {
        let run = Run::of(capped(&vault, command).stdin(vast(&file))).exits(code);
        assert_has(&run.stderr, "past the limit of");
    }
    for file in [vault.path(CONFIG), vault.outside("state/settings.yaml")] {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        vast(&file);
        assert_has(Run::of(&mut capped(&vault, &["sync"])).exits(1).stderr, "past the limit of");
        std::fs::remove_file(file).unwrap();
    }
}

#[test]
fn an_mcp_message_past_the_limit_is_refused_and_the_next_is_answered() {
    let vault = Vault::synced("== a.md\nalder");
    let mut server = Mcp::start(&mut capped(&vault, &["mcp"]));
    server.send(&"x".repeat(33 * MIB));
    let hits = server.call("search", json!({"query": "alder"}))["hits"].take();
    assert_eq!(column(&hits, "path"), ["a.md"]);
}

#[test]
fn only_the_start_of_a_query_is_used() {
    let vault = Vault::synced("== a.md\nalder\n== b.md\nbirch");
    let query = format!("alder {} birch", "x ".repeat(16 << 10));
    let run = Run::of(&mut capped(&vault, &["search", "--json", &query])).exits(0);
    assert_eq!(column(&run.json()["hits"], "path"), ["a.md"]);
}

#[test]
fn a_note_of_endless_nesting_and_projects_makes_few_generated_notes() {
    let vault = Vault::synced("== a.md\nalder");
    let projects: Vec<String> = (0..500).map(|number| format!("p{number}")).collect();
    vault.write(
        "b.md",
        format!("---\nproject: [{}]\n---\n#{}z", projects.join(", "), "a/".repeat(100_000)),
    );
    Run::of(&mut capped(&vault, &["sync"])).exits(0);
    assert_eq!(vault.list(&["--tag", "a/a"]), ["b.md"]);
    assert_eq!(vault.list(&["--kind", "log"]).len(), 21);
}

#[test]
fn notes_of_nothing_but_markup_are_read_up_to_a_limit() {
    let vault = Vault::new("== ok.md\nkiln");
    for (name, piece) in [("links", "[[a]]"), ("stars", "*a* "), ("lines", "- a\n")] {
        vault.write(&format!("{name}.md"), piece.repeat(15 * MIB / piece.len()));
    }
    let report = Run::of(&mut capped(&vault, &["sync", "--json"])).exits(0).json();
    assert_eq!(column(&report["problems"], "code"), ["too-large"; 3]);
    Run::of(&mut capped(&vault, &["show", "links"])).exits(0);
}

#[test]
fn a_merge_of_segments_that_finds_no_room_costs_no_answer() {
    let vault = Vault::synced("== a.md\nalder");
    for note in 0..7_u64 {
        let word = |number: u64| format!("w{:x} ", number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let words: String = (note * 20_000..).take(20_000).map(word).collect();
        vault.write(&format!("{note}.md"), format!("{words} birch"));
        let mut command = vault.program("sh");
        // Each segment fits in 1,800 blocks of either size, and six in one do not.
        let script = r#"trap '' XFSZ; ulimit -f 1800 && exec "$@""#;
        command.args(["-c", script, "sh", env!("CARGO_BIN_EXE_lorekeep"), "-v", "search", "birch"]);
        let run = Run::of(command.env("LOREKEEP_VAULT", vault.root())).exits(0);
        assert_has(&run.stdout, &format!("{note}.md"));
        assert!(note < 6 || run.stderr.contains("cannot merge segments now"), "{}", run.stderr);
    }
    vault.assert_verified();
}

#[test]
fn a_large_attachment_is_streamed_through_a_conflict_and_a_restore() {
    let [laptop, desktop] = two_devices("== .lorekeep/records.txt\nlarge film.mp4");
    let capped_tightly = |vault: &Vault, arguments: &[&str]| {
        let mut command = vault.program("sh");
        // Git lifts the cap again for itself, so it is Lorekeep's own memory that is tried.
        let path = format!("{}:{}", vault.outside("bin").display(), std::env::var("PATH").unwrap());
        vault.script(
            &vault.outside("bin/git"),
            "ulimit -S -d unlimited; PATH=${PATH#*:} exec git \"$@\"",
        );
        command.args([
            "-c",
            r#"ulimit -S -d 150000 && exec "$@""#,
            "sh",
            env!("CARGO_BIN_EXE_lorekeep"),
        ]);
        Run::of(
            command
                .args(arguments)
                .env("LOREKEEP_VAULT", vault.root())
                .env("RAYON_NUM_THREADS", "2")
                .env("PATH", path),
        )
    };
    for (device, code) in [(&laptop, 0), (&desktop, 3)] {
        device.write("film.mp4", code.to_string());
        File::options()
            .write(true)
            .open(device.path("film.mp4"))
            .unwrap()
            .set_len(200 << 20)
            .unwrap();
        capped_tightly(device, &["sync", "--remote"]).exits(code);
    }
    desktop.append("film.mp4", "damage");
    assert_has(
        capped_tightly(&desktop, &["restore", "film.mp4"]).exits(0).stdout,
        ".trash/film.mp4",
    );
    assert_eq!(desktop.path("film.mp4").metadata().unwrap().len(), 200 << 20);
}
