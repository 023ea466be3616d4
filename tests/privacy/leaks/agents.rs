//! What agents are given, unasked and on request.

use serde_json::json;

use crate::support::*;

fn found_by_an_agent(vault: &Vault, query: &str) -> Vec<String> {
    column(&vault.json(&["search", query, "--agent", "ada"])["hits"], "path")
}

fn exported(vault: &Vault) -> String {
    let file = vault.outside("exported.md");
    vault.run(&["export", "rules", "--to", file.to_str().unwrap()]);
    std::fs::read_to_string(file).unwrap_or_default()
}

#[test]
fn a_type_or_a_status_alone_makes_no_memory() {
    let vault = Vault::synced(
        "
        == Appraisal.md
        ---
        type: feedback
        ---
        The zq appraisal found missed deadlines.
        == Interview.md
        ---
        type: user
        ---
        The zq interview was about invoices.
        == Diary.md
        ---
        status: permanent
        ---
        The zq diary tells of kilns and glazes.
        ",
    );
    let given =
        || vault.start("clear") + &vault.prompt("what does the diary tell of kilns and glazes");
    assert_lacks(given() + &vault.run(&["export", "--dry-run"]).stdout, "zq");
    assert_eq!(found_by_an_agent(&vault, "zq").len(), 3);
    vault.configure("recall: {folders: .}");
    assert!(
        ["appraisal", "interview", "diary"]
            .iter()
            .all(|word| given().contains(&format!("zq {word}")))
    );
}

#[test]
fn a_memory_is_given_with_its_key_masked_and_without_its_comments() {
    let token = made_up_token();
    let vault = Vault::synced(&format!(
        "== Deploy.md\n---\nkind: directive\n---\nDeploy with {token} today. %% zq %% <!-- zq -->"
    ));
    for given in [vault.start("startup"), exported(&vault)] {
        assert!(given.contains("Deploy with REDACTED") && !given.contains("zq"), "{given}");
    }
    let mut server = vault.mcp(&[]);
    for (tool, arguments) in
        [("read", json!({"note": "Deploy"})), ("search", json!({"query": "deploy"}))]
    {
        assert_lacks(server.call(tool, arguments).to_string(), &token[4..]);
    }
    assert_lacks(vault.read(VAULT_INDEX), &token[4..]);
}

#[test]
fn a_note_that_becomes_private_leaves_the_exports_and_loses_its_summary() {
    let vault = Vault::synced("== Rule.md\n---\nkind: directive\n---\nNever mention zq at work.");
    assert_has(exported(&vault), "zq");
    vault.append("Rule.md", "#private\n");
    vault.sync();
    assert_lacks(std::fs::read_to_string(vault.outside("exported.md")).unwrap_or_default(), "zq");
    assert_lacks(vault.read(VAULT_INDEX), "zq");
}

#[test]
fn the_tag_private_and_a_folder_named_private_need_no_config() {
    let vault =
        Vault::synced("== a.md\nzq #private\n== Work/Private/b.md\nzq\n== Privateers/c.md\nzq");
    assert_eq!(found_by_an_agent(&vault, "zq"), ["Privateers/c.md"]);
}

#[test]
fn a_device_that_got_the_notes_without_the_config_withholds_them_too() {
    let first = Vault::new("== Therapy/Visit.md\nzq\n== Open.md\nzq too");
    first.configure("private: [Therapy]");
    first.sync();
    let files = first.files();
    let second = Vault::with_files(files.iter().filter(|(path, _)| !path.starts_with('.')));
    assert_eq!(found_by_an_agent(&second, "zq"), ["Open.md"]);
    assert_eq!(problems(&second.sync()), [format!("config {CONFIG}")]);
    assert_eq!(found_by_an_agent(&second, "zq"), ["Open.md"]);
}

#[test]
fn a_config_that_vanishes_lifts_no_limit_and_one_that_is_edited_does() {
    let vault = Vault::new("== Therapy/Visit.md\nzq\n== Open.md\nzq too");
    vault.configure("private: [Therapy]");
    vault.sync();
    vault.remove(CONFIG);
    assert_eq!(found_by_an_agent(&vault, "zq"), ["Open.md"]);
    assert_eq!(problems(&vault.sync()), [format!("config {CONFIG}")]);
    assert_eq!(found_by_an_agent(&vault, "zq"), ["Open.md"]);
    vault.configure("private: []");
    assert_eq!(found_by_an_agent(&vault, "zq").len(), 2);
}

#[test]
fn obsidians_exclusions_hold_in_any_config_folder_and_any_form() {
    for (folder, filter, open) in [
        (".obsidian-mobile", "Health/", &["Health tips.md"][..]),
        (".obsidian", "/^Health(?! tips)/", &["Health tips.md"]),
        (".obsidian", "/Health(/", &[]),
    ] {
        let vault = Vault::new("== Health/Visit.md\nzq\n== Health tips.md\nzq");
        vault.write(
            &format!("{folder}/app.json"),
            json!({"userIgnoreFilters": [filter]}).to_string(),
        );
        assert_eq!(found_by_an_agent(&vault, "zq"), open, "{filter}");
    }
}

#[test]
fn facts_about_tokens_are_no_secrets() {
    let vault = Vault::synced("== a.md\nA.");
    for text in [
        "The pager sets page_token = next_cursor because offsets drift under writes.",
        "The client passes token=access_token to the SDK since cookies are blocked.",
        "The lexer emits token = TokenKind::Ident for keywords too.",
        "The auth token is HS256-signed because the gateway cannot fetch keys.",
    ] {
        vault.run(&["save", "--dry-run", "--tag", "a", text]);
    }
}
