//! The screenshots and videos that commands left.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ringfence_gate::media_type;

use super::BriefSource;
use crate::document::{Block, Media, Section};

/// The most bytes of screenshots and videos that are embedded.
const MAX_MEDIA_BYTES: usize = 48 << 20;

impl BriefSource<'_> {
    pub(super) fn media(&self) -> ringfence_journal::Result<Option<Section>> {
        let mut section = Section::new("Screenshots and videos");
        let mut room = MAX_MEDIA_BYTES;
        for (piece, gated) in self.judged() {
            for (command, file) in gated
                .commands
                .iter()
                .flat_map(|command| command.media.iter().map(move |file| (command, file)))
            {
                let title = self.about(
                    piece.part,
                    format!("`{}`, from `{}`", file.path, command.name),
                );
                let Some((digest, media_type)) = file.content.as_ref().zip(media_type(&file.path))
                else {
                    section.text(format!(
                        "{title}, was not kept: it is too large, or no regular file."
                    ));
                    continue;
                };
                let (bytes, source) = (self.journal.get(digest)?, self.source(digest));
                match room.checked_sub(bytes.len()) {
                    Some(left) => {
                        room = left;
                        section.blocks.push(Block::Media(Media {
                            title,
                            source,
                            media_type,
                            base64: BASE64_STANDARD.encode(bytes),
                        }));
                    }
                    None => {
                        section.text(format!("{title}, does not fit here; `{source}` prints it."))
                    }
                }
            }
        }
        Ok(section.unless_empty())
    }
}
