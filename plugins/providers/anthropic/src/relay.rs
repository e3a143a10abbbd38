//! Leaves in a request only what is billed by its bytes and the cap.

use ringfence_sdk::provider::{Model, Refusal};
use ringfence_wire::json::text;
use ringfence_wire::{Extra, vet};
use serde_json::Value;

/// The API describes tools to the model in words of its own, and more for each that it defines.
const TOOL_TOKENS: u64 = 1024;

/// Images are scaled down until they count for less than this.
const IMAGE_TOKENS: u64 = 8000;

/// The API pauses a turn after ten rounds of its own tools, counting those past `max_uses`.
const WEB_PASSES: u32 = 11;

const KEYS: &[&str] = &[
    "cache_control",
    "context_management",
    "max_tokens",
    "messages",
    "metadata",
    "output_config",
    "stop_sequences",
    "stream",
    "system",
    "temperature",
    "thinking",
    "tool_choice",
    "tools",
    "top_k",
    "top_p",
];

const UNBOUNDED: &[&str] = &[
    "compaction",
    "container",
    "mcp_servers",
    "resumption",
    "thread",
];

/// Tools that the API defines and the agent runs.
const CLIENT_TOOLS: [&str; 2] = ["bash_", "text_editor_"];

const WEB_TOOLS: [&str; 2] = ["web_search_", "web_fetch_"];

pub(crate) fn vet(body: &mut Value, model: &Model) -> Result<Extra, Refusal> {
    vet::refuse_keys(body, UNBOUNDED)?;
    vet::keep_keys(body, KEYS);
    vet::usual_caching(body);
    if let Some(Value::Array(edits)) = body.pointer_mut("/context_management/edits") {
        // Compaction is a call of its own, outside the cap.
        edits.retain(|edit| text(&edit["type"]).starts_with("clear_"));
    }
    let mut extra = Extra::default();
    if body.get("tools").is_some() {
        extra.tokens += TOOL_TOKENS;
    }
    vet::each(body, "tools").try_for_each(|tool| vet_tool(tool, model, &mut extra))?;
    vet_blocks(body, "system", model, &mut extra)?;
    extra.vet_messages(body, "messages", |message, extra| {
        vet_blocks(message, "content", model, extra)
    })?;
    Ok(extra)
}

fn vet_tool(tool: &mut Value, model: &Model, extra: &mut Extra) -> Result<(), Refusal> {
    vet::usual_caching(tool);
    let kind = text(&tool["type"]);
    let is_one_of = |prefixes: [&str; 2]| prefixes.iter().any(|prefix| kind.starts_with(prefix));
    if is_one_of(WEB_TOOLS) {
        vet::allow_web(model, tool)?;
        tool["max_uses"] = Extra::WEB_USES.into();
        extra.web_uses += Extra::WEB_USES;
        extra.passes = WEB_PASSES;
    } else if is_one_of(CLIENT_TOOLS) {
        extra.tokens += TOOL_TOKENS;
    } else if !matches!(kind, "" | "custom") {
        return Err(vet::unbounded_kind("a tool", tool));
    }
    Ok(())
}

fn vet_blocks(
    holder: &mut Value,
    key: &str,
    model: &Model,
    extra: &mut Extra,
) -> Result<(), Refusal> {
    for block in vet::each(holder, key) {
        vet::usual_caching(block);
        match (text(&block["type"]), text(&block["source"]["type"])) {
            ("text" | "thinking" | "redacted_thinking" | "tool_use", _) | ("document", "text") => {}
            ("tool_reference" | "tool_removal", _) => {}
            ("tool_result" | "search_result", _) => vet_blocks(block, "content", model, extra)?,
            ("image", "base64") => extra.add_image(&block["source"]["data"], IMAGE_TOKENS),
            ("document", "base64") => vet::leave_file_out(block, "text"),
            ("tool_addition", _) => {
                for added in vet::each(block, "tool") {
                    vet::each(added, "definition").try_for_each(|it| vet_tool(it, model, extra))?;
                }
            }
            // An earlier result is encrypted or a PDF, so its bytes do not bound its tokens.
            ("server_tool_use" | "web_search_tool_result" | "web_fetch_tool_result", _)
                if model.web_tools =>
            {
                extra.passes = extra.passes.max(1)
            }
            (kind @ ("image" | "document"), source) => {
                return Err(vet::unbounded(format_args!(
                    "a {kind} block from \"{source}\""
                )));
            }
            _ => return Err(vet::unbounded_kind("content", block)),
        }
    }
    Ok(())
}
