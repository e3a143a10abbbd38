//! From components to a pinned bundle, and on to a fresh clone.

use super::*;

#[test]
fn a_packed_component_is_signed_added_and_run_in_any_clone() {
    let site = Site::new();
    site.write("../No_Todo.wasm", test_plugin("scripted"));
    let pack = "bundle pack ../No_Todo.wasm --name acme --version 1.0 -o ../acme.rfb";
    site.says(pack, 0, "+ check `no-todo`\n      rules: +said\n");
    site.refuses("bundle add ../acme.rfb", 1, "the bundle is not signed");
    site.says("bundle sign ../acme.rfb --key ../org", 0, "Signed acme 1.0");
    site.says("bundle verify ../acme.rfb", 0, "(org@example.com)");
    site.says(
        "bundle add ../acme.rfb",
        0,
        "Commit ringfence.toml, ringfence.lock and .ringfence/bundles.",
    );
    site.refuses("bundle add ../acme.rfb", 0, "pinned already");
    site.says("explain no-todo/said", 0, "Reports every file");

    site.write(".gitattributes", "* text eol=lf\n");
    let here = site.says("check", 1, "a.txt: error no-todo/said");
    assert!(!here.stdout.contains(VENDORED), "{here}");
    site.commit();
    let report = run(&site, "check --format=json").stdout;
    assert_eq!(
        run(&site.fresh_clone(), "check --format=json").stdout,
        report
    );

    site.says("bundle remove acme", 0, "Removed acme");
    run(&site, "check").exits(0);
    assert!(!site.text("ringfence.lock").contains("acme"));
    assert!(!site.root().join(VENDORED).exists());
}

#[test]
fn the_same_parts_give_the_same_bytes() {
    let (first, second) = (Site::new(), Site::new());
    let table = |settings| {
        format!("[checks.mine]\nsettings = {{ {settings} }}\ncomponent = 'scripted.wasm'\n")
    };
    publish(
        &first,
        "1",
        &(table("wants = [], literals = []") + "[checks.text]"),
    );
    publish(
        &second,
        "1",
        &("[checks.text]\r\n".to_owned() + &table("literals = [], wants = []")),
    );
    assert!(first.read(FILE) == second.read(FILE));
}

#[test]
fn a_bundle_that_would_not_work_is_not_packed() {
    let site = Site::new();
    let mine = |more: &str| format!("[checks.mine]\ncomponent = 'scripted.wasm'\n{more}");
    let cases = [
        (
            mine("settings = { wants = ['tree'] }"),
            "needs `grant = [\"tree\"]`",
        ),
        (mine("settings = { nonsense = 1 }"), "refused its settings"),
        (mine("off = ['unsaid']"), "no rule `unsaid`"),
        (mine("requird = true"), "did you mean `required`?"),
        (
            mine("required = true\nenabled = false"),
            "required and not enabled",
        ),
        (
            mine("stricter = { literals = 'more' }"),
            "`settings` must give it",
        ),
        (
            mine("[components]\nmine = 'scripted.wasm'"),
            "two components have this id",
        ),
        (MINE.replace("mine", "text"), "a built-in check has this id"),
        (MINE.replace("mine", "'../up'"), "an id may hold only"),
        (MINE.replace("scripted", "gone"), "gone.wasm"),
        ("[checks.txet]".into(), "no such built-in check"),
        (String::new(), "nothing in it"),
    ];
    for (tables, cause) in cases {
        site.write("bundle.toml", tables.replace("'scripted", "'../scripted"));
        site.says("bundle pack --name acme --version 1 -o out.rfb", 2, cause);
    }
    site.says("bundle pack --name acme -o out.rfb", 2, "give `--version`");
    site.says(
        "bundle pack --name ../up --version 1 -o out.rfb",
        2,
        "a bundle's name",
    );
    assert!(!site.root().join("out.rfb").exists());
}

#[test]
fn comments_and_line_endings_outlast_every_edit() {
    let site = Site::new();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let own = "# Ours.\n[checks.text]\noff = [ 'bom' ] # why\n\n[mandate]\n\n[checks.files]\n# fuel = 1\n";
    site.write("ringfence.toml", windows(own));
    publish(&site, "1.0", MINE);
    site.says("bundle add ../acme.rfb", 0, "Pinned");
    let added = format!("{own}\n[bundles]\nacme = \"{VENDORED}\"");
    assert_eq!(site.text("ringfence.toml"), windows(&format!("{added}\n")));

    let config = windows(&format!("{added} # vetted\n"));
    let lock = site
        .text("ringfence.lock")
        .replace("\"1.0\"", "\"1.0\" # seen");
    site.write("ringfence.toml", &config)
        .write("ringfence.lock", windows(&lock));
    publish(&site, "1.1", MINE);
    site.says("bundle update acme ../acme.rfb", 0, "Pinned acme 1.1");
    assert_eq!(site.text("ringfence.toml"), config);
    let lock = site.text("ringfence.lock");
    assert!(
        lock.starts_with("\u{feff}# `ringfence") && lock.contains("\"1.1\" # seen\r\n"),
        "{lock}"
    );

    site.says("bundle remove acme", 0, "Removed");
    assert_eq!(
        site.text("ringfence.toml"),
        windows(&format!("{own}\n[bundles]\n"))
    );
}

#[test]
fn a_warm_check_reads_no_bundle_and_a_damaged_store_mends_itself() {
    let site = Site::with(MINE);
    let cache = site.home().join("ringfence/cache");
    let stored = fs::read_dir(cache.join("bundles"))
        .unwrap()
        .map(|it| it.unwrap().path());
    let stored = stored.max().unwrap();
    site.write(&stored, "junk").write(VENDORED, "junk");
    site.says("check --no-cache", 1, FINDING);
    site.says("bundle verify", 1, "should have the digest");

    fs::remove_file(cache.join("compiled")).unwrap();
    run(&site, "check --no-cache").exits(3);
    site.says("check --no-cache", 2, "should have the digest");
    site.write(VENDORED, site.read(FILE));
    site.says("check --no-cache", 1, FINDING);
    assert!(site.read(stored) == site.read(FILE));
}

#[test]
fn two_bundles_cannot_disagree_about_a_check() {
    let site = Site::with(&format!("{MINE}[checks.secrets]\nrequired = true"));
    let add_other = |tables: &str| {
        site.write("../b.toml", tables);
        run(
            &site,
            "bundle pack ../b.toml --name acme/web --version 1 -o ../b.rfb",
        )
        .exits(0);
        run(&site, "bundle sign ../b.rfb --key ../org").exits(0);
        "bundle add ../b.rfb"
    };
    site.refuses(
        add_other(MINE),
        2,
        "`acme` and `acme/web` each have a different check `mine`",
    );
    site.refuses(
        add_other("[checks.secrets]"),
        2,
        "a different check `secrets`",
    );
    site.says(
        add_other("[checks.secrets]\nrequired = true"),
        0,
        "Pinned acme/web 1.",
    );
    site.says("bundle verify --require acme/web", 0, "acme 1.0 is intact");
    site.says("bundle verify --require web", 1, "has no bundle `web`");
}
