use std::path::Path;

use crate::{Order, OrderKind, Problem};

fn parse(text: &str) -> Result<Order, Box<Problem>> {
    crate::parse_order(Path::new("orders/Fix Login.md"), text.as_bytes())
}

#[test]
fn plain_markdown_is_a_feature_named_after_its_file() {
    let order = parse("# Fix the login\n\n---\n\n```\n---\nkind: Pod\n```\n").unwrap();
    assert_eq!(
        (order.id.as_str(), order.kind),
        ("fix-login", OrderKind::Feature)
    );
    assert_eq!(order.title(), "Fix the login");
}

#[test]
fn front_matter_reads_the_same_however_it_was_saved() {
    let clean =
        parse("---\nid: a-1\nkind: bug\nproves: ['*::t']\nheld-out: h\n---\nDo\nit\n").unwrap();
    assert_eq!(
        (clean.kind, clean.text.as_str()),
        (OrderKind::Bug, "Do\nit")
    );
    assert_eq!(clean.held_out.as_deref(), Some(Path::new("orders/h")));
    let windows = "\u{feff}\r\n\r\n--- \r\nID: A 1\r\nKind: Bug\r\nProves: '*::t'\r\nHeld-Out: h\r\n---\r\nDo\r\nit";
    assert_eq!(parse(windows).unwrap(), clean);
    assert_eq!(parse(&windows.replace('\n', "")).unwrap(), clean);
}

#[test]
fn faults_are_named() {
    let cases = [
        (
            "# Title\n\n---\nproves: x\n---\nDo it\n",
            "front matter must come first",
        ),
        ("---\nkind: bug\n---\n \n", "the order is empty"),
        ("---\nkind: bug\nDo it\n", "the front matter has no closing"),
        ("---\nkind: chore\n---\nDo it\n", "unknown value `chore`"),
        (
            "---\nprove: x\n---\nDo it\n",
            "front matter has no key `prove`",
        ),
        (
            "---\nproves: *::x\n---\nDo it\n",
            "the front matter is not a YAML mapping",
        ),
        ("---\nid: ''\n---\nDo it\n", "an id has 1 to 100 characters"),
        (
            "---\n- a\n---\nDo it\n",
            "the front matter is not a YAML mapping",
        ),
        ("---\nkind:\n---\nDo it\n", "`kind` takes text"),
        ("---\nproves: [[a]]\n---\nDo it\n", "`proves` takes text"),
        (
            "---\nactivations: a\n---\nDo it\n",
            "`activations` takes a list of mappings",
        ),
    ];
    for (text, start) in cases {
        let message = parse(text).unwrap_err().message;
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn a_request_is_named_by_its_digest() {
    assert_eq!(
        crate::order_from_request("abc").unwrap().id,
        "request-ba7816bf8f01"
    );
}

#[test]
fn names_in_any_script_get_distinct_ids() {
    let id = |name: &str| {
        crate::parse_order(format!("{name}.md").as_ref(), b"Do it")
            .unwrap()
            .id
    };
    let long = "é".repeat(120);
    let names = [
        "登录", "注册", "вход", "тест", "が", "か", "café", "cafè", "🙂", "🙃", &long,
    ];
    let ids = std::collections::BTreeSet::from(names.map(id));
    assert_eq!(ids.len(), names.len());
    assert!(
        ids.iter()
            .all(|id| super::slug(id) == *id && !id.starts_with('-'))
    );
    assert_eq!(id("Caf\u{e9} 2"), id("cafe\u{301} 2"));
    assert!(id("Café 2").starts_with("cafe-2-"));
    assert_eq!(id("Fix it (v1.2)"), "fix-it--v1-2-");
    assert_eq!(
        with("needs: [登录.md, Вход]").unwrap().needs,
        ["登录", "вход"].map(id)
    );
}

fn with(front_matter: &str) -> Result<Order, Box<Problem>> {
    parse(&format!("---\n{front_matter}\n---\nDo it\n"))
}

#[test]
fn what_yaml_takes_for_a_number_a_boolean_or_null_stays_as_written() {
    let spellings =
        "007 1.10 0x1f 1_000 1e3 1e999 .inf .NaN y Y n N yes NO true False On off null Null NULL ~";
    for written in spellings.split(' ') {
        let order = with(&format!(
            "# é\nid: {written}\nneeds: {written}\nproves: {written}\nmay-change: [{written}]\n\
             activations: [{{run: a, switch: B, shows: c, on-value: {written}}}]"
        ))
        .unwrap();
        assert_eq!(order.id, written.to_lowercase().replace(['.', '~'], "-"));
        assert_eq!(order.needs, [order.id]);
        assert_eq!([order.proves, order.may_change], [[written]; 2]);
        assert_eq!(order.activations[0].on_value.as_deref(), Some(written));
    }
}

#[test]
fn needs_are_ids_or_files_with_or_without_brackets() {
    for needs in ["[001, Cache]", "001, cache", "[orders/001.md, ./Cache.MD]"] {
        let order = with(&format!("needs: {needs}")).unwrap();
        assert_eq!(order.needs, ["001", "cache"], "{needs}");
    }
}

#[test]
fn front_matter_is_never_passed_over_in_silence() {
    for text in [
        "---\n---\nproves: x\n---\nDo it\n",
        "```markdown\n---\nproves: x\n---\nDo it\n```\n",
    ] {
        let message = parse(text).unwrap_err().message;
        assert!(
            message.starts_with("front matter must come first"),
            "{message}"
        );
    }
}

#[test]
fn a_fault_is_pointed_at_on_its_own_line() {
    let cases = [
        ("proves: a\nProves: b", 3, "`proves` is given twice"),
        ("id: of-a-kind\nkind: chore", 3, "unknown value `chore`"),
        ("id: a\nproves: “*::x”", 3, "plain quotes"),
        ("id: a\nproves: *::x", 3, "starts with `*` needs quotes"),
        ("kind:\u{a0}bug", 2, "no-break space"),
        ("proves:\n\t- a", 3, "tab"),
    ];
    for (front_matter, line, cause) in cases {
        let Problem {
            text,
            span,
            message,
            ..
        } = *with(front_matter).unwrap_err();
        assert!(message.contains(cause), "{message}");
        assert_eq!(
            text[..span.unwrap().start].split('\n').count(),
            line,
            "{message}"
        );
    }
}
