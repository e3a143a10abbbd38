//! The values that the user's variables hold, in the forms in which programs print them.

use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::escapes::Unescaped;

/// This many random bytes of a value in a row are masked too, since test tools cut long values short.
const PIECE: usize = 12;

/// A shorter value, such as `true` or `8080`, is masked under no name: reports are made of such words.
const SHORTEST: usize = 6;

/// What services have for a password when nobody chose one. Prose and paths are full of them.
const DEFAULTS: &str = "changeme default disabled enabled example mariadb minioadmin password \
    postgres postgresql rabbitmq required secret testing";

/// Finds the values of some variables.
#[derive(Default)]
pub(crate) struct Values {
    /// What to look for, and the name of the variable that it is from.
    forms: BTreeMap<Vec<u8>, Form>,
    /// For `forms`, in their order.
    automaton: Option<(AhoCorasick, Vec<Form>)>,
}

#[derive(Clone)]
struct Form {
    variable: String,
    kind: Kind,
}

/// Where a value counts.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Anywhere.
    Distinct,
    /// A short or plain secret: not inside a longer word.
    Word,
    /// Such as `my_project`, under a plain name: not inside a path or a module's name either.
    Name,
}

impl Kind {
    fn counts_between(self, before: &[u8], after: &[u8]) -> bool {
        let in_word = |it: &u8| it.is_ascii_alphanumeric() || *it == b'_';
        let joins = |sign: Option<&u8>, beyond: Option<&u8>| match sign {
            Some(b'/') => self == Self::Name,
            Some(b'.') => self == Self::Name && beyond.is_some_and(in_word),
            sign => self != Self::Distinct && sign.is_some_and(in_word),
        };
        !joins(before.last(), before.iter().nth_back(1)) && !joins(after.first(), after.get(1))
    }
}

impl Values {
    pub(crate) fn add(&mut self, variable: &str, value: &str) {
        let known = self.forms.len();
        self.add_value(variable, value.trim(), is_secret_name(variable));
        for login in logins(value) {
            match login.split_once(':') {
                Some((_, password)) => self.add_value(variable, password, true),
                None => self.add_value(variable, login, false),
            }
        }
        // Secret stores hand out a whole login as one JSON object.
        let fields = serde_json::from_str::<BTreeMap<String, serde_json::Value>>(value);
        for (key, field) in fields.iter().flatten() {
            if let Some(secret) = field.as_str().filter(|_| is_secret_name(key)) {
                self.add_value(variable, secret, true);
            }
        }
        if self.forms.len() > known {
            let automaton = AhoCorasick::new(self.forms.keys());
            let automaton = automaton.expect("a variable is far below the automaton's limits");
            self.automaton = Some((automaton, self.forms.values().cloned().collect()));
        }
    }

    fn add_value(&mut self, variable: &str, value: &str, is_secret: bool) {
        let is_word = value.len() < 8
            || (value.len() < 20 && value.chars().all(char::is_alphabetic))
            || value.bytes().all(|it| it.is_ascii_digit());
        let is_default = DEFAULTS.split(' ').any(|it| it.eq_ignore_ascii_case(value));
        if value.len() < SHORTEST || is_default || (!is_secret && (is_word || is_path(value))) {
            return;
        }
        let is_name = (value.bytes()).all(|it| it.is_ascii_lowercase() || b"_-.".contains(&it));
        let kind = match (is_word, is_name && !is_secret) {
            (true, _) => Kind::Word,
            (_, true) => Kind::Name,
            _ => Kind::Distinct,
        };
        let mut add = |text: &[u8]| {
            let variable = variable.into();
            self.forms.insert(text.into(), Form { variable, kind });
        };
        let value = value.as_bytes();
        add(value);
        if kind != Kind::Distinct {
            return;
        }
        // A text is searched with all its escapes undone, also those that are part of the value.
        let levels = Unescaped::levels(value);
        let unescaped = levels.iter().map(|level| &level.text[..]);
        (unescaped.filter(|text| text.len() >= SHORTEST)).for_each(&mut add);
        (value.windows(PIECE).filter(|it| is_random(it))).for_each(&mut add);
        (0..3).for_each(|shift| add(&in_base64(value, shift)));
    }

    /// Where a text has any of them, with the variable's name. The spans may overlap.
    pub(crate) fn find(&self, text: &[u8]) -> Vec<(Range<usize>, &str)> {
        let Some((automaton, forms)) = &self.automaton else {
            return Vec::new();
        };
        let found = automaton.find_overlapping_iter(text).filter_map(|found| {
            let form = &forms[found.pattern().as_usize()];
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            (form.kind.counts_between(before, after))
                .then_some((found.range(), form.variable.as_str()))
        });
        found.collect()
    }
}

/// The characters of Base64 that depend on the value alone, with `shift` bytes before it.
fn in_base64(value: &[u8], shift: usize) -> Vec<u8> {
    let encoded = STANDARD_NO_PAD.encode([&[0; 2][..shift], value].concat());
    encoded.as_bytes()[(shift * 4).div_ceil(3)..(shift + value.len()) * 4 / 3].into()
}

/// Reports name their files by such values, and could not be read without them.
fn is_path(value: &str) -> bool {
    value.contains('/')
        && !value.contains("://")
        && (value.bytes()).all(|it| it.is_ascii_alphanumeric() || b"/._-:".contains(&it))
        && !value.as_bytes().windows(PIECE).any(is_random)
}

/// Whether it is one word that keeps switching between letters, capitals and digits.
pub(crate) fn is_random(text: &[u8]) -> bool {
    let switches = text.windows(2).filter(|pair| match (pair[0], pair[1]) {
        (b'a'..=b'z', b'A'..=b'Z') => true,
        (b'0'..=b'9', other) | (other, b'0'..=b'9') => other.is_ascii_alphabetic(),
        _ => false,
    });
    !text.iter().any(is_delimiter) && switches.count() >= 3
}

/// Whether it may end a word, a string or an element.
pub(crate) fn is_delimiter(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || b"\"'<>".contains(byte)
}

/// Judges by a name's last word, so that `NPM_TOKEN` is one and `TOKEN_URL` is not.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.trim().to_lowercase();
    let endings = [
        "token",
        "password",
        "passwd",
        "passphrase",
        "_pass",
        "_pw",
        "_pwd",
        "_pin",
        "secret",
        "key",
        "auth",
        "credentials",
        "_pat",
    ];
    !name.starts_with('/') && endings.iter().any(|ending| name.ends_with(ending))
        || name.contains(":_")
}

/// The `user:password` of each URL in a text.
pub fn logins(text: &str) -> impl Iterator<Item = &str> {
    text.split("://").skip(1).filter_map(|rest| {
        let authority = rest
            .split(|c: char| c.is_whitespace() || "/\"<".contains(c))
            .next()?;
        Some(authority.rsplit_once('@')?.0)
    })
}
