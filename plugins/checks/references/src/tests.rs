use ringfence_sdk::check::{File, Kind, Place, testing};

use crate::References;

/// The rule and the text of each finding on the first file.
fn broken(files: impl IntoIterator<Item = File>) -> Vec<String> {
    let files: Vec<_> = files.into_iter().collect();
    let (path, content) = (files[0].path.clone(), files[0].content.clone());
    let findings = testing::judge(&References, files).findings.into_iter();
    let show = |place| match place {
        Place::Bytes(it) => String::from_utf8_lossy(&content[it.start as usize..it.end as usize]),
        Place::At(it) => format!("{}:{}", it.line, it.column).into(),
        Place::Whole => "".into(),
    };
    let own = findings.filter(|it| it.path == path);
    own.map(|it| format!("{} {}", it.rule, show(it.place)))
        .collect()
}

fn files<const N: usize>(files: [(&str, &str); N]) -> [File; N] {
    files.map(|(path, content)| testing::file(path, content))
}

fn links(destinations: &str) -> String {
    let link = |destination| format!("[x]({destination})\n");
    destinations.split_whitespace().map(link).collect()
}

#[test]
fn every_form_of_link_is_followed() {
    let page = "[a](a.md) ![b](b.png 't') [c] [c][]\n\n[c]: c.md\n[unused]: d.md\n\n\
                <p>\n<IMG alt='a > b' SRC=e.png>\n</p>\n\n| t |\n|-|\n| <a href=\"f\">f</a> |\n";
    let expected = ["a.md", "b.png", "c.md", "e.png", "f"].map(|it| format!("missing-file {it}"));
    assert_eq!(broken(files([("README.md", page)])), expected);
}

#[test]
fn paths_resolve_as_on_a_forge() {
    let page = links(
        "../src/a.py /src/a.py ../src/ ./my%20page.md?plain=1 my%20page ../../../issues .. \
         https://a.test/b //a.test mailto:a@b.test {{url}} <run-url> /api/login /src/gone.py",
    );
    let found = broken(files([
        ("docs/a.md", &page),
        ("src/a.py", ""),
        ("docs/my page.md", ""),
    ]));
    assert_eq!(found, ["missing-file /src/gone.py"]);
}

#[test]
fn code_comments_and_front_matter_are_not_links() {
    let page = "---\na: '[a](a)'\n---\n`[a](a)` $[a](b)$ <a@b.test>\n\n```\n[a](a)\n```\n\n    [a](a)\n\n\
                <!-- <a href=\"a\"> [a](a) -->\n\n[real](real)\n";
    assert_eq!(broken(files([("a.md", page)])), ["missing-file real"]);
}

#[test]
fn a_name_in_the_wrong_case_is_pointed_out() {
    let tree = files([("a.md", "[a](license)"), ("LICENSE", "")]);
    let findings = testing::judge(&References, tree).findings;
    assert_eq!(
        findings[0].message,
        "there is no `license`; the file is spelled `LICENSE`"
    );
}

#[test]
fn a_translation_may_link_to_pages_that_only_the_original_has() {
    let page = links("../news.md ../gone.md ORIGINAL_URL");
    let tree = |path| files([(path, &page), ("docs/en/news.md", "")]);
    let found = broken(tree("docs/zh-hant/guide/a.md"));
    assert_eq!(found, ["missing-file ../gone.md"]);
    assert_eq!(broken(tree("docs/old/guide/a.md")).len(), 2);
}

#[test]
fn what_a_build_writes_may_be_absent() {
    let page = links("out/a.png b.html api.md keep.gen.md a.gen.md sub/api.md");
    let rules = "out/\r\n*.gen.md\r\n!keep.gen.md\r\n";
    let tree = files([
        ("docs/a.md", &page),
        (".gitignore", rules),
        ("docs/.gitignore", "/api.md"),
    ]);
    assert_eq!(
        broken(tree),
        ["missing-file keep.gen.md", "missing-file sub/api.md"]
    );
}

#[test]
fn symlinks_are_followed_and_submodules_trusted() {
    let page = links("latest/b.md#b latest/b.md#c latest/c.md vendor/x.md loop");
    let mut tree = files([
        ("a.md", &page),
        ("latest", "v2"),
        ("loop", "loop"),
        ("vendor", ""),
        ("v2/b.md", "# B"),
    ]);
    (tree[1].kind, tree[2].kind, tree[3].kind) = (Kind::Symlink, Kind::Symlink, Kind::Submodule);
    assert_eq!(
        broken(tree),
        ["missing-anchor latest/b.md#c", "missing-file latest/c.md"]
    );
}

#[test]
fn anchors_are_githubs() {
    let headings = "# What's `new_in` *2.0*?\n# A & B\n# Use\n# Use\nÜber uns\n---\n# 🚀 Go\n\
                    # ![logo](#) [Name](#)\n# Own {#mine}\n<a name=\"Old\"></a>\n\n```\n# Code\n```\n";
    let page = links(
        "#whats-new_in-20 #a--b #USE #use-1 #%C3%BCber-uns #-go #-name #mine #old #top # \
         #user-content-use #use-2 #a-b #code",
    );
    let expected = ["#use-2", "#a-b", "#code"].map(|it| format!("missing-anchor {it}"));
    assert_eq!(
        broken(files([("a.md", &format!("{headings}{page}"))])),
        expected
    );
}

#[test]
fn lines_must_be_inside_their_file() {
    let page = links("a.py#L2 a.py#L1-L2 a.py:2 a.py#main a.py#L3 a.py#L1C1-L3C2 a.py:3");
    let expected = ["a.py#L3", "a.py#L1C1-L3C2", "a.py:3"].map(|it| format!("stale-line {it}"));
    assert_eq!(
        broken(files([("a.md", &page), ("a.py", "a\r\nb\r\n")])),
        expected
    );
}

#[test]
fn a_site_keeps_its_conventions_and_its_broken_links() {
    let page = links(
        "/start ../b/ b.html img.png b.md b.md#a-b_1 b.md#cafe c.md#any gone.md ../b.md#gone",
    );
    let page = page
        .replace("(b.md#", "(../b.md#")
        .replace("(c.md", "(../c.md");
    for config in [
        "mkdocs.yml",
        "docs/.vitepress/config.ts",
        "website/docusaurus.config.js",
    ] {
        let tree = files([
            ("docs/guide/a.md", &page),
            ("docs/b.md", "# A & B\n# Café\n"),
            ("docs/c.md", "{{#include x}}"),
            (config, ""),
        ]);
        assert_eq!(
            broken(tree),
            ["missing-file gone.md", "missing-anchor ../b.md#gone"]
        );
    }
}

#[test]
fn the_readme_beside_a_site_is_read_on_the_forge() {
    for [readme, config] in [["README.md", "mkdocs.yml"], ["b/README.md", "b/book.toml"]] {
        let tree = files([(readme, "![a](a.png)"), (config, "")]);
        assert_eq!(broken(tree), ["missing-file a.png"]);
    }
}

#[test]
fn templates_and_vendored_pages_belong_elsewhere() {
    for path in [".github/PULL_REQUEST_TEMPLATE.md", "vendor/x/README.md"] {
        assert!(broken(files([(path, "[a](../blob/main/a.md)")])).is_empty());
    }
}

#[test]
fn marks_and_line_endings_change_nothing() {
    let page = "\u{feff}# One\r\n\r\n[a](#one) [b](#two)\r\n";
    assert_eq!(broken(files([("a.md", page)])), ["missing-anchor #two"]);
    let wide: Vec<u8> = page.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(
        broken([testing::file("a.md", wide)]),
        ["missing-anchor 3:15"]
    );
}

#[test]
fn scraps_of_markup_give_places_inside_the_file() {
    let scraps: Vec<_> = "[a]|(|)|<a |href=|'|\"|>|é|#|\n|\n\n|# |:|../|%|{#|<!--|L1|> "
        .split('|')
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut found = 0;
    for _ in 0..10_000 {
        let page: String = (0..20)
            .map(|_| scraps[random.usize(..scraps.len())])
            .collect();
        found += broken(files([("a.md", &page)])).len();
    }
    assert!(found > 0);
}
