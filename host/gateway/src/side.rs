//! Serves an outside agent's call for a small model with that model, as for a sub-agent.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};

use ringfence_runtime::provider::Question;
use serde::Deserialize;

use crate::Model;

/// The cheaper models that one turn's agent has asked for.
#[derive(Default)]
pub(crate) struct SideModels {
    /// An agent that never names its own model names another only by default, not by choice.
    knows_its_model: AtomicBool,
    /// None for one that has failed.
    by_id: Mutex<BTreeMap<String, Option<Model>>>,
}

#[derive(Deserialize)]
struct Named {
    model: String,
}

impl SideModels {
    /// The model that the question asks for, if that may serve it in place of `main`.
    pub(crate) fn choose(&self, main: &Model, question: &Question) -> Option<Model> {
        let Question::Relayed(request) = question else {
            return None;
        };
        let Named { model } = serde_json::from_str(&request.body).ok()?;
        let is_main = model == main.id();
        if !self.knows_its_model.fetch_or(is_main, SeqCst) || is_main {
            return None;
        }
        let mut by_id = self.by_id.lock().unwrap_or_else(PoisonError::into_inner);
        if !by_id.contains_key(&model) {
            by_id.insert(model.clone(), Some(main.cheaper(&model)?));
        }
        by_id[&model].clone()
    }

    /// The main model serves its calls from now on.
    pub(crate) fn give_up(&self, side: &Model) {
        let mut by_id = self.by_id.lock().unwrap_or_else(PoisonError::into_inner);
        by_id.insert(side.id().into(), None);
    }
}
