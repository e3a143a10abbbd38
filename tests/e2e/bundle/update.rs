//! What an update shows, and what it needs consent for.

use super::*;

const UPDATE: &str = "bundle update acme ../acme.rfb";

#[test]
fn an_update_shows_what_changes_and_needs_consent_for_capabilities() {
    let site = Site::with(&format!(
        "{MINE}[checks.text]\noff = ['bom']\n[checks.files]"
    ));
    site.write("../unruly.wasm", test_plugin("unruly"));
    let tables = "[checks.mine]\ncomponent = 'unruly.wasm'\nrequired = true\ngrant = ['tree', 'fixes']\n\
        settings = { do = 'read-clock' }\n[checks.text]\n[checks.secrets]\nrequired = true";
    publish(&site, "1.1", tables);
    let shown = "Changes since 1.0:
  - built-in check `files`
  ~ check `mine`
      its code changed
      grant: +tree +fixes
      required: true
      rules: +got -said
      settings.do: read-clock
      settings.literals: unset (was [\"FORBIDDEN\"])
  + built-in check `secrets`
      required: true
  ~ built-in check `text`
      off: -bom
";
    site.refuses(UPDATE, 2, shown)
        .says("add `--grant tree,fixes`");
    site.refuses("bundle add ../acme.rfb", 2, "needs your consent");
    site.refuses(&format!("{UPDATE} --grant tree"), 2, "needs your consent");
    site.says(
        &format!("{UPDATE} --grant tree,fixes"),
        0,
        "Pinned acme 1.1",
    );
    site.says("check", 0, "warning mine/got");
}

#[test]
fn a_version_that_is_not_later_takes_a_word() {
    let site = Site::new();
    publish(&site, "1.10", MINE);
    site.says("bundle add ../acme.rfb", 0, "Pinned");
    for version in ["1.9", "1.10.0-rc.1", "1.10"] {
        publish(&site, version, "[checks.text]");
        site.refuses(UPDATE, 2, "is a downgrade");
        site.refuses("bundle add ../acme.rfb", 2, "is a downgrade");
    }
    site.says(&format!("{UPDATE} --allow-downgrade"), 0, "- check `mine`");
    run(&site, "check").exits(0);
    site.refuses("bundle update", 0, "came from a file");
    site.refuses("bundle update acne", 2, "did you mean `acme`?");
}

#[test]
fn an_update_waits_for_the_waivers_that_it_makes_necessary() {
    let site = Site::with(MINE);
    site.configure("[checks.mine]\nexclude = ['a.txt']");
    publish(&site, "2", &format!("{MINE}required = true"));
    site.refuses(UPDATE, 2, "`exclude` loosens it");
    site.configure("[checks.mine]\nexclude = ['a.txt']\nwaivers = { exclude = 'old' }");
    site.says(UPDATE, 0, "Pinned acme 2");
}

#[test]
fn a_source_that_was_edited_by_hand_is_not_pinned_until_an_update() {
    let site = Site::with(MINE);
    publish(&site, "2", &format!("{MINE}grant = ['tree']"));
    site.write("ringfence.toml", "[bundles]\nacme = '../acme.rfb'\n");
    site.says("check", 2, "run `ringfence bundle update acme`");
    fs::remove_file(site.root().join("ringfence.lock")).unwrap();
    site.refuses("bundle update", 2, "add `--grant tree`");
    site.says("bundle update --grant tree", 0, "Pinned acme 2");
    site.says("check", 1, FINDING);

    site.write("ringfence.toml", "[bundles]\nother = '../acme.rfb'\n");
    site.refuses("bundle update", 2, "is called `acme`");
}
