//! Takes secrets out of text that is about to be shown to somebody.

use std::borrow::Cow;
use std::cell::RefCell;

use ringfence_project::Host;
use ringfence_runtime::check::Instance;

use crate::conceal::{Guard, MASK};

/// Masks what the built-in `secrets` check finds, whatever the configuration and allow comments say.
pub struct Masker<'a> {
    guard: Guard<'a>,
    instance: RefCell<Option<Instance>>,
}

impl<'a> Masker<'a> {
    /// The check is loaded once a text may hold a secret.
    pub fn new(host: &'a Host) -> Self {
        Self {
            guard: Guard::new(host),
            instance: RefCell::default(),
        }
    }

    /// The text with `[secret]` for each line of each secret, so it has as many lines as before.
    /// A text that cannot be searched is masked whole.
    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let plain = text.replace('\0', "");
        let found = (self.guard).find(plain.as_bytes(), &mut self.instance.borrow_mut());
        let mut spans = found.unwrap_or_else(|| Vec::from_iter(Some(0..plain.len())));
        if spans.is_empty() {
            return text.into();
        }
        spans.sort_by_key(|span| span.start);
        let (mut masked, mut from) = (String::new(), 0);
        for span in spans {
            let start = plain.floor_char_boundary(span.start).max(from);
            let end = plain.ceil_char_boundary(span.end).max(from);
            let lines = plain[start..end].split('\n');
            let lines: Vec<_> = lines
                .map(|line| if line.is_empty() { "" } else { MASK })
                .collect();
            masked.extend([&plain[from..start], &lines.join("\n")]);
            from = end;
        }
        (masked + &plain[from..]).into()
    }
}
