//! Leaves in a request only what is billed by its bytes and the cap.

use ringfence_sdk::provider::Refusal;
use ringfence_wire::json::text;
use ringfence_wire::{Extra, vet};
use serde_json::{Value, json};

/// More than an image counts for at the highest resolution.
const IMAGE_TOKENS: u64 = 8000;

const KEYS: &[&str] = &[
    "contents",
    "generationConfig",
    "safetySettings",
    "systemInstruction",
    "toolConfig",
    "tools",
];

const CONFIG_KEYS: &[&str] = &[
    "candidateCount",
    "frequencyPenalty",
    "maxOutputTokens",
    "presencePenalty",
    "responseJsonSchema",
    "responseMimeType",
    "responseSchema",
    "seed",
    "stopSequences",
    "temperature",
    "thinkingConfig",
    "topK",
    "topP",
];

/// Also sees to it that `generationConfig` is an object.
pub(crate) fn vet(body: &mut Value) -> Result<Extra, Refusal> {
    camel_case(body);
    vet::refuse_keys(body, &["cachedContent"])?;
    vet::keep_keys(body, KEYS);
    let config = &mut body["generationConfig"];
    if !config.is_object() {
        *config = json!({});
    }
    camel_case(config);
    vet::keep_keys(config, CONFIG_KEYS);
    let answers = vet::further_answers(&body["generationConfig"]["candidateCount"])?;
    let mut extra = Extra::with_answers(answers);
    for tool in vet::each(body, "tools") {
        camel_case(tool);
        let mut kinds = tool.as_object().into_iter().flatten().map(|(kind, _)| kind);
        if let Some(kind) = kinds.find(|kind| *kind != "functionDeclarations") {
            return Err(vet::unbounded(format_args!("the tool `{kind}`")));
        }
    }
    vet::each(body, "systemInstruction").try_for_each(|it| vet_parts(it, &mut extra))?;
    extra.vet_messages(body, "contents", vet_parts)?;
    Ok(extra)
}

fn vet_parts(holder: &mut Value, extra: &mut Extra) -> Result<(), Refusal> {
    for part in vet::each(holder, "parts") {
        camel_case(part);
        vet::refuse_keys(part, &["fileData"])?;
        vet::each(part, "inlineData").for_each(camel_case);
        if part["inlineData"]["mimeType"] == "application/pdf" {
            *part = json!({ "text": vet::FILE_LEFT_OUT });
        }
        for data in vet::each(part, "inlineData") {
            if !text(&data["mimeType"]).starts_with("image/") {
                return Err(vet::unbounded(format_args!(
                    "data of type {}",
                    data["mimeType"]
                )));
            }
            extra.add_image(&data["data"], IMAGE_TOKENS);
        }
        vet::each(part, "functionResponse").try_for_each(|result| vet_parts(result, extra))?;
    }
    Ok(())
}

/// The API takes every key in two spellings, and only one is looked at here.
fn camel_case(object: &mut Value) {
    let Some(fields) = object.as_object_mut() else {
        return;
    };
    let respell = |key: String| {
        let mut words = key.split('_');
        let mut camel = words.next().unwrap_or_default().to_owned();
        for mut letters in words.map(str::chars) {
            camel.extend(letters.next().map(|first| first.to_ascii_uppercase()));
            camel.extend(letters);
        }
        camel
    };
    let old = std::mem::take(fields).into_iter();
    *fields = old.map(|(key, value)| (respell(key), value)).collect();
}
