use std::borrow::Cow;
use std::cell::Cell;
use std::ops::{Deref, Range};

pub use encoding_rs::Encoding;

use super::{Place, Position};

const START: (usize, Position) = (0, Position { line: 1, column: 1 });

/// A file's content as text, less any byte order mark. It needs the feature `text`.
///
/// ```
/// # use ringfence_sdk::check::{Text, testing};
/// let file = testing::file("a.txt", "\u{feff}one\r\ntwo\r\n");
/// assert_eq!(Vec::from_iter(Text::new(&file.content).lines()), ["one", "two"]);
/// ```
pub struct Text<'a> {
    text: Cow<'a, str>,
    file_len: usize,
    malformed: bool,
    /// The last offset that was located, so that places asked for in order cost one pass.
    located: Cell<(usize, Position)>,
}

impl<'a> Text<'a> {
    /// Reads UTF-8, or UTF-16 that has a byte order mark.
    ///
    /// ```
    /// # use ringfence_sdk::check::Text;
    /// assert_eq!(&*Text::new(b"\xff\xfeh\0i\0"), "hi");
    /// ```
    pub fn new(content: &'a [u8]) -> Self {
        Self::assuming(encoding_rs::UTF_8, content)
    }

    /// Reads this encoding, unless a byte order mark names another.
    ///
    /// ```
    /// # use ringfence_sdk::check::{Encoding, Text};
    /// let latin = Encoding::for_label(b"latin1").unwrap();
    /// assert_eq!(&*Text::assuming(latin, b"caf\xe9"), "café");
    /// ```
    pub fn assuming(encoding: &'static Encoding, content: &'a [u8]) -> Self {
        let (text, _, malformed) = encoding.decode(content);
        Self {
            text,
            file_len: content.len(),
            malformed,
            located: Cell::new(START),
        }
    }

    /// If some bytes were not valid in the encoding, the offset of the first U+FFFD.
    ///
    /// ```
    /// # use ringfence_sdk::check::Text;
    /// assert_eq!(Text::new(b"caf\xe9").malformed_at(), Some(3));
    /// ```
    pub fn malformed_at(&self) -> Option<usize> {
        self.malformed.then(|| self.text.find('\u{fffd}'))?
    }

    /// Where these bytes of the text are in the file, for a finding's `place`.
    ///
    /// ```
    /// # use ringfence_sdk::check::{Place, Text};
    /// let text = Text::new("\u{feff}hello".as_bytes());
    /// assert_eq!(text.place(0..5), Place::Bytes((3..8).into()));
    /// ```
    pub fn place(&self, bytes: Range<usize>) -> Place {
        let start = self.text.floor_char_boundary(bytes.start);
        let end = self.text.ceil_char_boundary(bytes.end);
        match self.text {
            Cow::Borrowed(text) => {
                let mark = self.file_len - text.len();
                Place::Bytes((start + mark..end + mark).into())
            }
            Cow::Owned(_) => Place::At(self.position(start)),
        }
    }

    fn position(&self, offset: usize) -> Position {
        let located = Some(self.located.get()).filter(|(from, _)| *from <= offset);
        let (from, mut position) = located.unwrap_or(START);
        for character in self.text[from..offset].chars() {
            position.column += 1;
            if character == '\n' {
                position.line += 1;
                position.column = 1;
            }
        }
        self.located.set((offset, position));
        position
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}
