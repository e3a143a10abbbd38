//! Having a provider write a recorded call's request again, and read its reply again.

use ringfence_gateway::Transcript;
use ringfence_journal::Digest;
use ringfence_record::Event;
use ringfence_runtime::provider::{Instance, Outcome, Question, Step};
use ringfence_runtime::{Kind, Plugin};
use ringfence_trace::OkOrTrace;

use super::turn::Agent;
use super::{Checked, Miss, Replayer, same, unchecked};
use crate::Run;

/// What a provider did in one call.
struct Done {
    request: Option<Digest>,
    outcome: Option<Outcome>,
    fuel: u64,
}

impl Replayer<'_> {
    pub(super) fn follow_call(&mut self, run: &Run, event: &Event) -> Checked {
        if let Event::Calling(call) = event {
            self.calls.insert(call.ticket, *call.clone());
        }
        let Event::Called {
            ticket,
            usage,
            answered_by,
            trouble,
            reply,
            exchange,
            ..
        } = event
        else {
            return Ok(());
        };
        let Some((call, exchange)) = self.calls.remove(ticket).zip(exchange.as_ref()) else {
            let why = "the call was not kept whole, as it held the key or had no end";
            return Err(Miss::Unchecked(why.into()));
        };
        let plugin = self.of_crew(run, Kind::Provider, Some(&call.provider))?;
        let (question, is_the_agents) = self.question(&exchange.question)?;
        let transcript = self.json(&exchange.transcript)?;
        let done = converse(&plugin, &transcript, &question, &self.text(reply)?)?;
        self.found.replayed.calls += 1;

        same("the provider's request", Some(call.request), done.request)?;
        let (reply, model, used) = match done.outcome {
            Some(outcome) => (outcome.reply.ok(), outcome.model, outcome.usage),
            None => (None, None, None),
        };
        self.same_but_masked("the model that answered", answered_by, &model)?;
        same("the call's usage", usage, &used.map(Into::into))?;
        same("the provider's fuel", exchange.fuel, done.fuel)?;
        if let Some(agent) = self.agent.as_mut().filter(|_| is_the_agents) {
            agent.reply = reply.filter(|_| trouble.is_none());
        }
        Ok(())
    }

    /// The recorded question, and whether it is the agent's own.
    fn question(&self, recorded: &Digest) -> Checked<(Question, bool)> {
        let Some(conversation) = self.agent.as_ref().and_then(Agent::asking) else {
            return Ok((self.json(recorded)?, false));
        };
        let question = Question::Conversation(conversation.clone());
        let json = serde_json::to_vec(&question).expect("a question is plain data");
        if Digest::of(&json) == *recorded {
            return Ok((question, true));
        }
        // A command that the agent has opened may call meanwhile.
        match self.json(recorded)? {
            relayed @ Question::Relayed(_) => Ok((relayed, false)),
            _ => Err(Miss::Differs(
                "the agent asks its model something else".into(),
            )),
        }
    }
}

/// A fault is not a difference in itself, as the recorded call may have ended in one.
fn converse(
    plugin: &Plugin,
    transcript: &Transcript,
    question: &Question,
    reply: &str,
) -> Checked<Done> {
    let Transcript {
        settings,
        model,
        terms,
        steps,
    } = transcript;
    let mut instance = Instance::start(plugin).map_err(unchecked)?;
    let (mut request, mut outcome, mut unread) = (None, None, reply);
    instance
        .draft(settings, model, terms, question)
        .ok_or_trace();
    for step in steps {
        match step {
            Step::Outline => _ = instance.outline().ok_or_trace(),
            Step::Write(cap) => request = instance.write(*cap).ok_or_trace(),
            Step::Open(status, headers) => _ = instance.open(*status, headers).ok_or_trace(),
            Step::Read(bytes) => {
                let (text, rest) = unread.split_at_checked(*bytes).unwrap_or((unread, ""));
                instance.read(text).ok_or_trace();
                unread = rest;
            }
            Step::Finish => outcome = instance.finish().ok_or_trace(),
        }
    }
    Ok(Done {
        request: request.map(|request| Digest::of(request.body.as_bytes())),
        outcome,
        fuel: instance.fuel_used(),
    })
}
