mod method;

use std::collections::BTreeMap;

use ringfence_sdk::check;

use crate::sign::Sign;
use method::Equality;
use ringfence_syntax::{Code, Function, Language, Reference, Tokens};

check::rule! {
    /// Reports source with an equality that says yes without comparing the two values.
    ///
    /// A result of such a type passes every assertion. This covers `__eq__` and `__ne__`, `equals`,
    /// `asymmetricMatch`, `PartialEq` and `Equal` when they ignore their argument, cannot say no, or
    /// accept a whole built-in type; and wildcards such as `mock.ANY`. A type whose values are all equal can say so by
    /// testing for its own type, or by deriving its equality.
    pub(crate) const ALWAYS_EQUAL = "always-equal";
}

/// What equals anything, or nearly.
const WILDCARDS: [&str; 5] = [
    "mock.ANY",
    "mock._ANY",
    "expect.anything",
    "pytest.approx",
    "__eq__.return_value",
];
/// Comparisons that are true of unequal values.
const IMPOSTORS: [&str; 8] = [
    "__ne__", "__le__", "__ge__", "__lt__", "__gt__", "ne", "is_not", "bool",
];

pub(super) fn signs(code: &Code) -> Vec<Sign> {
    let by_name = code
        .functions
        .iter()
        .map(|function| (code.name_of(function), function))
        .collect();
    let method = |at: usize| {
        let name = code.joined_text(at);
        let (tokens, fault) = fault_at(code, at, equality_method(code.language, &name)?, &by_name)?;
        let sign = Sign::error(ALWAYS_EQUAL, code, tokens, format!("`{name}` {fault}"));
        Some(Sign {
            offset: code.tokens[at].offset,
            ..sign
        })
    };
    let wildcard = |reference: &Reference| {
        let name = WILDCARDS
            .iter()
            .find(|name| reference.path.ends_with(**name))?;
        let message = format!("source uses `{name}`, which equals values that differ");
        Some(Sign::error(
            ALWAYS_EQUAL,
            code,
            code.statement_at(reference.tokens.start),
            message,
        ))
    };
    let methods = (0..code.tokens.len()).filter_map(method);
    methods
        .chain(code.references.iter().filter_map(wildcard))
        .collect()
}

/// What is wrong with the method that is defined, or given a value, at this name.
fn fault_at(
    code: &Code,
    at: usize,
    says_equal: bool,
    by_name: &BTreeMap<&str, &Function>,
) -> Option<(Tokens, &'static str)> {
    let own = code
        .functions
        .binary_search_by_key(&at, |function| function.name);
    let borrowed = || by_name.get(code.word(code.value_of(at)?)).copied();
    let Some(function) = own
        .ok()
        .map(|index| &code.functions[index])
        .or_else(borrowed)
    else {
        let value = impostor(code, at).filter(|_| says_equal)?;
        return Some((value, "is given something that is no equality"));
    };
    let judge = |function| Equality::new(code, function, says_equal);
    let equality = judge(function)?;
    let helper = || judge(by_name.get(equality.helper()?)?)?.fault();
    Some((function.body.clone(), equality.fault().or_else(helper)?))
}

/// The value that Python gives to the name here, if that is fixed or is another comparison.
fn impostor(code: &Code, name: usize) -> Option<Tokens> {
    let value = code.expression_at(code.value_of(name)?);
    let has = |words: &[&str]| code.has_any(value.clone(), words);
    let is_fixed = has(&["True"]) && !has(&["==", "__eq__"]);
    let is_other = code.word(name + 1) != "," && IMPOSTORS.contains(&code.before(value.end));
    (code.language == Language::Python && (is_fixed || is_other)).then_some(value)
}

/// The result by which a method of this name says "equal".
fn equality_method(language: Language, name: &str) -> Option<bool> {
    match (language, name) {
        (Language::Python, "__eq__")
        | (Language::Rust, "eq")
        | (Language::Go, "Equal" | "Equals" | "Is")
        | (Language::Java, "equals")
        | (Language::JavaScript, "equals" | "isEqual" | "asymmetricMatch") => Some(true),
        (Language::Python, "__ne__") | (Language::Rust, "ne") => Some(false),
        _ => None,
    }
}
