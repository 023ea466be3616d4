//! Recognises credentials. It names their sort, and never repeats one.

/// A prefix, the fewest characters that follow it, and what it is.
const TOKENS: [(&str, usize, &str); 19] = [
    ("AKIA", 16, "an AWS access key"),
    ("ASIA", 16, "an AWS access key"),
    ("ghp_", 20, "a GitHub token"),
    ("gho_", 20, "a GitHub token"),
    ("ghs_", 20, "a GitHub token"),
    ("ghu_", 20, "a GitHub token"),
    ("github_pat_", 20, "a GitHub token"),
    ("glpat-", 16, "a GitLab token"),
    ("xoxb-", 16, "a Slack token"),
    ("xoxp-", 16, "a Slack token"),
    ("sk-", 20, "an API key"),
    ("sk_live_", 12, "a Stripe key"),
    ("rk_live_", 12, "a Stripe key"),
    ("whsec_", 16, "a webhook secret"),
    ("AIza", 30, "a Google API key"),
    ("npm_", 30, "an npm token"),
    ("hf_", 30, "a Hugging Face token"),
    ("pypi-", 40, "a PyPI token"),
    ("eyJ", 40, "a signed token"),
];

/// How the name of a credential ends, without its `_`, `-` or spaces.
const NAMES: [&str; 13] = [
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "signingkey",
    "encryptionkey",
    "bearer",
];
/// A value holding one of these stands for a credential, and is none.
const STAND_INS: [&str; 8] = ["<", "{", "***", "xxx", "...", "…", "your", "redacted"];
const ALGORITHMS: [&str; 10] =
    ["sha", "aes", "argon", "hmac", "base", "ed25", "rsa", "pbkdf", "oauth", "utf"];
/// How many words may lie between a name and "is", as in "the password for the staging box is".
const REACH: usize = 6;

/// The sort of the first credential in the text.
pub fn find(text: &str) -> Option<&'static str> {
    if text.contains("-----BEGIN") && text.contains("PRIVATE KEY") {
        return Some("a private key");
    }
    let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    (text.split(|c| !is_part(c)).find_map(known_token))
        .or_else(|| {
            text.split_whitespace()
                .any(is_address_with_password)
                .then_some("a password in an address")
        })
        .or_else(|| {
            text.lines()
                .any(|line| names_a_value(line) || is_in_a_command(line))
                .then_some("a password or a key")
        })
}

fn known_token(word: &str) -> Option<&'static str> {
    let looks_random =
        |rest: &str| rest.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
    TOKENS.iter().find_map(|&(prefix, length, sort)| {
        let rest = word.strip_prefix(prefix)?;
        let has_long_run = rest.split(['-', '_', '.']).any(|run| run.len() >= 10);
        (rest.len() >= length && has_long_run && looks_random(rest) && !is_stand_in(rest))
            .then_some(sort)
    })
}

fn is_address_with_password(word: &str) -> bool {
    let password = || {
        Some(word)
            .filter(|it| it.contains('@'))?
            .split_once("://")?
            .1
            .split('/')
            .next()?
            .rsplit_once('@')?
            .0
            .split_once(':')
    };
    password().is_some_and(|(_, password)| {
        !password.is_empty()
            && !is_stand_in(password)
            && !["password", "pass", "pwd"].contains(&password.to_lowercase().as_str())
    })
}

/// `curl -u me:password`, `mysql -ppassword`, a basic authorisation header, or a webhook.
fn is_in_a_command(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    let follows = |pair: &[&str]| match pair[0] {
        "-u" | "--user" => {
            pair[1].split_once(':').is_some_and(|(_, value)| is_value(value, Link::Prose))
        }
        "Basic" => {
            line.to_lowercase().contains("authorization") && is_value(pair[1], Link::Assigned)
        }
        _ => false,
    };
    let is_alone = |word: &&str| {
        let hook = ["hooks.slack.com/services/", "discord.com/api/webhooks/"]
            .iter()
            .filter(|host| word.len() > host.len())
            .find_map(|host| word.split_once(host));
        let glued = word.strip_prefix("-p").filter(|_| line.contains("mysql"));
        hook.is_some_and(|(_, rest)| rest.len() > 20 && !is_stand_in(rest))
            || glued.is_some_and(|value| is_value(value, Link::Prose))
    };
    words.windows(2).any(follows) || words.iter().any(is_alone)
}

/// What stands between a credential's name and the word in question.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Assigned,
    Labelled,
    Prose,
}

fn names_a_value(line: &str) -> bool {
    let spaced =
        line.replace("://", "\0").replace('=', " = ").replace(':', " : ").replace('\0', "://");
    let words: Vec<&str> = spaced.split_whitespace().collect();
    let mut name = String::new();
    (0..words.len()).any(|at| {
        let letters = words[at.saturating_sub(1)..=at].iter().flat_map(|word| word.bytes());
        name.clear();
        name.extend(
            letters.filter(u8::is_ascii_alphabetic).map(|it| char::from(it.to_ascii_lowercase())),
        );
        if !words[at].contains(char::is_alphabetic)
            || !NAMES.iter().any(|ending| name.ends_with(ending))
        {
            return false;
        }
        let after = &words[at + 1..];
        let is_link = |word: &&str| {
            ["=", ":", "is"].contains(word) || (*word == "to" && name.contains("pass"))
        };
        let place = after.iter().take(REACH).position(is_link);
        let link = match after.first() {
            Some(&"=") => Link::Assigned,
            Some(&":") if name.contains("pass") && after.len() == 2 => Link::Labelled,
            _ => Link::Prose,
        };
        let mut values =
            after.first().into_iter().chain(place.and_then(|place| after.get(place + 1)));
        values.any(|value| is_value(value, link))
    })
}

/// In prose it must look random. After `=`, it need only be no word of code.
fn is_value(word: &str, link: Link) -> bool {
    let value = word.trim_matches(['"', '\'', '`', ',', '.', ';', ')']);
    let lower = value.to_lowercase();
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let has_all_sorts =
        has(u8::is_ascii_digit) && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    let is_variable = value.contains('_')
        && !has(u8::is_ascii_lowercase)
        && (link != Link::Assigned || !has(u8::is_ascii_digit));
    let is_place = value.contains("://")
        || value.contains("env.")
        || (value.starts_with(['/', '~']) && !has_all_sorts);
    let is_call = word.contains('(') && word.contains(')');
    // `256-bit`, `1Password`: digits, and then none.
    let is_measure =
        !value.trim_start_matches(|c: char| c.is_ascii_digit()).contains(char::is_numeric);
    let is_algorithm = ALGORITHMS.iter().any(|name| lower.starts_with(name));
    let is_mixed = has(u8::is_ascii_alphabetic) && !is_measure && !is_algorithm;
    let is_enough = match link {
        Link::Assigned => !value.contains(['.', '[']),
        Link::Labelled => value.len() >= 12,
        Link::Prose => false,
    };
    value.len() >= 7
        && !(is_stand_in(value) || is_variable || is_place || is_call)
        && (is_mixed || is_enough)
}

fn is_stand_in(value: &str) -> bool {
    let value = value.to_lowercase();
    value.starts_with('$') || STAND_INS.iter().any(|mark| value.contains(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_found_and_talk_of_them_is_not() {
        let token = format!("Use gh{}_{}.", 'p', "a1B2".repeat(9));
        for text in [
            &token,
            "DB is postgres://app:s3cr3tpw@db.example.test/app",
            "The password for the staging box is Tr0ub4dor",
            "password: 9fj3k2l1m0p",
            "password:Xk29fjq0Lm",
            "DB_PASSWORD=ADMIN_2024_X9",
            "The password is Pa(ss9word77",
            "secret_access_key = /Qm3rXUtn/K7bPxRfi",
            "Login password: plumkettlelantern",
            "curl -u admin:S3cr3tPw9",
            "mysql -uroot -pS3cr3tPw9",
            "Authorization: Basic YWRtaW46ZXhhbXBsZQ",
            "export SERVICE_API_KEY=abcdefghijkl",
            "\"client_secret\": \"9fj3k2l1m0pq\"",
            "Authorization: Bearer k3j4h5g6f7d8s9a0",
        ] {
            assert!(find(text).is_some(), "{text}");
        }
        for text in [
            "Temporary credentials expire after an hour.",
            "The password is hashed with argon2id, and the token is 256-bit.",
            "Set API_KEY=$API_KEY or token = <your token>, or postgres://user:password@host.",
            "The secret is STRIPE_KEY_V2 in the environment; see sk-learn-compatible-estimators.",
            "Send the token to api-v2.internal. The secret is 1Password-managed.",
            "token = os.environ.get('T')",
        ] {
            assert_eq!(find(text), None, "{text}");
        }
    }
}
