//! Cuts text to what a model is shown.

/// The most that the model is shown of one call's result.
pub(crate) const RESULT_BYTES: usize = 30_000;

/// Keeps about `limit` bytes. A command's first error is at the start and its verdict at the end.
pub(crate) fn cut_middle(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.into();
    }
    let (head, tail) = (
        text.floor_char_boundary(limit / 2),
        text.ceil_char_boundary(text.len() - limit / 2),
    );
    format!(
        "{}\n[… {} bytes cut …]\n{}",
        &text[..head],
        tail - head,
        &text[tail..]
    )
}
