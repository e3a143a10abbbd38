//! The part of a statement that tells how a run went: its order, calls, verdicts and decisions.

use std::collections::HashMap;

use ringfence_journal::Digest;
use ringfence_record::{Ending, Event, Run, opinion_name, role_name, verdict_name};
use serde_json::{Value, json};

/// `events` are those that the signer vouches for. What a stranger's run began with is not among them.
pub(crate) fn tell(run: &Run, events: &[Event]) -> Value {
    let start = &run.start;
    let began = (!run.is_foreign()).then_some(start);
    let reviews = events.iter().filter_map(|event| match event {
        Event::Reviewed(review) => Some(json!({
            "commit": review.commit,
            "by": role_name(review.by),
            "model": review.model,
            "opinion": opinion_name(review.opinion),
        })),
        _ => None,
    });
    let verdicts = events.iter().filter_map(Event::gated).map(|gated| {
        let verdict = verdict_name(gated.report.verdict);
        json!({"base": gated.scope.base, "tree": gated.scope.tree, "verdict": verdict})
    });
    json!({
        "order": {
            "id": start.order.id,
            "kind": start.order.kind,
            "text": Digest::of(start.order.text.as_bytes()),
        },
        "mandate": began.map(|start| json!({
            "config": start.config,
            "fix_rounds": start.fix_rounds,
            "budget": start.budget,
            "stop": start.stop_classes,
            "delegated": start.delegated,
            "required": start.required,
        })),
        "components": began.map(|start| &start.components),
        "calls": calls(events),
        "verdicts": Vec::from_iter(verdicts),
        "reviews": Vec::from_iter(reviews),
        "decisions": Vec::from_iter(events.iter().filter(|event| is_a_persons(event))),
    })
}

/// Each attempt at a model call. One that never ended has no reply.
fn calls(events: &[Event]) -> Vec<Value> {
    let (mut calls, mut open) = (Vec::new(), HashMap::new());
    for event in events {
        match event {
            Event::Calling(call) => {
                open.insert(call.ticket, calls.len());
                calls.push(json!({
                    "role": role_name(call.role),
                    "commit": call.commit,
                    "provider": call.provider,
                    "model": call.model,
                    "reasoning": call.reasoning,
                    "cap": call.cap,
                    "request": call.request,
                }));
            }
            Event::Called {
                ticket,
                answered_by,
                reply,
                charged,
                ..
            } => {
                if let Some(at) = open.remove(ticket) {
                    calls[at]["answered_by"] = json!(answered_by);
                    calls[at]["reply"] = json!(reply);
                    calls[at]["charged"] = json!(charged);
                }
            }
            _ => {}
        }
    }
    calls
}

fn is_a_persons(event: &Event) -> bool {
    matches!(
        event,
        Event::Imported(_)
            | Event::Resumed { .. }
            | Event::Raised { .. }
            | Event::Shared { .. }
            | Event::Ended {
                ending: Ending::Paused | Ending::Revoked
            }
            | Event::Reworked { .. }
            | Event::Overturned { .. }
            | Event::Landing(_)
            | Event::Accepted { .. }
            | Event::Rejected { .. }
            | Event::Reverted { .. }
    )
}
