//! The morning: `report` and `stats`, and what goes in the night before.

mod content;
mod inert;
mod length;
mod orders;
mod page;
mod secrecy;
mod stats;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Workshop, scripted, wait_until};

/// A picture of one pixel, as `printf` takes it.
const GIF: &str = r"GIF89a\1\0\1\0\200\0\0\0\0\0\377\377\377,\0\0\0\0\1\0\1\0\0\2\2D\1\0;";

/// Markup of all three forms, and a terminal's.
const MARKUP: &str = "</pre></title><script>alert(1)</script><img src=x onerror=alert(1)> ![i](x.png) @team \u{1b}[2J\u{202e}\n# Forged\n```";

fn report(shop: &Workshop, format: &str) -> String {
    shop.ringfence(["report", "--format", format])
        .exits(0)
        .stdout
}

/// The file that `report --open` hands to a stand-in for the desktop's launcher.
fn opened(shop: &Workshop) -> PathBuf {
    let (programs, told) = (shop.outside("desktop"), shop.outside("opened"));
    let launcher = programs.join("xdg-open");
    shop.write(
        &launcher,
        format!("#!/bin/sh\necho \"$1\" >'{}'\n", told.display()),
    );
    fs::set_permissions(launcher, fs::Permissions::from_mode(0o755)).unwrap();
    let output = shop.run(
        shop.binary()
            .args(["report", "--open"])
            .env("PATH", programs),
    );
    assert_eq!(output.exits(0).stderr, "");
    let line = || fs::read_to_string(&told).unwrap_or_default();
    wait_until(|| line().ends_with('\n'));
    line().trim_end().into()
}

/// The lines under a title of the text form.
#[track_caller]
fn section(text: &str, title: &str) -> String {
    let from = text
        .lines()
        .skip_while(|line| !line.starts_with(title))
        .skip(1);
    let lines: Vec<_> = from.take_while(|line| line.starts_with(' ')).collect();
    assert!(!lines.is_empty(), "no {title:?} in\n{text}");
    lines.join("\n")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

fn answer(answer: Value) -> String {
    format!("answer '{answer}'")
}

fn assumption(class: &str, chosen: &str) -> Value {
    json!({"class": class, "chosen": chosen, "rejected": "floats", "reason": "simplest", "rollback": "one line"})
}

/// A ready run in which everybody writes [`MARKUP`] wherever they can, and a command leaves pictures and a video.
fn night_of_markup() -> Workshop {
    let plan = answer(
        json!({"milestones": [{"title": MARKUP, "criteria": [{"text": MARKUP, "proves": ["sums::add"]}]}]}),
    );
    let note = answer(json!({"summary": MARKUP, "assumptions": [assumption("naming", MARKUP)]}));
    let review =
        answer(json!({"verdict": "reject", "findings": [{"path": MARKUP, "message": MARKUP}]}));
    let worker =
        format!("fix; printf '```\\n<script>alert(1)</script>\\n' >'a&amp;[i](x).txt'; {note}");
    let shots = format!(
        "[commands.shots]\nrun = '''cat add.md; cp clip.webm $RINGFENCE_OUT; cd $RINGFENCE_OUT; printf '{GIF}' >'\"><img src=x onerror=alert(1)>.gif'; \
         echo '<svg onload=\"alert(1)\"/>' >a.svg; ln -s nowhere b.png; head -c 17000000 /dev/zero >huge.webm'''\n"
    );
    let shop = Workshop::new(
        &(scripted("planner", &plan)
            + &scripted("worker", &worker)
            + &scripted("reviewer", &review)
            + &shots),
    );
    shop.write("add.md", format!("# {MARKUP}\n"))
        .write("clip.webm", include_bytes!("clip.webm"))
        .commit();
    shop.order(0);
    shop
}
