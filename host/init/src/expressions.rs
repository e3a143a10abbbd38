//! The `${{ … }}` of a workflow, as far as they have a value outside the CI service.

use crate::services::Service;
use crate::shell::Variables;

/// An expression that `value` knows nothing of stays as it is.
pub(crate) fn with_values(text: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = text.split("${{");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let known = piece.split_once("}}");
        let known = known.and_then(|(inside, rest)| Some(value(inside)? + rest));
        text + &known.unwrap_or(format!("${{{{{piece}"))
    })
}

/// The first alternative that is a variable, a service's port or a quoted text.
pub(crate) fn value_of(expression: &str, env: &Variables, services: &[Service]) -> Option<String> {
    if expression.contains("&&") {
        return None;
    }
    expression.split("||").map(str::trim).find_map(|it| {
        match *Vec::from_iter(it.split(['.', '['])) {
            ["env", name] => env.get(name).filter(|it| !it.contains('$')).cloned(),
            ["job", "services", host, "ports", _] => {
                let service = services.iter().find(|it| it.host == host)?;
                Some(service.port.to_string())
            }
            _ => Some(it.strip_prefix('\'')?.strip_suffix('\'')?.into()),
        }
    })
}
