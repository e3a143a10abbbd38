//! The conversation, and its compaction.
//!
//! Between compactions it only grows at its end, so every request starts with the one before and
//! hits the provider's cache. A compaction retells all steps as notes below the task. It keeps no
//! turn of the model's, because providers check signed reasoning against what came before it.

use ringfence_sdk::chat::{Message, Turn};
use serde_json::{Map, Value};

use crate::text::cut_middle;

/// Bytes that an old step keeps.
const BRIEF_BYTES: usize = 240;

/// With less room than this, notes would be of no use.
const LEAST_NOTES_BYTES: usize = 256;

const NOTES_HEADING: &str = "\n\n# Your work so far\n\nThe conversation grew too long, so here it is in short, oldest first. \
Your changes are still in the files, and `git status` lists them. Go on from here.\n\n";

pub(crate) struct History {
    task: String,
    /// The bytes that the conversation may have.
    room: usize,
    /// The steps from before the last compaction, which the model sees as `notes`.
    retold: Vec<String>,
    notes: String,
    recent: Vec<Message>,
}

impl History {
    pub(crate) fn new(task: String, room: usize) -> Self {
        // A task that takes most of the room must not make every step a compaction.
        let room = room.max(task.len() + task.len() / 2);
        Self {
            task,
            room,
            retold: Vec::new(),
            notes: String::new(),
            recent: Vec::new(),
        }
    }

    pub(crate) fn push(&mut self, message: Message) {
        self.recent.push(message);
    }

    /// Adds the model's turn, less what a provider would refuse to take back.
    pub(crate) fn push_turn(&mut self, mut turn: Turn) {
        for call in &mut turn.calls {
            if serde_json::from_str::<Map<String, Value>>(&call.arguments).is_err() {
                call.arguments = "{}".into();
            }
        }
        self.push(Message::Assistant(turn));
    }

    /// The messages to send, compacted first if they have outgrown their room.
    pub(crate) fn for_model(&mut self) -> Vec<Message> {
        if self.size() > self.room {
            self.compact();
        }
        let first = Message::User(format!("{}{}", self.task, self.notes));
        [first]
            .into_iter()
            .chain(self.recent.iter().cloned())
            .collect()
    }

    /// Learns that the model cannot take this much. False if nothing is left to give up.
    pub(crate) fn shrink(&mut self) -> bool {
        let beyond_task = self.size() - self.task.len();
        self.room = self.task.len() + beyond_task / 4 * 3;
        self.compact();
        beyond_task > 0
    }

    fn size(&self) -> usize {
        self.task.len() + self.notes.len() + self.recent.iter().map(size).sum::<usize>()
    }

    /// Leaves two thirds of the room free, so that compactions, which miss the cache, are rare.
    fn compact(&mut self) {
        self.retold.extend(self.recent.drain(..).flat_map(retell));
        let mut left = (self.room - self.task.len()) / 3;
        if left < LEAST_NOTES_BYTES {
            return self.notes.clear();
        }
        // The newest steps keep their detail, until half of the notes' room is used.
        let half = left / 2;
        let mut kept = Vec::new();
        for step in self.retold.iter().rev() {
            let note = cut_middle(step, (left.saturating_sub(half) / 2).max(BRIEF_BYTES)) + "\n\n";
            let Some(rest) = left.checked_sub(note.len()) else {
                break;
            };
            left = rest;
            kept.push(note);
        }
        if kept.len() < self.retold.len() {
            kept.push(format!(
                "[{} earlier notes are left out]\n\n",
                self.retold.len() - kept.len()
            ));
        }
        self.notes = kept
            .iter()
            .rev()
            .fold(NOTES_HEADING.into(), |notes, note| notes + note);
    }
}

fn size(message: &Message) -> usize {
    match message {
        Message::User(text) => text.len(),
        Message::Tool(result) => result.output.len(),
        Message::Assistant(turn) => {
            let calls: usize = turn
                .calls
                .iter()
                .map(|call| call.id.len() + call.name.len() + call.arguments.len())
                .sum();
            turn.text.len() + calls + turn.opaque.as_ref().map_or(0, String::len)
        }
    }
}

fn retell(message: Message) -> Vec<String> {
    match message {
        Message::User(text) => vec![format!("You were told: {text}")],
        Message::Tool(result) => vec![format!("`{}` gave:\n{}", result.name, result.output)],
        Message::Assistant(turn) => {
            let said = (!turn.text.trim().is_empty()).then(|| format!("You said: {}", turn.text));
            let calls = turn
                .calls
                .iter()
                .map(|call| format!("You called `{}` with {}", call.name, call.arguments));
            said.into_iter().chain(calls).collect()
        }
    }
}
