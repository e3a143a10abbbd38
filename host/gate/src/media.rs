//! Gathers the screenshots and videos that a command left in `$RINGFENCE_OUT`, for the brief.

use std::path::Path;

use ringfence_trace::OkOrTrace;
use ringfence_workspace::Files;
use serde::{Deserialize, Serialize};

/// The most files of one run, and the most bytes in all of them.
const MOST_FILES: usize = 24;
const MOST_BYTES: u64 = 16 << 20;

/// A screenshot or a video. It decides nothing.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct MediaFile {
    /// Under `$RINGFENCE_OUT`.
    pub path: String,
    /// Absent if it did not fit, or is no regular file.
    pub content: Option<Vec<u8>>,
}

/// The media type of a screenshot or a video, by its name. SVG has none, since it can hold scripts.
pub fn media_type(path: impl AsRef<Path>) -> Option<&'static str> {
    Some(
        match path
            .as_ref()
            .extension()?
            .to_str()?
            .to_ascii_lowercase()
            .as_str()
        {
            "png" => "image/png",
            "jpg" | "jpeg" => "image/jpeg",
            "gif" => "image/gif",
            "webp" => "image/webp",
            "webm" => "video/webm",
            "mp4" => "video/mp4",
            _ => return None,
        },
    )
}

/// The first ones by path. A folder that cannot be listed has none: no verdict depends on them.
pub(crate) fn gather(out: &Files) -> Vec<MediaFile> {
    let mut room = MOST_BYTES;
    let paths = out.glob("**").unwrap_or_default().into_iter();
    let paths = paths
        .filter(|path| media_type(path).is_some())
        .take(MOST_FILES);
    paths
        .map(|path| {
            let content = out.read(&path, room).ok_or_trace();
            room -= content.as_ref().map_or(0, |content| content.len() as u64);
            MediaFile {
                path: path.to_string_lossy().into(),
                content,
            }
        })
        .collect()
}
