//! One pass without branches, which the compiler turns into vector instructions. It tells which
//! rules need a closer look, and for most files that is none.

/// Bytes of a vector. Only loops of this fixed length are vectorised for WebAssembly.
const LANES: usize = 16;

type Vector = [u8; LANES];

/// What a text may hold. False means that it certainly does not.
#[derive(Clone, Copy)]
pub(crate) struct Prefilter {
    /// A blank or a carriage return before a line feed.
    pub(crate) odd_line_end: bool,
    /// Two `<` or two `>` at the start of any line but the first.
    pub(crate) marker: bool,
    /// A character of the block that holds the direction controls.
    pub(crate) punctuation: bool,
}

impl Prefilter {
    pub(crate) fn at(text: &[u8]) -> Self {
        let whole = text.len().saturating_sub(2) / LANES * LANES;
        let mut tail = [0; 2 * LANES + 2];
        tail[..text.len() - whole].copy_from_slice(&text[whole..]);
        let (body, tail) = (sweep(text), sweep(&tail));
        let [odd_line_end, marker, punctuation] = [0, 1, 2].map(|it| body[it] | tail[it]);
        Self {
            odd_line_end,
            marker,
            punctuation,
        }
    }
}

/// Looks at each three bytes in a row, for as many whole vectors as there are.
#[inline(never)]
fn sweep(text: &[u8]) -> [bool; 3] {
    // Opaque, or the compiler would piece the shifted vectors together rather than load them.
    let from = |skipped| -> &[Vector] {
        std::hint::black_box(text.get(skipped..).unwrap_or_default())
            .as_chunks()
            .0
    };
    let mut seen = [[0; LANES]; 3];
    for ((a, b), c) in from(0).iter().zip(from(1)).zip(from(2)) {
        for lane in 0..LANES {
            let (a, b, c) = (a[lane], b[lane], c[lane]);
            seen[0][lane] |= mask(b == b'\n') & mask(a <= b' ') & mask(a != b'\n');
            // `<` and `>` differ in one bit.
            seen[1][lane] |= mask(a == b'\n') & mask(b | 2 == b'>') & mask(b == c);
            seen[2][lane] |= mask(a == 0xe2) & mask(b | 1 == 0x81) & mask(c >= 0xa6);
        }
    }
    seen.map(|lanes| lanes != [0; LANES])
}

/// All ones or all zeros, as a vector comparison yields them.
fn mask(holds: bool) -> u8 {
    u8::from(holds).wrapping_neg()
}
