//! The verdicts, commands and git objects that an event names.

use crate::{CommandRecord, Event, Gated, ObjectId};

impl Event {
    /// The verdict that it records, if any.
    pub fn gated(&self) -> Option<&Gated> {
        match self {
            Self::Gated(gated) | Self::Regated { gated, .. } => Some(gated),
            Self::Integrated(integration) => Some(&integration.gated),
            Self::Rebased(run_base) => run_base.objection.as_ref(),
            _ => None,
        }
    }

    /// The commits and trees that the run's work is in, or stands on.
    pub fn objects(&self) -> Vec<ObjectId> {
        let mut named = self.lasting_objects();
        named.extend(match self {
            Self::TurnBegan { tree, .. }
            | Self::Salvaged { tree }
            | Self::Carried { tree, .. }
            | Self::Authored { tree, .. }
            | Self::Strengthened { tree, .. }
            | Self::Spiked { tree, .. } => Some(*tree),
            Self::Installed(installed) => Some(installed.tree),
            Self::Acted { tree, .. } => *tree,
            Self::Gated(gated) => Some(gated.scope.tree),
            _ => None,
        });
        named
    }

    /// Those that must outlast `git gc`: each commit, and a judged tree that may be in none.
    pub fn lasting_objects(&self) -> Vec<ObjectId> {
        let mut named = match self {
            Self::Started(start) => vec![start.base],
            Self::Committed { commit, .. } | Self::Amended { commit, .. } => vec![*commit],
            Self::Rebased(run_base) => vec![run_base.commit],
            Self::Integrated(integration) => vec![integration.commit],
            Self::Landing(landing) => landing.commits.clone(),
            Self::Tested(tests) => tests.commits(),
            Self::Reviewed(review) => review
                .counter_example
                .iter()
                .flat_map(|it| it.0.commits())
                .collect(),
            _ => Vec::new(),
        };
        if let Some(Gated { scope, .. }) = self.gated() {
            named.push(scope.base);
            named.extend((!matches!(self, Self::Gated(_))).then_some(scope.tree));
        }
        named
    }

    /// The commands that it records.
    pub fn commands(&self) -> &[CommandRecord] {
        match self {
            Self::SetUp { command } => std::slice::from_ref(command),
            Self::Baselined { commands, .. } => commands,
            Self::Committed { formatters, .. } => formatters,
            Self::Installed(installed) => &installed.commands,
            _ => self.gated().map_or(&[], |gated| &gated.commands),
        }
    }
}
