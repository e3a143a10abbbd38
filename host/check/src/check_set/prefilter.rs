//! Searches files for a check's literals, so that most are never copied into it.
//!
//! This search runs over every byte of the tree, for hundreds of literals. The library's vector search
//! serves a few of exact case, and general searches are several times slower. So the rest get a
//! shift-or filter over pairs of bytes: one table lookup for each pair rules out nearly every window
//! of eight bytes, and only what is left is compared with the literals.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use aho_corasick::packed;
use ringfence_runtime::check::Literal;

/// Bytes that the filter sees at once: four pairs, each with one lane of a table entry.
const WINDOW: usize = 8;
/// Entries of the table: six bits for each byte of a pair. It then fits the fastest cache.
const ENTRIES: usize = 1 << 12;
/// The bit in which an ASCII letter's cases differ.
const CASE_BIT: u8 = 0x20;
/// Near misses for each KiB, after which a file is handed over rather than searched further.
const NEAR_MISSES_PER_KIB: usize = 64;

/// The most literals for the vector search, and the most bytes of each. They bound its worst case.
const FEW: usize = 16;
const SHORT: usize = 64;

/// Finds a check's literals in UTF-8 and in UTF-16.
#[derive(Default)]
pub(crate) struct Prefilter {
    narrow: OnceLock<Search>,
    wide: OnceLock<Search>,
}

/// A literal in one encoding.
#[derive(Clone, Debug)]
struct Needle {
    bytes: Vec<u8>,
    any_case: bool,
}

impl Prefilter {
    /// Whether the content may hold a literal. It is never false if it does.
    pub(crate) fn matches<'a>(
        &self,
        literals: impl Iterator<Item = &'a Literal> + Clone,
        content: &[u8],
    ) -> bool {
        let finds = |search: &OnceLock<Search>, encode: fn(&str) -> Vec<Vec<u8>>| {
            let needles = literals.clone().flat_map(|literal| {
                let any_case = literal.any_case;
                let forms = encode(&literal.text).into_iter();
                forms.map(move |bytes| Needle { bytes, any_case })
            });
            search
                .get_or_init(|| Search::new(needles.collect()))
                .finds(content)
        };
        finds(&self.narrow, |text| vec![text.into()])
            || (memchr::memchr(0, content).is_some() && finds(&self.wide, in_utf16))
    }
}

fn in_utf16(literal: &str) -> Vec<Vec<u8>> {
    let encode = |order: fn(u16) -> [u8; 2]| Vec::from_iter(literal.encode_utf16().flat_map(order));
    let mut little = encode(u16::to_le_bytes);
    if !literal.is_ascii() {
        return vec![little, encode(u16::to_be_bytes)];
    }
    // Less its last NUL, one form is found in both byte orders.
    little.pop();
    vec![little]
}

enum Search {
    Few(packed::Searcher),
    Many(ShiftOr),
}

impl Search {
    fn new(needles: Vec<Needle>) -> Self {
        let suits = |it: &Needle| !it.any_case && it.bytes.len() <= SHORT;
        (needles.len() <= FEW && needles.iter().all(suits))
            .then(|| packed::Searcher::new(needles.iter().map(|it| &it.bytes)))
            .flatten()
            .map_or_else(|| Self::Many(ShiftOr::new(&needles)), Self::Few)
    }

    fn finds(&self, content: &[u8]) -> bool {
        match self {
            Self::Few(searcher) => searcher.find(content).is_some(),
            Self::Many(searcher) => searcher.finds(content),
        }
    }
}

struct ShiftOr {
    /// By a pair's index. Bit `b` of byte `n` is clear if a literal of bucket `b` may have the pair
    /// as the `n`th of its window.
    table: Box<[u32; ENTRIES]>,
    buckets: [Vec<Placed>; 8],
}

/// A literal that starts at the first or the second byte of a window.
struct Placed {
    /// The window's bits that it decides, and their value.
    mask: u64,
    value: u64,
    offset: usize,
    needle: Needle,
}

impl ShiftOr {
    fn new(needles: &[Needle]) -> Self {
        let mut searcher = Self {
            table: Box::new([u32::MAX; _]),
            buckets: Default::default(),
        };
        let mut open_lanes = 0;
        for needle in needles {
            open_lanes |= searcher.place(needle, 0) | searcher.place(needle, 1);
        }
        for entry in searcher.table.iter_mut() {
            *entry &= !open_lanes;
        }
        searcher
    }

    /// Returns the bits of the lanes that the literal does not reach, where any pair will do.
    fn place(&mut self, needle: &Needle, offset: usize) -> u32 {
        let literal = &needle.bytes;
        // A bucket filters only as well as its shortest literal, so lengths are kept apart.
        let bucket = 4 * offset + [4, 5, 7].partition_point(|&least| least <= literal.len());
        let byte_at = |at: usize| literal.get(at.checked_sub(offset)?).copied();
        let mut open_lanes = 0;
        for lane in 0..WINDOW / 2 {
            let bit = 1 << (8 * lane + bucket);
            match (byte_at(2 * lane), byte_at(2 * lane + 1)) {
                (None, None) => open_lanes |= bit,
                (first, second) => {
                    for first in byte_values(first) {
                        for second in byte_values(second) {
                            let [index, ..] = indices(padded(&[first, second]));
                            self.table[index] &= !bit;
                        }
                    }
                }
            }
        }
        let word = |byte: &dyn Fn(u8) -> u8| {
            u64::from_le_bytes(std::array::from_fn(|at| byte_at(at).map_or(0, byte)))
        };
        self.buckets[bucket].push(Placed {
            mask: word(&|_| !CASE_BIT),
            value: word(&|byte| byte & !CASE_BIT),
            offset,
            needle: needle.clone(),
        });
        open_lanes
    }

    fn finds(&self, content: &[u8]) -> bool {
        let mut misses_left = NEAR_MISSES_PER_KIB * (1 + content.len() / 1024);
        let mut state = u64::MAX;
        let mut step = |start: usize, block: &[u8; WINDOW]| {
            let entries = indices(*block).map(|index| self.table[index]).into_iter();
            state = state << 32 | entries.fold(0, |lanes, entry| lanes << 8 | u64::from(entry));
            // One byte for each of the four windows that end in this block, the last one lowest.
            let candidates = !(state >> 24) as u32;
            candidates != 0 && self.confirms(content, start, candidates, &mut misses_left)
        };
        let (blocks, rest) = content.as_chunks();
        let end = content.len() - rest.len();
        (blocks.iter().enumerate()).any(|(at, block)| step(at * WINDOW, block))
            || step(end, &padded(rest))
            || step(end + WINDOW, &[0; WINDOW])
    }

    #[cold]
    fn confirms(
        &self,
        content: &[u8],
        block: usize,
        mut candidates: u32,
        misses_left: &mut usize,
    ) -> bool {
        while candidates != 0 {
            let bit = candidates.trailing_zeros() as usize;
            candidates &= candidates - 1;
            let Some(text) = block
                .checked_sub(2 * (bit / 8))
                .and_then(|it| content.get(it..))
            else {
                continue;
            };
            let window = u64::from_le_bytes(padded(text));
            for placed in self.buckets[bit % 8]
                .iter()
                .filter(|it| window & it.mask == it.value)
            {
                if *misses_left == 0 || placed.is_in(text) {
                    return true;
                }
                *misses_left -= 1;
            }
        }
        false
    }
}

impl Placed {
    fn is_in(&self, text: &[u8]) -> bool {
        let Needle { bytes, any_case } = &self.needle;
        let found = text.get(self.offset..self.offset + bytes.len());
        found.is_some_and(|it| it == bytes || (*any_case && it.eq_ignore_ascii_case(bytes)))
    }
}

/// The byte, or where any will do, one for each value that [`indices`] tells apart.
fn byte_values(byte: Option<u8>) -> RangeInclusive<u8> {
    byte.map_or(b' '..=b'_', |byte| byte..=byte)
}

/// The table index of each pair. A byte loses its top bit and its case bit, which keeps ASCII's
/// letters, digits and common signs apart.
fn indices(window: [u8; WINDOW]) -> [usize; WINDOW / 2] {
    let bytes = u64::from_le_bytes(window);
    let folded = (bytes & 0x1f1f_1f1f_1f1f_1f1f) | (bytes >> 1 & 0x2020_2020_2020_2020);
    let pairs = (folded & 0x003f_003f_003f_003f) | (folded >> 2 & 0x0fc0_0fc0_0fc0_0fc0);
    [0, 16, 32, 48].map(|shift| (pairs >> shift) as usize % ENTRIES)
}

fn padded(bytes: &[u8]) -> [u8; WINDOW] {
    let short = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    bytes.first_chunk().copied().unwrap_or_else(short)
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;

    #[test]
    fn it_agrees_with_a_plain_search() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut text = |lengths| {
            let letters = 0..random.usize(lengths);
            Vec::from_iter(letters.map(|_| *random.choice(b"abAB_\x7f\0").unwrap()))
        };
        let mut found = 0;
        for any_case in [true, false].repeat(400) {
            let literals = [text(1..12), text(3..6), text(4..7)];
            let needles = literals.clone().map(|bytes| Needle { bytes, any_case });
            let searcher = ShiftOr::new(&needles);
            let fold = |it: &[u8]| match any_case {
                true => it.to_ascii_lowercase(),
                false => it.to_vec(),
            };
            for planted in [&[][..], &literals[0], &literals[0][1..], &[]] {
                let content = [&text(0..20), planted, &text(0..3)].concat();
                let expected = literals
                    .iter()
                    .any(|it| fold(&content).contains_str(fold(it)));
                assert_eq!(
                    searcher.finds(&content),
                    expected,
                    "{literals:?} in {content:?}"
                );
                found += usize::from(expected);
            }
        }
        assert!((900..2400).contains(&found), "{found}");
    }

    #[test]
    fn a_literal_is_found_in_both_orders_of_utf16() {
        for literal in ["ghp_", "x", "cl\u{e9}\u{3b1}"] {
            let wanted = Literal {
                text: literal.into(),
                any_case: true,
                rule: None,
            };
            let finds =
                |content: &[u8]| Prefilter::default().matches([&wanted].into_iter(), content);
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                let encode = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(order));
                assert!(finds(&encode(&format!(
                    "a {}",
                    literal.to_ascii_uppercase()
                ))));
                assert!(!finds(&encode("a ghq_ cl\u{e9}")));
            }
        }
    }
}
