//! Natural order: signs, then numbers by value, then letters whatever their case or accent.
//! No locale takes part.

use unicode_normalization::UnicodeNormalization;

use crate::model::fold;

/// Ends one field of a key. Lower than every other byte, so `a` comes before `a b`.
const END: u8 = 0;

/// Goes before a sign, so that it sorts after a space and before a digit, as in Obsidian.
const SIGN: u8 = b'!';

/// Bytes that sort by `text` in natural order, and then by `tie_break` as it is spelled.
pub fn key(text: &str, tie_break: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(text.len() + tie_break.len() + 8);
    for unit in units(&sort_form(text)) {
        if let Some(digits) = significant_digits(unit) {
            // The length goes first, so the longer number is the greater.
            key.extend([b'0', u8::try_from(digits.len() + 1).unwrap_or(u8::MAX)]);
            key.extend(digits.bytes());
        } else {
            key.extend(unit.starts_with(|c: char| c.is_ascii_punctuation()).then_some(SIGN));
            key.extend(unit.bytes().filter(|&byte| byte != END));
        }
    }
    key.push(END);
    key.extend(tie_break.bytes());
    key.push(END);
    key
}

/// The start of a [`key`], which settles most comparisons. Where two are equal, the whole keys decide.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct KeyStart([u8; 24]);

impl KeyStart {
    pub fn of(key: &[u8]) -> Self {
        Self(std::array::from_fn(|place| key.get(place).copied().unwrap_or(END)))
    }

    /// As [`have_same_text`]. `None` if the starts do not tell.
    pub fn has_text_of(&self, other: &Self) -> Option<bool> {
        let is_same = have_same_text(&self.0, &other.0);
        (!is_same || self.0.contains(&END)).then_some(is_same)
    }

    /// As [`shared_bits`]. `None` if the starts do not tell.
    pub fn shared_bits(&self, other: &Self) -> Option<usize> {
        (self != other).then(|| shared_bits(&self.0, &other.0))
    }
}

/// Whether two keys differ at most in their tie-breaks.
pub fn have_same_text(left: &[u8], right: &[u8]) -> bool {
    let is_text = |byte: &&u8| **byte != END;
    left.iter().take_while(is_text).eq(right.iter().take_while(is_text))
}

/// A key under which a folder is followed at once by everything below it.
pub fn folder_key(folder: &str) -> Vec<u8> {
    folder.split_terminator('/').flat_map(|name| key(name, name)).collect()
}

/// How many leading bits two keys share.
pub fn shared_bits(left: &[u8], right: &[u8]) -> usize {
    let bytes = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let bits = left.get(bytes).zip(right.get(bytes)).map_or(0, |(a, b)| (a ^ b).leading_zeros());
    bytes * 8 + bits as usize
}

/// The roundest text that comes after `before` and not after `first`, as on the spines of an
/// encyclopaedia: `m` between `lynx` and `moss`, `200` between `187` and `214`.
pub fn border(before: &str, first: &str) -> String {
    let (before, first) = (sort_form(before), sort_form(first));
    let mut earlier = units(&before);
    let mut border = String::new();
    let mut differs = false;
    for unit in units(&first) {
        let other = earlier.next().unwrap_or_default();
        let numbers = (significant_digits(other), significant_digits(unit));
        differs |= other != unit && (numbers.1.is_none() || numbers.0 != numbers.1);
        match numbers {
            (other, Some(digits)) if differs => {
                let rival = other.filter(|other| other.len() == digits.len()).unwrap_or_default();
                let shared = rival.bytes().zip(digits.bytes()).take_while(|(a, b)| a == b).count();
                let rounded = digits.len().saturating_sub(shared + 1);
                border.push_str(&unit[..unit.len() - rounded]);
                border.push_str(&"0".repeat(rounded));
            }
            _ => border.push_str(unit),
        }
        // A border that ended in a space or a sign could not be told from the text before it.
        if differs && unit.starts_with(char::is_alphanumeric) {
            break;
        }
    }
    border
}

/// Folded, and with Latin letters bare: `Éclair` belongs under `e`, not after `z`.
fn sort_form(text: &str) -> String {
    let is_accented = |c: char| matches!(c, '\u{c0}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}');
    let folded = fold(text);
    if !folded.contains(is_accented) {
        return folded;
    }
    folded.chars().map(|c| if is_accented(c) { c.nfd().next().unwrap_or(c) } else { c }).collect()
}

/// Each run of digits, and each other character.
fn units(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let (unit, rest) = text.split_at(digits.max(text.chars().next()?.len_utf8()));
        text = rest;
        Some(unit)
    })
}

fn significant_digits(unit: &str) -> Option<&str> {
    unit.starts_with(|c: char| c.is_ascii_digit()).then(|| unit.trim_start_matches('0'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_sort_by_value_and_case_only_breaks_ties() {
        let sorted = ["_z", "0", "2", "010", "10", "A", "a", "a 9", "a 10", "a-1", "ab", "É", "f"];
        assert!(sorted.is_sorted_by_key(|text| key(text, text)));
    }

    proptest::proptest! {
        #[test]
        fn what_the_starts_of_keys_tell_holds_for_the_whole(
            start in "a{0,30}",
            ends in ["[ab1 ]{0,3}", "[ab1 ]{0,3}"],
            paths in ["[xy]{1,2}", "[xy]{1,2}"],
        ) {
            let [one, other] = [0, 1].map(|it| key(&format!("{start}{}", ends[it]), &paths[it]));
            let (left, right) = (KeyStart::of(&one), KeyStart::of(&other));
            assert!(left == right || left.cmp(&right) == one.cmp(&other));
            assert!(left.shared_bits(&right).is_none_or(|it| it == shared_bits(&one, &other)));
            assert!(left.has_text_of(&right).is_none_or(|it| it == have_same_text(&one, &other)));
        }
    }

    #[test]
    fn a_folder_is_followed_by_its_subfolders() {
        let sorted = ["", "A", "A/z", "a", "a/2", "a/10", "a b", "b"];
        assert!(sorted.is_sorted_by_key(|folder| folder_key(folder)));
    }

    #[test]
    fn borders_are_round() {
        for (before, first, expected) in [
            ("lynx", "Moss", "m"),
            ("sand", "seal", "se"),
            ("sea", "sea lion", "sea l"),
            ("note 187", "note 214", "note 200"),
            ("note 99", "note 104", "note 100"),
            ("2021-03-31", "2021-04-02", "2021-04"),
            ("2021-12-31", "2022-01-01", "2022"),
            ("大海", "天空", "天"),
        ] {
            assert_eq!(border(before, first), expected);
        }
    }
}
