//! Turns `reasoning` into what each generation of the models takes.

use ringfence_sdk::provider::{Model, Reasoning};
use ringfence_wire::json::{items, remove, text};
use ringfence_wire::{thinking_under, version, vet};
use serde_json::{Value, json};

/// The API takes no smaller count of thinking tokens.
const LEAST_THINKING: u64 = 1024;

const LEVELS: &[&str] = &["low", "medium", "high", "xhigh", "max"];

/// The ways in which one model can be told to think.
struct Controls {
    levels: &'static [&'static str],
    is_adaptive: bool,
    takes_count: bool,
    can_be_off: bool,
}

impl Controls {
    /// None for another maker's model behind this API, whose server decides.
    fn of(model: &Model) -> Option<Self> {
        let (_, name) = model.name.split_once("claude-")?;
        let (version, is) = (version(name)?, |family| name.starts_with(family));
        Some(Self {
            levels: match version {
                (4, 5) if is("opus") => &["low", "medium", "high"],
                (..4, _) | (4, ..6) => &[],
                (4, 6) => &["low", "medium", "high", "max"],
                _ => LEVELS,
            },
            is_adaptive: version >= (4, 6),
            takes_count: version <= (4, 6),
            can_be_off: is("haiku") || version < (5, 5) && !is("fable") && !is("mythos"),
        })
    }

    fn choices(&self) -> String {
        let levels = self.levels.iter().map(|level| format!("\"{level}\""));
        let off = self.can_be_off.then(|| "0".into());
        let count = (self.takes_count).then(|| format!("a number from {LEAST_THINKING} up"));
        Vec::from_iter(levels.chain(off).chain(count)).join(", ")
    }
}

/// Says why the model cannot think as it is told to.
pub(crate) fn check(model: &Model) -> Result<(), String> {
    let controls = Controls::of(model);
    let can = match (&model.reasoning, &controls) {
        (Some(Reasoning::Tokens(1..1024)), _) => false,
        (None, _) | (_, None) => true,
        (Some(Reasoning::Effort(level)), Some(it)) => it.levels.contains(&level.as_str()),
        (Some(Reasoning::Tokens(0)), Some(it)) => it.can_be_off,
        (Some(Reasoning::Tokens(_)), Some(it)) => it.takes_count,
    };
    match controls {
        _ if can => Ok(()),
        Some(it) => Err(format!(
            "the `reasoning` of {} is one of {}",
            model.name,
            it.choices()
        )),
        None => Err(format!(
            "its `reasoning` is 0, or at least {LEAST_THINKING} tokens"
        )),
    }
}

/// What an agent component's call asks for, before [`pin`] has its say.
pub(crate) fn of_own_call(model: &Model) -> Option<Value> {
    let thinks = match model.reasoning.as_ref()? {
        Reasoning::Effort(_) => Controls::of(model).is_none_or(|it| it.is_adaptive),
        Reasoning::Tokens(_) => true,
    };
    thinks.then(|| json!({ "type": "adaptive" }))
}

/// A request that has thinking off keeps it off: the API refuses to think beside some other options.
pub(crate) fn pin(body: &mut Value, model: &Model) {
    let is_off =
        |body: &Value| !body["thinking"].is_object() || body["thinking"]["type"] == "disabled";
    match &model.reasoning {
        Some(Reasoning::Effort(level)) => {
            if !body["output_config"].is_object() {
                body["output_config"] = json!({});
            }
            change_efforts(body, |effort| *effort = level.as_str().into());
            body["output_config"]["effort"] = level.as_str().into();
        }
        // Left out, thinking is on for the newer models.
        Some(Reasoning::Tokens(0)) => body["thinking"] = json!({ "type": "disabled" }),
        Some(Reasoning::Tokens(count)) if !is_off(body) => {
            body["thinking"] = json!({ "type": "enabled", "budget_tokens": count });
        }
        _ => return,
    }
    if body["thinking"]["type"] == "disabled" {
        drop_thinking_edits(body);
        // Some models refuse the highest levels without thinking.
        change_efforts(body, |effort| {
            if matches!(text(effort), "xhigh" | "max") {
                *effort = "high".into();
            }
        });
    }
}

/// A message's own level overrides the request's.
fn change_efforts(body: &mut Value, change: impl Fn(&mut Value)) {
    let change_in = |holder: &mut Value| holder.pointer_mut("/output_config/effort").map(&change);
    change_in(body);
    vet::each(body, "messages").for_each(|message| _ = change_in(message));
}

/// The API refuses to clear thinking where there is none.
fn drop_thinking_edits(body: &mut Value) {
    if let Some(Value::Array(edits)) = body.pointer_mut("/context_management/edits") {
        edits.retain(|edit| !text(&edit["type"]).starts_with("clear_thinking"));
    }
}

/// The setting that the model goes by, for the record.
pub(crate) fn in_force<'a>(body: &'a Value, model: &Model) -> &'a Value {
    let holders = items(&body["messages"]).iter().rev().chain([body]);
    let effort = (holders.map(|it| &it["output_config"]["effort"])).find(|it| it.is_string());
    let is_count = matches!(model.reasoning, Some(Reasoning::Tokens(_)));
    effort.filter(|_| !is_count).unwrap_or(&body["thinking"])
}

/// Thinking counts against the cap, and its own limit has to lie below that.
pub(crate) fn capping(thinking: Value) -> impl Fn(&mut Value, u32) {
    move |body, cap| {
        body["max_tokens"] = cap.into();
        let Some(wanted) = thinking["budget_tokens"].as_u64() else {
            return;
        };
        match thinking_under(wanted, cap) {
            count @ LEAST_THINKING.. => {
                body["thinking"] = thinking.clone();
                body["thinking"]["budget_tokens"] = count.into();
            }
            _ => {
                remove(body, "thinking");
                drop_thinking_edits(body);
            }
        }
    }
}
