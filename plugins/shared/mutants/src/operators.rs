//! The operators and methods that are easily taken for one another, in any language.

/// What may stand in place of a binary operator.
pub(crate) fn swaps(operator: &str) -> &'static [&'static str] {
    match operator {
        "<" => &["<="],
        "<=" => &["<"],
        ">" => &[">="],
        ">=" => &[">"],
        "==" => &["!="],
        "!=" => &["=="],
        "===" => &["!=="],
        "!==" => &["==="],
        "is" => &["is not"],
        "is not" => &["is"],
        "in" => &["not in"],
        "not in" => &["in"],
        "and" => &["or"],
        "or" => &["and"],
        "&&" => &["||"],
        "||" => &["&&"],
        "+" => &["-"],
        "-" => &["+"],
        "*" => &["/"],
        "/" | "//" => &["*", "%"],
        "%" => &["*"],
        "&" => &["|"],
        "|" => &["&"],
        "<<" => &[">>"],
        ">>" => &["<<"],
        "+=" => &["-="],
        "-=" => &["+="],
        "*=" => &["/="],
        "/=" => &["*="],
        _ => &[],
    }
}

const OPPOSITES: [(&str, &str); 10] = [
    ("min", "max"),
    ("any", "all"),
    ("some", "every"),
    ("floor", "ceil"),
    ("startswith", "endswith"),
    ("startsWith", "endsWith"),
    ("starts_with", "ends_with"),
    ("is_some", "is_none"),
    ("is_ok", "is_err"),
    ("saturating_add", "saturating_sub"),
];

/// The function that takes the same arguments and does the opposite.
pub(crate) fn opposite(name: &str) -> Option<&'static str> {
    OPPOSITES.into_iter().find_map(|(one, other)| match name {
        _ if name == one => Some(other),
        _ if name == other => Some(one),
        _ => None,
    })
}

/// Whether a method gives a value much like its receiver, so that forgetting it goes unnoticed.
pub(crate) fn refines(method: &str) -> bool {
    const ALL: &str = "abs casefold filter lower lstrip replace replaceAll reverse rstrip sort strip \
        toLowerCase toReversed toSorted toUpperCase trim trimEnd trimStart trim_end trim_start upper";
    ALL.split_whitespace().any(|it| it == method)
}
