//! The arms of hybrid and deep search, and the other uses of vectors.

use serde_json::{Value, json};

use crate::support::*;

fn explained(vault: &Vault, query: &str, mode: &str) -> Value {
    vault.json(&["search", "--explain", "--mode", mode, "--", query])
}

fn paths(found: &Value) -> Vec<String> {
    column(&found["hits"], "path")
}

#[test]
fn meaning_finds_other_words_and_obeys_phrases_exclusions_and_filters() {
    let vault = Vault::embedded(
        "
        == A.md
        Tea.
        # Later
        Repair the car. #home
        == B.md
        Mend the automobile with tea.
        == C.md
        The kiln is cheap.
    ",
    );
    let found = vault.json(&["search", "fix my car", "--explain"]);
    assert_eq!(
        (&found["mode"], paths(&found)),
        (&json!("hybrid"), vec!["A.md".into(), "B.md".into()])
    );
    assert_eq!(
        (&found["hits"][0]["line"], &found["hits"][1]["explain"]["keyword"]),
        (&json!(3), &json!(0.0))
    );
    assert_eq!(paths(&explained(&vault, "fix my car", "keyword")), ["A.md"]);
    assert_eq!(vault.search("fix my car -automobile"), ["A.md"]);
    assert_eq!(vault.search("fix \"the car\""), ["A.md"]);
    assert_eq!(vault.search("-kiln"), NONE);
    assert_eq!(paths(&vault.json(&["search", "mend automobile", "--tag", "home"])), ["A.md"]);
    assert_eq!(column(&vault.show("A")["related"], "path"), ["B.md"]);
}

#[test]
fn exact_identifiers_stay_first_and_exact_words_are_never_lost() {
    let vault = Vault::new(&format!(
        "== Exact.md\n{} pg_dump\n== Whole.md\n{} The car is cheap.",
        "Tea. ".repeat(40),
        "Tea. ".repeat(40)
    ));
    for number in 0..5 {
        vault.write(&format!("{number}.md"), "Inexpensive car, pg and dump. Car repair.");
    }
    vault.use_model(0);
    vault.embed();
    for mode in ["hybrid", "deep"] {
        assert_eq!(paths(&explained(&vault, "repair the car with pg_dump", mode))[0], "Exact.md");
        assert!(
            paths(&vault.json(&["search", "the cheap car", "--limit", "2", "--mode", mode]))
                .contains(&"Whole.md".into())
        );
    }
}

#[test]
fn deep_lets_the_reranker_reorder() {
    let vault = Vault::embedded("== A.md\nThe kiln and the glaze.\n== B.md\nThe kiln verdict.");
    assert_eq!(paths(&explained(&vault, "kiln glaze", "hybrid")), ["A.md", "B.md"]);
    let deep = explained(&vault, "kiln glaze", "deep");
    assert_eq!((&deep["mode"], paths(&deep)), (&json!("deep"), vec!["B.md".into(), "A.md".into()]));
}

#[test]
fn the_reranker_leaves_passages_in_a_language_that_it_does_not_know() {
    let german =
        "Wir haben die Schale gestern aus dem Ofen genommen, und sie ist nicht gesprungen.";
    let vault =
        Vault::embedded(&format!("== A.md\nKiln glaze. {german}\n== B.md\nKiln verdict. {german}"));
    let deep = explained(&vault, "kiln glaze", "deep");
    assert_eq!(paths(&deep), ["A.md", "B.md"]);
    assert!(!deep["arms"].as_array().unwrap().contains(&json!("rerank")));
}

#[test]
fn without_models_hybrid_follows_links_and_dates_and_says_so() {
    let vault = Vault::new(
        "
        == Billing.md
        Invoices are kept in [[Ledger]].
        == Ledger.md
        Copied every night.
        == Audit.md
        Checks [[Billing]].
        == 2026-05-06.md
        Fired the kiln, among a great many other things that day.
        == 2026-03-02.md
        Kiln.
        == Recent.md
        ---
        updated: 2026-05-11
        ---
        Swept.
        == Manual.md
        Kiln kiln, last week of term.
    ",
    );
    let found = explained(&vault, "invoices", "hybrid");
    assert_eq!(paths(&found), ["Billing.md", "Audit.md", "Ledger.md"]);
    assert_eq!(found["arms"], json!(["keyword", "graph", "time"]));
    assert_has(found["notices"].to_string(), "No models");
    for (query, first) in [
        ("kiln last week", "2026-05-06.md"),
        ("kiln in March 2026", "2026-03-02.md"),
        ("what did I do since Monday", "Recent.md"),
        ("\"last week of term\"", "Manual.md"),
    ] {
        assert_eq!(paths(&explained(&vault, query, "hybrid"))[0], first, "{query}");
    }
    assert!(explained(&vault, "kiln in March 1999", "hybrid")["period"].is_null());
    assert_eq!(vault.search("invoices"), ["Billing.md"]);
}

const FACT: &str = "The glaze cracks in the kiln.";
const REWORDED: &str = "A coating breaks in an oven.";

#[test]
fn the_gate_and_the_audit_know_a_fact_in_other_words() {
    let vault = Vault::embedded("");
    vault.run(&["save", FACT, "--title", "Glaze"]);
    // Before the note is embedded, and after.
    for _ in 0..2 {
        assert_has(vault.fails(3, &["save", REWORDED]).stdout, "means nearly the same");
        assert_has(
            vault.fails(3, &["save", "A coating is not breaks in an oven."]).stdout,
            "possible correction",
        );
        vault.embed();
    }
    vault.run(&["save", "The tea is cheap in the kiln."]);
    vault.run(&["audit", "--check", "duplicate"]);
    vault.run(&["save", REWORDED, "--force"]);
    assert_has(vault.fails(3, &["audit", "--check", "duplicate"]).stdout, "means nearly the same");
}

#[test]
fn agents_get_notes_and_skills_by_meaning_but_nothing_withheld() {
    let vault = Vault::embedded(&format!(
        "
        == Open.md
        ---
        kind: bug
        ---
        {FACT} [[Hidden]]
        == Hidden.md
        ---
        kind: bug
        private: true
        ---
        {FACT} Repair the car.
    "
    ));
    let folder = vault.outside("home/skills/releases");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("SKILL.md"), "---\ndescription: Deploy a chart.\n---\n").unwrap();
    assert_eq!(vault.prompt("go ahead"), "");
    assert_has(vault.prompt("when the coating breaks in the furnace"), "From Open.md");
    assert_has(vault.prompt("ship it with helm"), "releases");
    assert_eq!(vault.prompt("mend my automobile"), "");

    let mut server = vault.mcp(&[]);
    assert_eq!(
        column(&server.call("search", json!({"query": REWORDED, "mode": "deep"}))["hits"], "path"),
        ["Open.md"]
    );
    assert_eq!(server.call("read", json!({"note": "Open"}))["related"], json!([]));
    assert_eq!(
        server.call("reflect", json!({"question": REWORDED}))["sources"],
        json!(["Open.md"])
    );
    let fact = json!({"text": "A coating breaks in an oven; mend the automobile."});
    let stop = server.refusal("save", fact);
    assert!(stop.contains("Open.md") && !stop.contains("Hidden.md"), "{stop}");
}

#[test]
fn a_real_word_is_not_corrected_and_a_period_buries_no_quotation() {
    let vault = Vault::embedded(
        "
        == Clinic.md
        A physician.
        == Boats.md
        Ask the doctrr. Sincerely.
        == Retro.md
        Ask what went well last week.
        == 2026-05-06.md
        Phoned the plumber.
    ",
    );
    assert_eq!(vault.search("my doctor"), ["Clinic.md"]);
    assert_eq!(vault.json(&["search", "since Monday"])["corrections"], json!([]));
    assert_eq!(vault.search("what went well last week")[0], "Retro.md");
}
