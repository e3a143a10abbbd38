//! A run that the first release recorded, with its secrets as they came.

use super::forge;
use crate::support::{Workshop, scripted};

const TOKEN: &str = "7Hq2LmX9vB4nR8sT1wY6zK3c";
const VALUE: &str = "Zq81LmWx04Pb";

#[test]
fn what_was_stored_unmasked_is_masked_as_it_is_read_and_is_not_exported() {
    let passing = "[commands.lint]\nrun = 'true'\npass-env = ['LICENCE']\n";
    let shop = Workshop::new(&(scripted("worker", "fix") + passing));
    shop.ringfence(["trust", "command", "lint"]).exits(0);
    shop.order(0);
    shop.ringfence(["export", "add", "-o", "../run.tar.gz"])
        .exits(0);
    forge::rewrite(&shop, |events| {
        let words = format!("Use sk_live_{TOKEN} and {VALUE} \x1b[2J");
        events[0].as_object_mut().unwrap().remove("masked").unwrap();
        events[0]["order"]["text"] = words.clone().into();
        forge::last(events, "authored")["answer"]["summary"] = words.into();
    });
    let with_value =
        |words: &str| shop.run(shop.binary().args(words.split(' ')).env("LICENCE", VALUE));

    shop.ringfence(["export", "add"]).exits(3).says("$LICENCE");
    with_value("export add").exits(1).says("event 1 of");
    let views = [
        "status --format json",
        "log add --format json",
        "report add",
    ];
    let shown = views.map(|view| with_value(view).exits(0).stdout);
    with_value("accept add").exits(0);
    for text in shown.into_iter().chain([shop.git(["log", "-1"])]) {
        assert!(text.contains("Use [secret] and [secret] \\"), "{text}");
        assert!(!text.contains(TOKEN) && !text.contains(VALUE), "{text}");
    }
}
