//! Finds providers' tokens and private keys by their formats. A finding keeps a file out of
//! commits, so only text that is unmistakably a credential counts.

mod formats;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use self::formats::{FORMATS, Format};
use crate::model::{ContentHash, CredentialSighting};

/// Stands in for a credential. It is a plain word in YAML, JSON and Markdown alike.
pub const MASK: &str = "REDACTED";

/// Documentation writes these in place of a real value.
const PLACEHOLDERS: [&str; 6] = ["example", "xxxx", "your", "redacted", "placeholder", "00000000"];
/// The least that follows `BEGIN … PRIVATE KEY` in a real key, in base64 characters.
const SHORTEST_KEY: usize = 40;
const LONGEST_KEY: usize = 20_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Credential {
    pub span: Range<usize>,
    /// Such as "a GitHub token".
    pub sort: &'static str,
}

/// What may be stored and shown of each credential in the text.
pub fn sightings(text: &str) -> Vec<CredentialSighting> {
    let (mut line, mut counted) = (1, 0);
    let sighting = |Credential { span, sort }| {
        line += text[counted..span.start].matches('\n').count() as u32;
        counted = span.start;
        let fingerprint = ContentHash::of(text[span].replace(char::is_whitespace, "")).short(16);
        CredentialSighting { sort: sort.into(), line, fingerprint }
    };
    find(text).into_iter().map(sighting).collect()
}

/// The credentials in order, and not overlapping.
pub fn find(text: &str) -> Vec<Credential> {
    let mut found: Vec<_> = private_keys(text).chain(tokens(text)).collect();
    let key_ids = found.iter().filter(|it| it.sort == FORMATS[0].sort).map(|it| it.span.end);
    found.extend(aws_secrets(text, key_ids.collect()));
    found.extend(passwords_in_addresses(text).chain(putty_keys(text)));
    found.sort_by_key(|credential| credential.span.start);
    found.dedup_by(|later, earlier| later.span.start < earlier.span.end);
    found
}

/// The text with [`MASK`] for each credential. Every line keeps its number.
pub fn mask(text: &str) -> Cow<'_, str> {
    let found = find(text);
    if found.is_empty() {
        return text.into();
    }
    let (mut masked, mut at) = (String::with_capacity(text.len()), 0);
    for Credential { span, .. } in found {
        masked.extend([&text[at..span.start], MASK]);
        masked.extend(text[span.clone()].matches(['\r', '\n']));
        at = span.end;
    }
    (masked + &text[at..]).into()
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// Every token has a long word in it, so only the start of such a word is looked at. It may be
/// preceded by short parts with dots between them, as in `hvs.…`.
fn tokens(text: &str) -> impl Iterator<Item = Credential> {
    const SHORTEST_WORD: usize = 16;
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        while let Some(&last) = bytes.get(at + SHORTEST_WORD - 1) {
            let window = &bytes[at..at + SHORTEST_WORD];
            if !is_word_byte(last) {
                at += SHORTEST_WORD;
            } else if let Some(gap) = window.iter().rposition(|&byte| !is_word_byte(byte)) {
                at += gap + 1;
            } else {
                let word = at..at + bytes[at..].iter().take_while(|&&it| is_word_byte(it)).count();
                let found = token_around(text, &word);
                at = found.as_ref().map_or(word.end, |it| it.span.end.max(word.end));
                if found.is_some() {
                    return found;
                }
            }
        }
        None
    })
}

fn token_around(text: &str, word: &Range<usize>) -> Option<Credential> {
    const LONGEST_LEAD: usize = 40;
    let bytes = text.as_bytes();
    let is_lead = |byte: &&u8| is_word_byte(**byte) || b".~:/+\\".contains(byte);
    let lead = bytes[..word.start].iter().rev().take(LONGEST_LEAD).take_while(is_lead).count();
    let starts =
        (word.start - lead..=word.start).filter(|&at| at == 0 || !is_word_byte(bytes[at - 1]));
    // After the `\n` of JSON or the `%3D` of a URL, and after `key-` or `API_KEY_`.
    let escaped = match word.start.checked_sub(1).map(|before| bytes[before]) {
        Some(b'\\') => Some(word.start + 1),
        Some(b'%') => Some(word.start + 2),
        _ => None,
    };
    let is_joined = |at: &usize| {
        b"_-".contains(&bytes[at - 1])
            && ["key", "token", "secret"]
                .iter()
                .any(|it| text[word.start..at - 1].to_ascii_lowercase().ends_with(it))
    };
    let joined = (word.start + 1..word.end.min(word.start + LONGEST_LEAD)).filter(is_joined);
    starts.chain(escaped).chain(joined).find_map(|start| {
        // Emphasis and bullets may touch the token.
        let start = start + bytes[start..].iter().take_while(|it| b"_-".contains(it)).count();
        let known = FORMATS.iter().find_map(|format| format.at(text, start));
        known.or_else(|| web_token(text, start)).or_else(|| labelled(text, start))
    })
}

impl Format {
    fn at(&self, text: &str, start: usize) -> Option<Credential> {
        let rest = &text[start..];
        if !self.prefixes.iter().any(|it| it.as_bytes().first() == rest.as_bytes().first()) {
            return None;
        }
        // Markdown editors escape underscores.
        let has_escape = rest.bytes().take(8).any(|byte| byte == b'\\');
        let length_of = |prefix: &&str| match rest.starts_with(prefix) {
            true => Some(prefix.len()),
            false => has_escape
                .then(|| prefix.replace('_', "\\_"))
                .filter(|it| rest.starts_with(it))
                .map(|it| it.len()),
        };
        let prefix = self.prefixes.iter().find_map(length_of)?;
        let value = run(&rest[prefix..], self.signs).trim_end_matches('.');
        // A signed URL names the access key in public, and an embedded map its browser key.
        let is_public = || {
            ["Credential=", "AccessKeyId="].iter().any(|it| text[..start].ends_with(it))
                || word_before(text, start).contains("/maps/embed")
        };
        (self.length.contains(&value.len()) && is_random(value) && !is_slug(value) && !is_public())
            .then(|| Credential { span: start..start + prefix + value.len(), sort: self.sort })
    }
}

/// Words and then an id, as in the URL of an article on SK Hynix.
fn is_slug(value: &str) -> bool {
    let is_word =
        |part: &&str| part.len() > 2 && part.bytes().all(|byte| byte.is_ascii_lowercase());
    value.split('-').filter(is_word).count() >= 2 && value.split('-').all(|part| part.len() < 20)
}

/// The letters, digits and `signs` that `text` starts with.
fn run<'a>(text: &'a str, signs: &str) -> &'a str {
    let is_part = |c: char| c.is_ascii_alphanumeric() || signs.contains(c);
    text.split(|c| !is_part(c)).next().unwrap_or_default()
}

/// Words with hyphens between them, and `xxxx`, are not random.
fn is_random(value: &str) -> bool {
    let is_scrambled = |part: &str| {
        let has = |test: fn(&u8) -> bool| part.as_bytes().iter().any(test);
        let capitals = part.bytes().filter(u8::is_ascii_uppercase).count();
        part.len() >= 10
            && (capitals > 2 || has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic))
    };
    let lower = value.to_ascii_lowercase();
    value.split(['-', '_', '.', '/']).any(is_scrambled)
        && !PLACEHOLDERS.iter().any(|word| lower.contains(word))
}

/// A JSON web token. Tokens in URLs are skipped: each opens only its URL, and clipped pages have
/// many.
fn web_token(text: &str, start: usize) -> Option<Credential> {
    let value = run(Some(&text[start..]).filter(|it| it.starts_with("eyJ"))?, "_-.");
    let value = value.trim_end_matches('.');
    let [_, claims, signature] = value.split('.').collect::<Vec<_>>()[..] else { return None };
    let is_in_address = word_before(text, start).contains("://");
    (claims.starts_with("eyJ") && signature.len() >= 20 && !is_in_address)
        .then(|| Credential { span: start..start + value.len(), sort: "a signed token" })
}

fn word_before(text: &str, at: usize) -> &str {
    const LONGEST: usize = 2000;
    let before = &text[text.ceil_char_boundary(at.saturating_sub(LONGEST))..at];
    before.rsplit(char::is_whitespace).next().unwrap_or_default()
}

/// Formats with no prefix of their own, which are known by the label before them.
fn labelled(text: &str, start: usize) -> Option<Credential> {
    const LABEL_BYTES: usize = 40;
    let value = run(&text[start..], "+/");
    let found = |length, sort| {
        let span = start..start + length;
        is_random(&text[span.clone()]).then_some(Credential { span, sort })
    };
    let label = || {
        let before = &text[text.ceil_char_boundary(start.saturating_sub(LABEL_BYTES))..start];
        before.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "")
    };
    let bot = value.trim_start_matches("bot");
    match value.len() {
        86 if label().ends_with("accountkey") => found(value.len(), "an Azure storage key"),
        _ if (8..=10).contains(&bot.len()) && bot.bytes().all(|byte| byte.is_ascii_digit()) => {
            let secret = run(text[start + value.len()..].strip_prefix(":A")?, "_-");
            (secret.len() == 34).then(|| found(value.len() + 36, "a Telegram bot token"))?
        }
        _ => None,
    }
}

/// AWS secret keys have no prefix, and are known by their label or by following their key's id.
fn aws_secrets(text: &str, mut after: Vec<usize>) -> Vec<Credential> {
    const LENGTH: usize = 40;
    const REACH: usize = 120;
    for label in [
        "ccess_key",
        "CCESS_KEY",
        "ccessKey",
        "ccess key",
        "ccess Key",
        "ws_secret_key",
        "WS_SECRET_KEY",
    ] {
        after.extend(memmem::find_iter(text.as_bytes(), label).map(|at| at + label.len()));
    }
    let is_part = |c: char| c.is_ascii_alphanumeric() || "+/".contains(c);
    let secret = |from: usize| {
        let near = &text[from..text.floor_char_boundary(from + REACH)];
        let mut starts = near.match_indices(|c| !is_part(c)).map(|(at, gap)| from + at + gap.len());
        let start = starts.find(|&at| run(&text[at..], "+/").len() == LENGTH)?;
        let value = &text[start..start + LENGTH];
        let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
        ((5..LENGTH - 5).contains(&capitals) && is_random(&value.replace('/', "")))
            .then_some(Credential { span: start..start + LENGTH, sort: "an AWS secret key" })
    };
    after.into_iter().filter_map(secret).collect()
}

fn putty_keys(text: &str) -> impl Iterator<Item = Credential> {
    memmem::find_iter(text.as_bytes(), "Private-Lines: ").filter_map(|start| {
        let key = text[start..text.floor_char_boundary(start + LONGEST_KEY)]
            .split_once("Private-MAC:")?
            .0
            .trim_end();
        key.split_whitespace()
            .any(|line| line.len() >= SHORTEST_KEY)
            .then_some(Credential { span: start..start + key.len(), sort: "a private key" })
    })
}

fn private_keys(text: &str) -> impl Iterator<Item = Credential> {
    memmem::find_iter(text.as_bytes(), "-----BEGIN").filter_map(|start| {
        let key = &text[start..text.floor_char_boundary(start + LONGEST_KEY)];
        let (name, rest) = key["-----".len()..].split_once("-----")?;
        let body = match rest.split_once("-----END") {
            Some((body, _)) => body,
            // A key that was pasted in part ends with its paragraph.
            None => rest.split("\n\n").next()?.split("\r\n\r\n").next()?,
        };
        let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
        let has_key = body.split(|c| !is_base64(c)).any(|line| line.len() >= SHORTEST_KEY);
        let closing =
            rest[body.len()..].strip_prefix("-----").and_then(|it| it.split_once("-----"));
        let after = closing.map_or(rest.len() - body.len(), |(_, after)| after.len());
        (name.contains("PRIVATE KEY") && has_key)
            .then(|| Credential { span: start..start + key.len() - after, sort: "a private key" })
    })
}

/// `postgres://app:PASSWORD@db.example.org`, unless the host is this machine.
fn passwords_in_addresses(text: &str) -> impl Iterator<Item = Credential> {
    memmem::find_iter(text.as_bytes(), "://").filter_map(|at| {
        let authority = run(&text[at + "://".len()..], "_-.~%!$&*+=:@");
        let (account, host) = authority.rsplit_once('@')?;
        let (user, password) = account.split_once(':')?;
        let is_local = host.starts_with("localhost") || host.starts_with("127.");
        let start = at + "://".len() + user.len() + 1;
        let word = password.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase();
        let is_sample = ["password", "mypassword", "secret", "changeme"].contains(&word.as_str());
        (is_random(password) && !is_sample && !password.starts_with('$') && !is_local).then(|| {
            Credential { span: start..start + password.len(), sort: "a password in an address" }
        })
    })
}
